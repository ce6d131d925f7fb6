// SPDX-License-Identifier: GPL-2.0
/* Print the test CPU's event counts for one getppid(), as "name count" lines. */
#include <err.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/syscall.h>

#include "command.h"
#include "lib/system.h"

static const char * const counters[] = {
	[LAB_INSTRUCTIONS]		= "instructions",
	[LAB_CR3_READS]			= "cr3_reads",
	[LAB_CR3_FLUSHING_WRITES]	= "cr3_flushing_writes",
	[LAB_CR3_NOFLUSH_WRITES]	= "cr3_noflush_writes",
	[LAB_LFENCES]			= "lfences",
};

/* The least of many runs is one that no interrupt fell into. */
static __always_inline uint64_t measure(unsigned int counter, bool call)
{
	uint64_t least = UINT64_MAX, count;
	int i;

	for (i = 0; i < 1000; i++) {
		count = lab_command(LAB_COUNT, counter, 0);
		if (call)
			asm volatile("mov %0, %%eax; syscall"
				     : : "i" (SYS_getppid) : "rax", "rcx", "r11", "memory");
		count = lab_command(LAB_COUNT, counter, 0) - count;
		if (count < least)
			least = count;
	}
	return least;
}

int main(void)
{
	unsigned int i;

	if (lab_command(LAB_HELLO, 0, 0) != LAB_LEAF)
		errx(1, "this is not the test CPU");

	/* The counters are per CPU. */
	pin_to_cpu(0);

	for (i = 0; i < sizeof(counters) / sizeof(*counters); i++) {
		if (counters[i])
			printf("%s %lu\n", counters[i], measure(i, true) - measure(i, false));
	}
	return 0;
}
