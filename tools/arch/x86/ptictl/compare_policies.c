// SPDX-License-Identifier: GPL-2.0
/* ptictl compare --flush: time a command under several policies. */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "command.h"
#include "knobs.h"
#include "load.h"
#include "result.h"
#include "rounds.h"

/* The policy to go back to, and the process that sees to it if ptictl cannot. */
static struct {
	const char *policy;
	int fd, lifeline;
	pid_t pid;
} guard;

/* Returns whether the old policy is back. Harmless a second time. */
static bool restore_policy(void)
{
	bool restored;

	if (!guard.pid)
		return true;
	restored = policy_write(guard.fd, guard.policy);
	close(guard.lifeline);
	waitpid(guard.pid, NULL, 0);
	guard.pid = 0;
	return restored;
}

static void restore_at_exit(void)
{
	restore_policy();
}

/*
 * No handler runs on SIGKILL or a crash. So a process outside ptictl's session,
 * deaf to signals, writes the old policy when its pipe from ptictl closes.
 */
static void start_guard(const char *policy, int fd)
{
	sigset_t all, old;
	int lifeline[2];
	char byte;

	if (pipe2(lifeline, O_CLOEXEC))
		die(STATUS_FAILED, "cannot make a pipe: %m");
	sigfillset(&all);
	sigprocmask(SIG_SETMASK, &all, &old);
	guard.pid = fork();
	if (guard.pid < 0)
		die(STATUS_FAILED, "cannot fork: %m");
	if (!guard.pid) {
		setsid();
		close(lifeline[1]);
		while (read(lifeline[0], &byte, 1) < 0 && errno == EINTR)
			;
		_exit(!policy_write(fd, policy));
	}
	/* Wait until a signal to ptictl's process group would miss it. */
	while (getsid(guard.pid) == getsid(0) && !waitpid(guard.pid, NULL, WNOHANG))
		usleep(100);
	sigprocmask(SIG_SETMASK, &old, NULL);

	close(lifeline[0]);
	guard.policy = policy;
	guard.fd = fd;
	guard.lifeline = lifeline[1];
	atexit(restore_at_exit);
}

static struct policies current_policies(void)
{
	struct policies policies;
	struct problem problem;

	if (!policies_read(&policies, &problem))
		die_of(&problem);
	return policies;
}

static double run_once(const char *policy, char **argv)
{
	struct command command = { .argv = argv };
	double ns;

	if (!policy_write(guard.fd, policy))
		exit(STATUS_FAILED);
	ns = command_time(&command);

	if (interrupted()) {
		if (restore_policy())
			complain("interrupted; the flush policy is %s again", guard.policy);
		exit_if_interrupted();
	}
	if (command.failure)
		die(STATUS_COMMAND_FAILED, "%s under flush policy %s", command.failure, policy);
	if (!equal(current_policies().current, policy))
		die(STATUS_FAILED, "something else changed the flush policy during a run");
	return ns;
}

enum status cmd_compare_policies(const struct options *opt)
{
	static struct rounds rounds = { .run_once = run_once };
	struct policies policies;
	struct json *result;
	struct load start;
	bool restored;
	int fd, i;

	rounds_parse(&rounds, "--flush", opt->flush, "policies");
	rounds_check(&rounds, opt, "--flush");
	policies = current_policies();
	refuse_if_paused();
	for (i = 0; i < rounds.nr_sides; i++)
		policy_check(&policies, rounds.sides[i].name);

	/* Only under the lock is the policy known not to be another comparison's. */
	fd = policy_open();
	result = result_here("compare", opt->command);
	start_guard(current_policies().current, fd);
	catch_signals();
	start = load_read();
	rounds_run(&rounds, opt);
	restored = restore_policy();

	if (opt->json) {
		/* The pairs need no allowance for other work, but a comparison of files does. */
		json_add_number(result, "busy", load_since(&start, true));
		rounds_record(&rounds, result);
		result_print(result);
	} else {
		rounds_print(&rounds, "policy");
		result_print_caveat(result);
	}
	return restored ? STATUS_OK : STATUS_FAILED;
}
