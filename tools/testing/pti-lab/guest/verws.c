// SPDX-License-Identifier: GPL-2.0
/* verws COMMAND: run it, and say whether VERW came just before each return to user mode. */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>

#include "command.h"

int main(int argc, char **argv)
{
	uint64_t with = lab_command(LAB_MITIGATION, LAB_CLEARED_RETURNS, 0);
	uint64_t without = lab_command(LAB_MITIGATION, LAB_UNCLEARED_RETURNS, 0);

	if (argc != 2)
		errx(2, "usage: verws COMMAND");
	if (system(argv[1]))
		errx(1, "the command failed");

	with = lab_command(LAB_MITIGATION, LAB_CLEARED_RETURNS, 0) - with;
	without = lab_command(LAB_MITIGATION, LAB_UNCLEARED_RETURNS, 0) - without;
	printf("%lu returns with VERW, and %lu without\n", with, without);
	if (!with != !without)
		printf("%s return executes VERW\n", with ? "every" : "no");
	return 0;
}
