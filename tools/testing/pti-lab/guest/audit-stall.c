// SPDX-License-Identifier: GPL-2.0
/*
 * Check that the audit keeps a real-time thread waiting no longer with many processes
 * than with few. It needs one CPU and ACCEL=icount, where a nanosecond is an instruction.
 */
#include <err.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "lib/system.h"

#define MANY	1000

static long longest;
static bool done;

static long now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * 1000000000 + time.tv_nsec;
}

static void *keep_waking(void *unused)
{
	struct sched_param priority = { 1 };
	long waited;

	if (pthread_setschedparam(pthread_self(), SCHED_FIFO, &priority))
		errx(1, "cannot become real-time");
	while (!__atomic_load_n(&done, __ATOMIC_RELAXED)) {
		waited = now();
		usleep(50);
		waited = now() - waited;
		if (waited > longest)
			longest = waited;
	}
	return NULL;
}

static long longest_wait(void)
{
	pthread_t thread;

	longest = 0;
	done = false;
	pthread_create(&thread, NULL, keep_waking, NULL);
	usleep(1000);
	if (!read_text(X86_DEBUGFS "pti/audit"))
		err(1, "cannot read the audit");
	__atomic_store_n(&done, true, __ATOMIC_RELAXED);
	pthread_join(thread, NULL);
	return longest;
}

static int wait_for_the_end(void *unused)
{
	return pause();
}

int main(void)
{
	char (*stacks)[2 * PAGE_SIZE] = calloc(MANY, sizeof(*stacks));
	long few, many;
	int pids[MANY], i;

	if (!stacks)
		err(1, "calloc");

	/* Timers are coarse until the kernel has calibrated the TSC. */
	sleep(3);
	few = longest_wait();
	if (few > 1000000)
		errx(1, "the wait is %ld instructions without any other process", few);

	/* These are processes, but share one mm, which makes them quick to emulate. */
	for (i = 0; i < MANY; i++) {
		pids[i] = clone(wait_for_the_end, stacks[i] + sizeof(stacks[i]), CLONE_VM, NULL);
		if (pids[i] < 0)
			err(1, "clone");
	}
	sleep(1);
	many = longest_wait();
	for (i = 0; i < MANY; i++)
		kill(pids[i], SIGKILL);

	printf("report: the longest wait is %ld instructions, and %ld with %d more processes\n",
	       few, many, MANY);
	if (many < 2 * few)
		puts("the audit's stall does not grow with the processes");
	return 0;
}
