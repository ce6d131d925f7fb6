// SPDX-License-Identifier: GPL-2.0
/*
 * mix WORD...: repeat a round of memory operations, and print what the test CPU counts for one.
 * A word is a name and a number. "make search" makes up such mixes.
 *
 *   work256    After each operation, read 256 other pages.
 *   thread1    A second thread on the same CPU reads them too. With thread2 it has its own CPU.
 *   preempt1   Each round sets a timer, which lets another process in during about half.
 *   repeat50   Start again in a new process, until 50 million cycles have passed.
 *   times64    Do the operation before this word 64 times in a row.
 *   resident16 Have 16 MiB more in memory.
 *   rounds9    Count the whole of a process that runs 9 rounds, and not a typical round.
 *
 * The other words are the operations of ops.c, in their order.
 */
#include <err.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/timerfd.h>
#include <sys/wait.h>
#include <unistd.h>
#include <x86intrin.h>

#include "command.h"
#include "lib/system.h"
#include "ops.h"

#define MAX_OPS		8
#define MAX_WORK	4096
#define MAX_REPEAT	10000
#define MAX_TIMES	100000
#define MAX_RESIDENT	512
#define NR_COUNTS	(LAB_IBPBS + 1)
#define WARM_UP		4
/* The rounds of one pass. A timer goes off at evenly spaced points, so that needs more. */
#define ROUNDS		4
#define TIMED_ROUNDS	16
#define PASSES		8

struct round {
	uint64_t cycles, counts[NR_COUNTS];
};

static struct op ops[MAX_OPS];
static long nr_ops, work, thread, preempt, repeat, resident, first_rounds;
static char *working_set;
static int timer;
static sem_t first_turn, second_turn;

/* A thread with its own CPU stays in user mode, where flushes reach it by an interrupt. */
static void wait_for(sem_t *turn)
{
	if (thread == 1)
		sem_wait(turn);
	else
		while (sem_trywait(turn))
			_mm_pause();
}

static void *second_thread(void *unused)
{
	for (;;) {
		wait_for(&second_turn);
		read_pages(working_set, work);
		sem_post(&first_turn);
	}
	return NULL;
}

static void start_thread(void)
{
	pthread_t id;
	cpu_set_t cpu;

	sem_init(&first_turn, 0, 0);
	sem_init(&second_turn, 0, 0);
	CPU_ZERO(&cpu);
	CPU_SET(thread - 1, &cpu);
	if (pthread_create(&id, NULL, second_thread, NULL) ||
	    pthread_setaffinity_np(id, sizeof(cpu), &cpu))
		errx(1, "thread%ld: cannot start a thread on CPU %ld", thread, thread - 1);
}

static void start_rival(void)
{
	uint64_t expired;

	timer = timerfd_create(CLOCK_MONOTONIC, 0);
	must(timer >= 0, "timerfd_create");
	if (fork_urgent())
		return;
	while (read(timer, &expired, sizeof(expired)) > 0)
		;
	_exit(1);
}

static void run_op(struct op *op)
{
	op->kind->run(op);
	read_pages(working_set, work);
	if (thread) {
		sem_post(&second_turn);
		wait_for(&first_turn);
	}
}

static void run_round(long preempt_ns)
{
	struct itimerspec when = { .it_value.tv_nsec = preempt_ns };
	struct op *op;
	long i;

	if (preempt_ns)
		must(!timerfd_settime(timer, 0, &when, NULL), "timerfd_settime");
	for (op = ops; op < ops + nr_ops; op++) {
		for (i = 0; i < op->times; i++)
			run_op(op);
	}
}

/* The counts stay on the stack, so that taking them adds no page to the working set. */
static struct round count_round(long preempt_ns)
{
	struct round round;
	int i;

	for (i = 0; i < NR_COUNTS; i++)
		round.counts[i] = lab_command(LAB_TOTAL, i, 0);
	round.cycles = __rdtsc();
	run_round(preempt_ns);
	round.cycles = __rdtsc() - round.cycles;
	for (i = 0; i < NR_COUNTS; i++)
		round.counts[i] = lab_command(LAB_TOTAL, i, 0) - round.counts[i];
	return round;
}

static int by_cycles(const void *a, const void *b)
{
	const struct round *x = a, *y = b;

	return (x->cycles > y->cycles) - (x->cycles < y->cycles);
}

/* Add the middle half of one round's passes to the mean. The others may have had a tick. */
static void add_middle(struct round each[PASSES], int nr_rounds, double mean[NR_COUNTS])
{
	int pass, event;

	qsort(each, PASSES, sizeof(*each), by_cycles);
	for (pass = PASSES / 4; pass < PASSES - PASSES / 4; pass++) {
		for (event = 0; event < NR_COUNTS; event++)
			mean[event] += each[pass].counts[event] * 2.0 / PASSES / nr_rounds;
	}
}

static void set_up_all(void)
{
	int i;

	for (i = 0; i < nr_ops; i++)
		set_up(&ops[i]);
	if (preempt)
		start_rival();
	working_set = new_pages(MAX_WORK);
	write_pages(working_set, work);
	if (thread)
		start_thread();
	if (resident)
		must(!madvise(new_pages(resident << 8), resident << 20, MADV_POPULATE_WRITE),
		     "madvise");
}

static void measure(double mean[NR_COUNTS])
{
	static struct round rounds[TIMED_ROUNDS][PASSES];
	int nr_rounds = preempt ? TIMED_ROUNDS : ROUNDS, pass, i;
	uint64_t length = UINT64_MAX, cycles;

	set_up_all();
	memset(rounds, 0, sizeof(rounds));
	for (i = 0; i < WARM_UP; i++) {
		cycles = count_round(0).cycles;
		length = MIN(length, cycles);
	}
	for (pass = 0; pass < PASSES; pass++) {
		/* A kernel thread that waits for the CPU would make each switch dearer. */
		usleep(20);
		run_round(preempt);
		for (i = 0; i < nr_rounds; i++)
			rounds[i][pass] = count_round(preempt * length * (2 * i + 1) /
						      nr_rounds / 2);
	}
	for (i = 0; i < nr_rounds; i++)
		add_middle(rounds[i], nr_rounds, mean);
}

/* The setting up counts too, as its page faults can earn a promotion. */
static void measure_whole(double mean[NR_COUNTS])
{
	uint64_t before[NR_COUNTS];
	long i;

	for (i = 0; i < NR_COUNTS; i++)
		before[i] = lab_command(LAB_TOTAL, i, 0);
	set_up_all();
	for (i = 0; i < first_rounds; i++)
		run_round(0);
	for (i = 0; i < NR_COUNTS; i++)
		mean[i] = (double)(lab_command(LAB_TOTAL, i, 0) - before[i]) / first_rounds;
}

static long size_in(const char *word, const char *digits, long least, long most)
{
	char *end;
	long n = strtol(digits, &end, 10);

	if (!*digits || *end || n < least || n > most)
		errx(2, "%s does not end with a number from %ld to %ld", word, least, most);
	return n;
}

static bool is_named(const char *word, const char *name)
{
	return strcspn(word, "0123456789") == strlen(name) && !strncmp(word, name, strlen(name));
}

static void parse(const char *word)
{
	const char *digits = word + strcspn(word, "0123456789");
	const struct op_kind *kind = op_kinds;

	while (kind->name && !is_named(word, kind->name))
		kind++;

	if (is_named(word, "work"))
		work = size_in(word, digits, 0, MAX_WORK);
	else if (is_named(word, "thread"))
		thread = size_in(word, digits, 0, 2);
	else if (is_named(word, "preempt"))
		preempt = size_in(word, digits, 0, 1);
	else if (is_named(word, "repeat"))
		repeat = size_in(word, digits, 0, MAX_REPEAT);
	else if (is_named(word, "resident"))
		resident = size_in(word, digits, 0, MAX_RESIDENT);
	else if (is_named(word, "rounds"))
		first_rounds = size_in(word, digits, 1, MAX_TIMES);
	else if (is_named(word, "times") && nr_ops)
		ops[nr_ops - 1].times = size_in(word, digits, 1, MAX_TIMES);
	else if (!kind->name)
		errx(2, "%s is not an operation", word);
	else if (nr_ops == MAX_OPS)
		errx(2, "%s is one more than the %d operations that a mix can have", word, MAX_OPS);
	else
		ops[nr_ops++] = (struct op){ kind, size_in(word, digits, 1, kind->most), 1 };
}

static void run_once(const char *recipe)
{
	double mean[NR_COUNTS] = { };
	int i;

	if (first_rounds)
		measure_whole(mean);
	else
		measure(mean);
	printf("{\"mix\": \"%s\", \"counts\": [", recipe);
	for (i = 0; i < NR_COUNTS; i++)
		printf("%.2f%s", mean[i], i < NR_COUNTS - 1 ? ", " : "]}\n");
}

int main(int argc, char **argv)
{
	uint64_t start = __rdtsc();
	char *recipe = NULL;
	int i, status;

	for (i = 1; i < argc; i++) {
		parse(argv[i]);
		must(asprintf(&recipe, "%s%s%s", recipe ?: "", recipe ? " " : "", argv[i]) > 0,
		     "name");
	}
	if (!nr_ops)
		errx(2, "name at least one operation, as in: mix protect4 work256");
	if (preempt && first_rounds)
		errx(2, "preempt1 needs rounds that it has timed, so it cannot go with rounds%ld",
		     first_rounds);
	if (lab_command(LAB_HELLO, 0, 0) != LAB_LEAF)
		errx(1, "this is not the test CPU");

	pin_to_cpu(0);
	set_priority(1);
	do {
		if (!fork()) {
			run_once(recipe);
			return 0;
		}
		if (wait(&status) < 0 || status)
			errx(1, "%s failed", recipe);
	} while (__rdtsc() - start < repeat * 1000000);
	return 0;
}
