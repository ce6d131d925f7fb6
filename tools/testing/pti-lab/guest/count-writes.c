// SPDX-License-Identifier: GPL-2.0
/* Print how many CR3 writes each way into the kernel and back takes. */
#include <err.h>
#include <stdio.h>

#include "counts.h"
#include "lib/cross.h"
#include "lib/system.h"

/* The least of many runs is one that no other interrupt or process fell into. */
static uint64_t writes_of(const struct way *way)
{
	uint64_t least = UINT64_MAX, count;
	int i;

	for (i = 0; i < 20; i++) {
		count = cr3_writes();
		if (!cross(way))
			errx(1, "%s failed", way->name);
		count = cr3_writes() - count;
		if (count < least)
			least = count;
	}
	return least;
}

int main(void)
{
	const struct way * const *way;
	uint64_t least = UINT64_MAX, most = 0, writes;

	pin_to_cpu(0);
	for (way = all_ways; *way; way++) {
		if (cross_init(*way))
			errx(1, "%s", cross_init(*way));
		writes = writes_of(*way);
		least = writes < least ? writes : least;
		most = writes > most ? writes : most;
	}
	printf("%zu-bit crossings take at least %d CR3 writes\n", 8 * sizeof(long), (int)least);
	printf("%zu-bit crossings take at most %d CR3 writes\n", 8 * sizeof(long), (int)most);
	return 0;
}
