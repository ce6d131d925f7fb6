// SPDX-License-Identifier: GPL-2.0
/*
 * trusted [--not] COMMAND...: run COMMAND exempt, with the I/O port by which "guard"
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
	bool trust = argc < 2 || strcmp(argv[1], "--not");
	char **command = argv + (trust ? 1 : 2);

	if (!*command)
		errx(2, "usage: trusted [--not] COMMAND...");
	errno = request_exemption(trust);
	if (errno || ioperm(0x80, 1, trust))
		err(1, "cannot be exempt");
	execvp(*command, command);
	err(127, "%s", *command);
}
