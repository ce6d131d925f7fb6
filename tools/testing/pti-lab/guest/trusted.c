// SPDX-License-Identifier: GPL-2.0
/* trusted COMMAND...: run COMMAND exempt, with the I/O port by which "guard" knows it. */
#include <err.h>
#include <errno.h>
#include <sys/io.h>
#include <unistd.h>

#include "lib/exempt.h"

int main(int argc, char **argv)
{
	if (argc < 2)
		errx(2, "usage: trusted COMMAND...");
	errno = request_exemption(1);
	if (errno || ioperm(0x80, 1, 1))
		err(1, "cannot be exempt");
	execvp(argv[1], argv + 1);
	err(127, "%s", argv[1]);
}
