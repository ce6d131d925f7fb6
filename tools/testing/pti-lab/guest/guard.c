// SPDX-License-Identifier: GPL-2.0
/*
 * guard COMMAND: run a shell command while the test CPU checks that user mode has
 * nothing of the kernel in reach but what the audit has passed. Only a process that
 * "trusted" has started may have more.
 */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "command.h"
#include "lib/system.h"
#include "lib/tables.h"

#define LDT_AREA	0xffff880000000000ULL
#define LDT_AREA_LA57	0xff10000000000000ULL
#define LDT_SIZE	(2 * 65536)

static void allow(uint64_t addr, uint64_t size, uint64_t entry)
{
	if (!lab_command(LAB_ALLOW, addr, size / PAGE_SIZE))
		errx(1, "the test CPU takes no more ranges; guard works once in a boot");
}

static uint64_t finding(enum lab_finding which)
{
	return lab_command(LAB_FINDING, which, 0);
}

int main(int argc, char **argv)
{
	bool ok;

	if (argc != 2)
		errx(2, "usage: guard COMMAND");
	if (why_no_tables())
		errx(1, "%s", why_no_tables());
	if (!strstr(read_text(X86_DEBUGFS "pti/audit") ?: "", "\nok: "))
		errx(1, "the audit fails");

	walk_user_tables(allow);
	allow(ESPFIX_AREA, 1ULL << ESPFIX_SHIFT, 0);
	allow(cpuinfo_has("la57") ? LDT_AREA_LA57 : LDT_AREA, LDT_SIZE, 0);
	lab_command(LAB_GUARD, 0, 0);

	ok = !system(argv[1]);
	printf("report: %lu isolated and %lu exempt runs in user mode\n",
	       finding(LAB_ISOLATED_RUNS), finding(LAB_TRUSTED_RUNS));
	fflush(stdout);
	if (finding(LAB_BREACHES))
		errx(1, "%lu breaches, the first with %#lx in reach", finding(LAB_BREACHES),
		     finding(LAB_FIRST_BREACH));
	if (finding(LAB_ISOLATED_RUNS) && finding(LAB_TRUSTED_RUNS))
		puts("only trusted processes had the kernel in reach");
	return !ok;
}
