// SPDX-License-Identifier: GPL-2.0
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "exempt.h"
#include "target.h"

bool targets_inherit;

void become_nobody(bool keep)
{
	if (prctl(PR_SET_KEEPCAPS, keep) || setgid(NOBODY) || setuid(NOBODY) ||
	    prctl(PR_SET_DUMPABLE, 1))
		err(1, "cannot drop root");
}

int error_of(long result)
{
	return result < 0 ? errno : 0;
}

const char *proc_file(pid_t pid, const char *name)
{
	static char path[64];

	snprintf(path, sizeof(path), "/proc/%d/%s", pid, name);
	return path;
}

/* The first byte says that the target is ready, and each further one answers ask(). */
void serve_if_target(char **argv, int (*action)(void))
{
	char byte = 0;

	if (*argv && !strcmp(*argv, "ancestor")) {
		become_nobody(false);
		execl("/proc/self/exe", "target", NULL);
		err(1, "cannot start the heir");
	}
	if (!*argv || strcmp(*argv, "target"))
		return;

	become_nobody(false);
	/* The SIGSTOP of an attach could leave it stopped for good. */
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	while (write(STDOUT_FILENO, &byte, 1) == 1 && read(STDIN_FILENO, &byte, 1) == 1)
		byte = error_of(action());
	exit(0);
}

static int answer_of(const struct target *target)
{
	char byte;

	if (read(target->from, &byte, 1) != 1)
		errx(1, "the target has died");
	return byte;
}

struct target start_target(bool exempt)
{
	bool heir = exempt && targets_inherit;
	struct target target;
	int to[2], from[2];

	if (pipe2(to, O_CLOEXEC) || pipe2(from, O_CLOEXEC))
		err(1, "pipe");
	target = (struct target){ fork(), to[1], from[0] };
	if (!target.pid) {
		dup2(to[0], STDIN_FILENO);
		dup2(from[1], STDOUT_FILENO);
		if (!request_exemption(heir ? ARCH_PTI_EXEMPT | ARCH_PTI_INHERIT : exempt))
			execl("/proc/self/exe", heir ? "ancestor" : "target", NULL);
		err(1, "cannot start the target");
	}
	close(from[1]);
	answer_of(&target);
	return target;
}

int ask(const struct target *target)
{
	if (write(target->to, "", 1) != 1)
		err(1, "cannot write to the target");
	return answer_of(target);
}
