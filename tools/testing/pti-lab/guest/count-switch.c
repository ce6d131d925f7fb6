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
#include <unistd.h>

#include "command.h"
#include "lib/system.h"

static void *keep_yielding(void *unused)
{
	for (;;)
		sched_yield();
	return NULL;
}

/* The least of many is one that no interrupt fell into. */
static uint64_t round_trip(void)
{
	uint64_t least = UINT64_MAX, count;
	int i;

	for (i = 0; i < 200; i++) {
		count = lab_command(LAB_COUNT, LAB_INSTRUCTIONS, 0);
		sched_yield();
		count = lab_command(LAB_COUNT, LAB_INSTRUCTIONS, 0) - count;
		if (count < least)
			least = count;
	}
	return least;
}

/* Two new processes, so that each gets the next ASID */
static void try_new_processes(uint64_t *least)
{
	pid_t first = fork(), second;
	uint64_t count;

	if (!first) {
		second = fork();
		if (!second)
			keep_yielding(NULL);
		count = round_trip();
		*least = count < *least ? count : *least;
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
	uint64_t *least = mmap(NULL, PAGE_SIZE, PROT_RW, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	pthread_t thread;
	int i;

	must(least != MAP_FAILED, "mmap");
	pin_to_cpu(0);
	must(!sched_setscheduler(0, SCHED_FIFO, &fifo), "sched_setscheduler");

	/* The search for a later ASID is longer, so go round until the pair has the first two. */
	*least = UINT64_MAX;
	for (i = 0; i < 60; i++) {
		try_new_processes(least);
		if (i % 7 == 0 && !fork())
			_exit(0);
	}

	must(!pthread_create(&thread, NULL, keep_yielding, NULL), "pthread_create");
	printf("mm_switch %lu\n", (*least - round_trip()) / 2);
	return 0;
}
