// SPDX-License-Identifier: GPL-2.0
/*
 * leaks COMMAND: run a shell command while the test CPU checks each store to a frame that
 * the user page tables map in the kernel's half. None may be of a kernel address.
 */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>

#include "command.h"
#include "lib/kcore.h"
#include "lib/system.h"
#include "lib/tables.h"

static int frames;

static void watch(uint64_t addr, uint64_t size, uint64_t entry)
{
	uint64_t start = physical_address(USER_TABLES, addr), offset;

	for (offset = 0; offset < size; offset += PAGE_SIZE, frames++)
		lab_command(LAB_WATCH_FRAME, start + offset, 0);
}

static uint64_t finding(enum lab_store_finding which)
{
	return lab_command(LAB_STORE_FINDING, which, 0);
}

int main(int argc, char **argv)
{
	uint64_t espfix;

	if (argc != 2)
		errx(2, "usage: leaks COMMAND");
	if (why_no_tables())
		errx(1, "%s", why_no_tables());

	walk_user_tables(watch);
	must(kernel_read(per_cpu_address(kernel_symbol("espfix_stack"), 0), &espfix,
			 sizeof(espfix)), "espfix_stack");
	watch(espfix, PAGE_SIZE, 0);

	if (system(argv[1]) && !finding(LAB_LEAKS))
		return 1;
	printf("report: %lu stores to %d frames\n", finding(LAB_STORES), frames);
	fflush(stdout);
	if (finding(LAB_LEAKS))
		errx(1, "%lu stores of a kernel address, the first of %#lx at %#lx",
		     finding(LAB_LEAKS), finding(LAB_FIRST_LEAK), finding(LAB_FIRST_LEAK_AT));
	if (finding(LAB_STORES))
		puts("no kernel address was stored where user mode could read it");
	return 0;
}
