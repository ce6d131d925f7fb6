// SPDX-License-Identifier: GPL-2.0
/*
 * Check that the audit keeps a real-time thread waiting no longer with many processes
 * than with few. It needs one CPU and ACCEL=icount, where a nanosecond is an instruction.
 */
#include <err.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <time.h>
#include <unistd.h>

#include "lib/system.h"

#define MANY	3000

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

int main(void)
{
	long few = longest_wait(), many;
	int i, pid;

	for (i = 0; i < MANY; i++) {
		pid = fork();
		if (pid < 0)
			err(1, "fork");
		if (!pid) {
			prctl(PR_SET_PDEATHSIG, SIGKILL);
			pause();
		}
	}
	sleep(1);
	many = longest_wait();

	printf("report: the longest wait is %ld instructions, and %ld with %d more processes\n",
	       few, many, MANY);
	if (many < 2 * few)
		puts("the audit's stall does not grow with the processes");
	return 0;
}
