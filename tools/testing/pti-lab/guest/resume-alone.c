// SPDX-License-Identifier: GPL-2.0
/*
 * Suspend to RAM and resume, with no other process on the boot CPU. Resuming
 * moves this one to ASID 0, and then no mm switch comes before its exit.
 */
#include <err.h>
#include <sched.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "lib/system.h"

/* Each round is a new process, and so starts on another ASID. */
#define ROUNDS	6

static void sleep_and_wake(void)
{
	pin_to_cpu(0);
	if (write_text("/sys/class/rtc/rtc0/wakealarm", "+2") ||
	    write_text("/sys/power/state", "mem"))
		errx(1, "cannot suspend");
}

int main(void)
{
	cpu_set_t other;
	int i, status;

	CPU_ZERO(&other);
	CPU_SET(1, &other);
	for (i = 1; i <= getpid(); i++)
		sched_setaffinity(i, sizeof(other), &other);

	for (i = 0; i < ROUNDS; i++) {
		if (!fork()) {
			sleep_and_wake();
			_exit(0);
		}
		if (wait(&status) < 0 || status)
			return 1;
	}
	printf("resumed %s times\n", read_text("/sys/power/suspend_stats/success"));
	return 0;
}
