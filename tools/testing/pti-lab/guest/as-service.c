// SPDX-License-Identifier: GPL-2.0
/*
 * as-service [--traced] COMMAND...: run COMMAND as systemd runs a unit with User=nobody
 * and AmbientCapabilities=CAP_SYS_RAWIO. Its tracer, if any, lacks that capability.
 */
#include <err.h>
#include <linux/capability.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "lib/exempt.h"

#define RAWIO	CAP_TO_MASK(CAP_SYS_RAWIO)

/* Returns only in the tracee. */
static void be_traced(void)
{
	pid_t pid;

	set_rawio(false);
	pid = fork();
	if (!pid) {
		if (ptrace(PTRACE_TRACEME, 0, 0, 0))
			err(1, "ptrace");
		return;
	}
	_exit(status_of(pid));
}

int main(int argc, char **argv)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = { { RAWIO, RAWIO, RAWIO } };
	bool traced = argc > 1 && !strcmp(argv[1], "--traced");
	char **command = argv + 1 + traced;

	if (!*command)
		errx(2, "usage: as-service [--traced] COMMAND...");
	if (traced)
		be_traced();
	if (prctl(PR_SET_KEEPCAPS, 1) || setgid(NOBODY) || setuid(NOBODY) ||
	    syscall(SYS_capset, &header, sets) ||
	    prctl(PR_CAP_AMBIENT, PR_CAP_AMBIENT_RAISE, CAP_SYS_RAWIO, 0UL, 0UL))
		err(1, "cannot become nobody");
	execvp(*command, command);
	err(127, "%s", *command);
}
