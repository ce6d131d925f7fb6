// SPDX-License-Identifier: GPL-2.0
/* ptictl compare --flush: time a command under several policies. */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "command.h"
#include "knobs.h"
#include "load.h"
#include "result.h"

#define DEFAULT_RUNS	15

static struct {
	const char *name;
	struct samples samples;
} sides[MAX_POLICIES];

static int nr_sides;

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

static void parse_sides(const char *list)
{
	char *rest = format("%s", list), *name;

	while ((name = strsep(&rest, ","))) {
		if (!*name || nr_sides == MAX_POLICIES)
			break;
		sides[nr_sides++].name = name;
	}
	if (name || nr_sides < 2)
		die(STATUS_USAGE, "--flush '%s' is not 2 to %d policies with commas between them",
		    list, MAX_POLICIES);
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
	struct command command;
	double ns;

	if (!policy_write(guard.fd, policy))
		exit(STATUS_FAILED);
	ns = command_time(&command, argv);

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

/*
 * The test of the pairs is valid if chance alone decides which policy gets which turn.
 * Any fixed order can fall in step with a load that comes and goes.
 */
static void shuffle(int *order)
{
	int i, other;

	for (i = 0; i < nr_sides; i++) {
		other = lrand48() % (i + 1);
		order[i] = order[other];
		order[other] = i;
	}
}

static void run_rounds(const struct options *opt, long runs)
{
	int order[MAX_POLICIES] = { }, turn, side;
	long round;
	double ns;

	srand48(now_ns());
	for (round = 0; round < opt->warmup + runs; round++) {
		show_progress(round + 1, opt->warmup + runs);
		shuffle(order);
		for (turn = 0; turn < nr_sides; turn++) {
			side = order[turn];
			ns = run_once(sides[side].name, opt->command);
			if (round >= opt->warmup)
				sides[side].samples.values[sides[side].samples.count++] = ns;
		}
	}
	show_progress(0, 0);
}

static struct change change_of(int side)
{
	return change_paired(&sides[0].samples, &sides[side].samples, nr_sides - 1);
}

static void record_sides(struct json *result)
{
	struct json *timings = json_add(result, "timings", JSON_ARRAY), *element;
	struct json *changes = json_add(result, "changes", JSON_ARRAY);
	struct change change;
	int i;

	json_add_number(result, "confidence", CONFIDENCE);
	for (i = 0; i < nr_sides; i++) {
		element = json_add(timings, NULL, JSON_OBJECT);
		json_add_string(element, "name", sides[i].name);
		timing_record(element, &sides[i].samples);
	}
	for (i = 1; i < nr_sides; i++) {
		change = change_of(i);
		element = json_add(changes, NULL, JSON_OBJECT);
		json_add_string(element, "name", sides[i].name);
		change_record(element, &change);
	}
}

static void print_sides(void)
{
	struct change change;
	int i;

	printf("%-10s %12s %7s  against %s (%.0f%% interval)\n", "policy", "median", "spread",
	       sides[0].name, 100 * CONFIDENCE);
	for (i = 0; i < nr_sides; i++) {
		printf("%-10s", sides[i].name);
		timing_print(&sides[i].samples);
		if (i) {
			change = change_of(i);
			change_print(&change);
		}
		putchar('\n');
	}
}

enum status cmd_compare_policies(const struct options *opt)
{
	long runs = opt->runs < 0 ? DEFAULT_RUNS : opt->runs;
	struct policies policies;
	struct json *result;
	struct load start;
	bool restored;
	int fd, i;

	parse_sides(opt->flush);
	if (!opt->command)
		die(STATUS_USAGE, "--flush needs a command to time, after '--'");
	if (runs < pairs_needed(nr_sides - 1))
		die(STATUS_USAGE, "--runs %ld is too few for an interval; give %d or more",
		    runs, pairs_needed(nr_sides - 1));
	policies = current_policies();
	for (i = 0; i < nr_sides; i++)
		policy_check(&policies, sides[i].name);

	/* Only under the lock is the policy known not to be another comparison's. */
	fd = policy_open();
	result = result_here("compare", opt->command);
	start_guard(current_policies().current, fd);
	catch_signals();
	start = load_read();
	run_rounds(opt, runs);
	restored = restore_policy();

	if (opt->json) {
		/* The pairs need no allowance for other work, but a comparison of files does. */
		json_add_number(result, "busy", load_since(&start, true));
		record_sides(result);
		result_print(result);
	} else {
		print_sides();
		result_print_caveat(result);
	}
	return restored ? STATUS_OK : STATUS_FAILED;
}
