// SPDX-License-Identifier: GPL-2.0
#include <math.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "../command.h"
#include "../machine.h"
#include "../processes.h"
#include "measure.h"

#define MAX_BATCH	((long)BIT(30))
#define EMPTY_TRIES	5
#define SAME_TIME	0.001
/* The first of event_names */
#define INSTRUCTIONS	0

/* Shared with the process that runs the benchmark */
static struct outcome *outcome;

/* What one batch took in all */
struct cost {
	double ns;
	uint64_t events[NR_EVENTS];
};

static void reset_outcome(void)
{
	if (!outcome)
		outcome = mmap(NULL, sizeof(*outcome), PROT_READ | PROT_WRITE,
			       MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	if (outcome == MAP_FAILED)
		die(STATUS_FAILED, "out of memory");
	memset(outcome, 0, offsetof(struct outcome, events));
}

static __noreturn void give_up(enum state state, const char *fmt, va_list args)
{
	vsnprintf(outcome->why, sizeof(outcome->why), fmt, args);
	outcome->state = state;
	_exit(0);
}

void bench_skip(const char *fmt, ...)
{
	va_list args;

	va_start(args, fmt);
	give_up(SKIPPED, fmt, args);
}

void bench_fail(const char *fmt, ...)
{
	va_list args;

	va_start(args, fmt);
	give_up(FAILED, fmt, args);
}

static void events_since(uint64_t events[NR_EVENTS])
{
	uint64_t now[NR_EVENTS];
	int i;

	read_events(now);
	for (i = 0; i < NR_EVENTS; i++)
		events[i] = now[i] - events[i];
}

static struct cost run_batch(const struct bench *bench, long count)
{
	struct cost cost;
	int64_t start;

	if (bench->type->prepare)
		bench->type->prepare(bench, count);
	read_events(cost.events);
	start = now_ns();
	bench->type->run(bench, count);
	cost.ns = now_ns() - start;
	events_since(cost.events);
	return cost;
}

/* An interrupt can only add time. */
static struct cost best_batch(const struct bench *bench, long count, int tries)
{
	struct cost best = run_batch(bench, count), cost;

	while (--tries) {
		cost = run_batch(bench, count);
		if (cost.ns < best.ns)
			best = cost;
	}
	return best;
}

/* An empty batch has the cost of the clock, and of getting to the work and back. */
static void add_sample(const struct cost *cost, const struct cost *empty)
{
	int at = outcome->samples.count++, i;

	outcome->samples.values[at] = fmax(cost->ns - empty->ns, 1) / outcome->batch;
	for (i = 0; i < NR_EVENTS; i++)
		outcome->events[at][i] = fmax((double)cost->events[i] - empty->events[i], 0) /
					 outcome->batch;
}

/* @batch is the size that an earlier round chose, or 0. */
static __noreturn void take_samples(const struct bench *bench, const struct plan *plan, long batch)
{
	const struct rlimit no_core = { };
	long max_batch = MAX_BATCH, i;
	struct cost empty, cost;

	prctl(PR_SET_PDEATHSIG, SIGKILL);
	setrlimit(RLIMIT_CORE, &no_core);
	signal(SIGPIPE, SIG_IGN);
	if (bench->type->execs && is_exempt_itself() && !inherits_exemption())
		bench_skip("it would not be exempt as ptictl is, for an exec ends that");
	if (bench->type->setup)
		bench->type->setup(bench, &max_batch);
	run_batch(bench, 1);

	outcome->batch = batch ?: 1;
	empty = best_batch(bench, 0, EMPTY_TRIES);
	while (!batch && 2 * outcome->batch <= max_batch &&
	       best_batch(bench, outcome->batch, 2).ns - empty.ns < plan->batch_ns)
		outcome->batch *= 2;

	for (i = -plan->warmup; i < plan->batches; i++) {
		cost = run_batch(bench, outcome->batch);
		if (i >= 0)
			add_sample(&cost, &empty);
	}

	/* Unless they are waited for, the CPU time of its processes counts as other work. */
	if (bench->type->finish) {
		bench->type->finish();
		while (wait(NULL) > 0)
			;
	}
	outcome->state = MEASURED;
	_exit(0);
}

static void explain_signal(const struct bench *bench, int sig)
{
	const char *why = format("it was killed: %s", strsignal(sig));

	outcome->state = FAILED;
	if (sig == SIGSYS) {
		outcome->state = SKIPPED;
		why = "a seccomp filter forbids it";
	} else if ((sig == SIGSEGV || sig == SIGILL) && !outcome->batch && bench->type->absent) {
		outcome->state = SKIPPED;
		why = bench->type->absent;
	}
	snprintf(outcome->why, sizeof(outcome->why), "%s", why);
}

struct outcome *new_outcomes(long count)
{
	size_t size = count * sizeof(struct outcome);
	struct outcome *outcomes = mmap(NULL, size, PROT_READ | PROT_WRITE,
					MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);

	/* A benchmark that forks must not pay for the samples of the others. */
	if (outcomes == MAP_FAILED || madvise(outcomes, size, MADV_DONTFORK))
		die(STATUS_FAILED, "cannot map memory for %ld benchmarks: %m", count);
	while (count--)
		outcomes[count].state = MEASURED;
	return outcomes;
}

static void add_outcome(struct outcome *total)
{
	int at, i;

	total->state = outcome->state;
	total->batch = outcome->batch;
	memcpy(total->why, outcome->why, sizeof(total->why));
	for (i = 0; i < outcome->samples.count; i++) {
		at = total->samples.count++;
		total->samples.values[at] = outcome->samples.values[i];
		memcpy(total->events[at], outcome->events[i], sizeof(total->events[at]));
	}
}

void measure_round(const struct bench *bench, const struct plan *plan, struct outcome *total)
{
	long batch = total->batch;
	int status;
	pid_t pid;

	if (total->state != MEASURED)
		return;
	reset_outcome();
	pid = fork();
	if (!pid)
		take_samples(bench, plan, batch);
	if (pid < 0 || waitpid(pid, &status, 0) < 0)
		die(STATUS_FAILED, "cannot start a benchmark: %m");
	if (WIFSIGNALED(status))
		explain_signal(bench, WTERMSIG(status));
	add_outcome(total);
}

const struct outcome *measure_command(char **argv, const struct plan *plan)
{
	const struct cost nothing = { };
	struct command command = { .argv = argv };
	struct cost cost;
	long i;

	reset_outcome();
	outcome->batch = 1;
	catch_signals();
	for (i = -plan->warmup; i < plan->batches; i++) {
		read_events(cost.events);
		cost.ns = command_time(&command);
		events_since(cost.events);
		exit_if_interrupted();
		if (command.failure)
			die(STATUS_COMMAND_FAILED, "%s", command.failure);
		if (i >= 0)
			add_sample(&cost, &nothing);
	}
	outcome->state = MEASURED;
	return outcome;
}

const double *median_events(const struct outcome *o)
{
	const double *values = o->samples.values;
	double median = quantile(&o->samples, 0.5);
	int best = 0, i;

	for (i = 1; i < o->samples.count; i++) {
		if (fabs(values[i] - median) < fabs(values[best] - median))
			best = i;
	}

	/* An interrupt just outside the clock's readings adds events and no time. */
	median = values[best];
	for (i = 0; i < o->samples.count; i++) {
		if (fabs(values[i] - median) <= SAME_TIME * median &&
		    o->events[i][INSTRUCTIONS] < o->events[best][INSTRUCTIONS])
			best = i;
	}
	return o->events[best];
}
