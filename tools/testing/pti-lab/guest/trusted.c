// SPDX-License-Identifier: GPL-2.0
/*
 * trusted [--not|--no-verw] COMMAND...: run COMMAND exempt, with the I/O port by which "guard"
 * knows it. With --not it has neither, even if a trusted process has started this one.
 */
#include <err.h>
#include <errno.h>
#include <string.h>
#include <sys/io.h>
#include <unistd.h>

#include "lib/exempt.h"

int main(int argc, char **argv)
{
	const char *option = argc > 1 && *argv[1] == '-' ? argv[1] : "";
	bool trust = strcmp(option, "--not");
	char **command = argv + 1 + !!*option;

	if (!*command)
		errx(2, "usage: trusted [--not|--no-verw] COMMAND...");
	errno = request_exemption(trust | (strcmp(option, "--no-verw") ? 0 : ARCH_PTI_NO_VERW));
	if (errno || ioperm(0x80, 1, trust))
		err(1, "cannot be exempt");
	execvp(*command, command);
	err(127, "%s", *command);
}
