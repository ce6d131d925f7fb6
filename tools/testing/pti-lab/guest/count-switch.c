// SPDX-License-Identifier: GPL-2.0
/*
 * Print how many instructions one mm switch takes on the test CPU. That is what a
 * sched_yield() to another process takes beyond one to another thread.
 */
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "command.h"
#include "lib/system.h"

#define ROUND_TRIPS	100
#define PAIRS		90

static void *keep_yielding(void *unused)
{
	for (;;)
		sched_yield();
	return NULL;
}

static int compare(const void *a, const void *b)
{
	return *(const int *)a - *(const int *)b;
}

static int at_rank(int *counts, int nr, int rank)
{
	qsort(counts, nr, sizeof(*counts), compare);
	return counts[rank];
}

/*
 * The median of many. An interrupt makes a round trip longer, and on a busy host
 * the scheduler now and then takes a shorter path.
 */
static int round_trip(void)
{
	int counts[ROUND_TRIPS], i;
	uint64_t start;

	for (i = 0; i < ROUND_TRIPS; i++) {
		start = lab_command(LAB_COUNT, LAB_INSTRUCTIONS, 0);
		sched_yield();
		counts[i] = lab_command(LAB_COUNT, LAB_INSTRUCTIONS, 0) - start;
	}
	return at_rank(counts, ROUND_TRIPS, ROUND_TRIPS / 2);
}

/* Two new processes, so that each gets the next ASID */
static void try_new_processes(int *count)
{
	pid_t first = fork(), second;

	if (!first) {
		second = fork();
		if (!second)
			keep_yielding(NULL);
		*count = round_trip();
		kill(second, SIGKILL);
		child_succeeds(second);
		child_exit(second > 0);
	}
	must(child_succeeds(first), "fork");
}

int main(void)
{
	/* This class takes turns without a look at the clock. */
	struct sched_param fifo = { .sched_priority = 1 };
	int *counts = mmap(NULL, PAGE_SIZE, PROT_RW, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	int processes, i;
	pthread_t thread;

	must(counts != MAP_FAILED, "mmap");
	pin_to_cpu(0);
	must(!sched_setscheduler(0, SCHED_FIFO, &fifo), "sched_setscheduler");

	/*
	 * The search for a later ASID is longer. About one pair in five has the first
	 * two, so the third least is one of those, and no chance result.
	 */
	for (i = 0; i < PAIRS; i++) {
		try_new_processes(&counts[i]);
		if (i % 7 == 0 && !fork())
			_exit(0);
	}
	processes = at_rank(counts, PAIRS, 2);

	must(!pthread_create(&thread, NULL, keep_yielding, NULL), "pthread_create");
	for (i = 0; i < PAIRS; i++)
		counts[i] = round_trip();
	printf("mm_switch %d\n", (processes - at_rank(counts, PAIRS, 2)) / 2);
	return 0;
}
