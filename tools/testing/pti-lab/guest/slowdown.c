// SPDX-License-Identifier: GPL-2.0
/*
 * slowdown calls|switches COMMAND: print by what share COMMAND slows a workload that does nothing
 * else. COMMAND finds its PID in $pid. On one CPU, the share has COMMAND's own work in it too.
 *
 * The same processes are timed without COMMAND and then with it. Two runs cannot be compared:
 * even a process that only sleeps can change the modelled cost of a switch by a tenth.
 */
#include <err.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <x86intrin.h>

#include "lib/system.h"

#define SETTLE_US	100000
#define ALONE_US	500000

static atomic_ulong *rounds;

/* It ends when nothing more can be read. */
static void copy_bytes(int from, int to)
{
	char byte;

	while (read(from, &byte, 1) == 1 && write(to, &byte, 1) == 1)
		++*rounds;
	_exit(1);
}

static void make_calls(void)
{
	copy_bytes(open("/dev/zero", O_RDONLY), open("/dev/null", O_WRONLY));
}

/* The partner has the higher priority, which makes for the shortest switch. */
static void make_switches(void)
{
	struct sched_param urgent = { 1 };
	int there[2], back[2];

	must(!pipe(there) && !pipe(back) && write(there[1], "", 1) == 1, "pipe");
	if (fork())
		copy_bytes(back[0], there[1]);
	close(there[1]);
	must(!sched_setscheduler(0, SCHED_FIFO, &urgent), "sched_setscheduler");
	copy_bytes(there[0], back[1]);
}

/* The cycles of a round, while @command runs or, if it is NULL, nothing else does */
static double round_beside(const char *command)
{
	unsigned long first = *rounds, start = __rdtsc();

	if (!command)
		usleep(ALONE_US);
	else if (system(command))
		errx(1, "the command failed");
	if (*rounds == first)
		errx(1, "the workload does not run");
	return (double)(__rdtsc() - start) / (*rounds - first);
}

int main(int argc, char **argv)
{
	char number[16];
	double alone;
	pid_t pid;

	if (argc != 3 || (strcmp(argv[1], "calls") && strcmp(argv[1], "switches")))
		errx(2, "usage: slowdown calls|switches COMMAND");
	rounds = mmap(NULL, PAGE_SIZE, PROT_RW, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	must(rounds != MAP_FAILED, "mmap");

	pid = fork();
	must(pid >= 0, "fork");
	if (!pid)
		(strcmp(argv[1], "calls") ? make_switches : make_calls)();
	snprintf(number, sizeof(number), "%d", pid);
	setenv("pid", number, 1);

	usleep(SETTLE_US);
	alone = round_beside(NULL);
	printf("%f\n", round_beside(argv[2]) / alone - 1);
	kill(pid, SIGKILL);
	return 0;
}
