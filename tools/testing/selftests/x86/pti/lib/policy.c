// SPDX-License-Identifier: GPL-2.0
#include <err.h>
#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "policy.h"

int nr_policies = 1;
const char *policies[MAX_POLICIES] = { "current" };
const char *initial_policy = "current";

static pid_t main_pid, guard_pid;
static int guard_fd;

static void wait_for_guard(void)
{
	if (getpid() != main_pid)
		return;
	close(guard_fd);
	waitpid(guard_pid, NULL, 0);
}

/*
 * A test can crash, time out or be killed, and so can the harness. So a process
 * in a session of its own restores the policy once all the others are gone,
 * which it learns from a pipe that they inherit.
 */
static void start_guard(void)
{
	int fds[2];
	char byte;

	if (pipe(fds))
		err(1, "pipe");
	guard_pid = fork();
	if (guard_pid < 0)
		err(1, "fork");
	if (!guard_pid) {
		setsid();
		signal(SIGTERM, SIG_IGN);
		close(fds[1]);
		while (read(fds[0], &byte, 1) < 0 && errno == EINTR)
			;
		_exit(write_text(FLUSH_POLICY, initial_policy));
	}
	close(fds[0]);
	guard_fd = fds[1];
	main_pid = getpid();
	atexit(wait_for_guard);
}

const char *why_no_knob(void)
{
	return why_not_lean() ?: access(FLUSH_POLICY, W_OK) ? "not root" : NULL;
}

static void __attribute__((constructor)) find_policies(void)
{
	static char *list;
	char *rest, *word;

	if (why_no_knob())
		return;
	list = strdup(pti_setting("flush_policy"));
	rest = list;
	for (nr_policies = 0; rest && nr_policies < MAX_POLICIES; nr_policies++) {
		word = strsep(&rest, " ");
		if (*word == '[') {
			word++;
			*strchrnul(word, ']') = '\0';
			initial_policy = word;
		}
		policies[nr_policies] = word;
	}
	if (nr_policies > 1)
		start_guard();
}

bool policy_offered(const char *name)
{
	int i;

	for (i = 0; i < nr_policies; i++) {
		if (!strcmp(policies[i], name))
			return true;
	}
	return false;
}

void set_policy(const char *name)
{
	if (nr_policies == 1)
		return;
	errno = write_text(FLUSH_POLICY, name);
	if (errno)
		err(1, "cannot select flush policy %s", name);
}

const char *why_no_policies(void)
{
	return why_no_knob() ?: nr_policies > 1 ? NULL : "there is no user PCID";
}

int start_flipping(void)
{
	pid_t parent = getpid(), pid = fork();
	unsigned int i;

	if (pid < 0)
		err(1, "fork");
	if (pid)
		return pid;

	prctl(PR_SET_PDEATHSIG, SIGKILL);
	/* Naps let it preempt the test on each CPU, as well as run beside it. */
	for (i = 0; getppid() == parent; i++) {
		set_policy(policies[i % nr_policies]);
		if (i % 7 == 0) {
			pin_to_cpu(i / 7);
			usleep(500);
		}
	}
	_exit(0);
}

void stop_flipping(int pid)
{
	int status;

	kill(pid, SIGKILL);
	if (waitpid(pid, &status, 0) != pid || !WIFSIGNALED(status) || WTERMSIG(status) != SIGKILL)
		errx(1, "the process that flips the policy ended early");
}
