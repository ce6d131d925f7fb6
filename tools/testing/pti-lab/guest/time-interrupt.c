// SPDX-License-Identifier: GPL-2.0
/*
 * Print the least time that a timer tick takes from a program that only reads
 * the TSC. For "make bench", whose TSC counts modelled cycles.
 */
#include <stdint.h>
#include <stdio.h>
#include <x86intrin.h>

#define TICKS		50
/* More than a round of the loop takes, and less than any interrupt */
#define GAP		200

int main(void)
{
	uint64_t least = UINT64_MAX, before, now = __rdtsc();
	int ticks = 0;

	while (ticks < TICKS) {
		before = now;
		now = __rdtsc();
		if (now - before < GAP)
			continue;
		ticks++;
		if (now - before < least)
			least = now - before;
	}
	printf("{\"figures\": {\"interrupt\": %lu}}\n", least);
	return 0;
}
