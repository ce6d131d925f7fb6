// SPDX-License-Identifier: GPL-2.0
/*
 * flip-pause: pause PTI and bring it back every few milliseconds, until SIGTERM. The test
 * CPU's guard, if it is on, checks all CPUs from the moment that each close() returns.
 */
#include <err.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "command.h"
#include "lib/exempt.h"

#define FEWEST_PAUSES	20

static bool stop;

static void on_term(int sig)
{
	__atomic_store_n(&stop, true, __ATOMIC_RELAXED);
}

int main(void)
{
	int pauses, fd;

	signal(SIGTERM, on_term);
	for (pauses = 0; pauses < FEWEST_PAUSES || !__atomic_load_n(&stop, __ATOMIC_RELAXED);
	     pauses++) {
		lab_command(LAB_TRUST_ALL, true, 0);
		fd = open(PTI_PAUSE, O_WRONLY);
		if (fd < 0)
			err(1, PTI_PAUSE);
		usleep(rand() % 4000);
		close(fd);
		lab_command(LAB_TRUST_ALL, false, 0);
		usleep(rand() % 4000);
	}
	printf("report: %d pauses\n", pauses);
	return 0;
}
