// SPDX-License-Identifier: GPL-2.0
/* Print how many CR3 writes and VERWs the ways into the kernel and back take, on each stack. */
#include <err.h>
#include <stdio.h>

#include "counts.h"
#include "lib/cross.h"
#include "lib/stepping.h"
#include "lib/system.h"

static uint64_t verws(void)
{
	return lab_command(LAB_COUNT, LAB_VERWS, 0);
}

/* The least of many runs is one that no other interrupt or process fell into. */
static uint64_t count_for(const struct way *way, uint64_t (*counter)(void), unsigned short ss)
{
	uint64_t least = UINT64_MAX, count;
	unsigned short flat = cross_ss;
	int i;

	cross_ss = ss;
	for (i = 0; i < 20; i++) {
		count = counter();
		if (!cross(way))
			errx(1, "%s failed", way->name);
		count = counter() - count;
		if (count < least)
			least = count;
	}
	cross_ss = flat;
	return least;
}

static void print_range(const char *what, uint64_t (*counter)(void))
{
	const struct way * const *way;
	uint64_t least = UINT64_MAX, most = 0, count;
	int on_ldt;

	for (way = all_ways; *way; way++) {
		if (cross_init(*way) || !ldt_stack(0, !(*way)->is_call, true))
			errx(1, "%s", cross_init(*way) ?: NO_LDT_STACK);
		for (on_ldt = 0; on_ldt <= 1; on_ldt++) {
			count = count_for(*way, counter, on_ldt ? 7 : cross_ss);
			least = count < least ? count : least;
			most = count > most ? count : most;
		}
	}
	printf("%zu-bit crossings take at least %d %s\n", 8 * sizeof(long), (int)least, what);
	printf("%zu-bit crossings take at most %d %s\n", 8 * sizeof(long), (int)most, what);
}

int main(void)
{
	pin_to_cpu(0);
	print_range("CR3 writes", cr3_writes);
	print_range("VERWs", verws);
	return 0;
}
