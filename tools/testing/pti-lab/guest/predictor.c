// SPDX-License-Identifier: GPL-2.0
/*
 * Print when an exempt process gets an IBPB, and who has STIBP. Start it isolated and
 * as root, on the test CPU with lab-claim-ibpb=on. All of it runs on CPU 0.
 */
#include <err.h>
#include <errno.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "command.h"
#include "lib/exempt.h"
#include "lib/system.h"

#define ROUNDS		100
#define SPEC_CTRL_STIBP	2

static uint64_t ibpbs(void)
{
	return lab_command(LAB_COUNT, LAB_IBPBS, 0);
}

static void show_stibp(const char *who)
{
	bool on = lab_command(LAB_MITIGATION, LAB_SPEC_CTRL, 0) & SPEC_CTRL_STIBP;

	printf("STIBP is %s %s\n", on ? "on" : "off", who);
}

static void run_again(bool exempt, const char *role, const char *argument)
{
	errno = request_exemption(exempt);
	if (!errno)
		execl("/proc/self/exe", "predictor", role, argument, NULL);
	err(1, "cannot start %s", role);
}

static void echo(void)
{
	char byte;

	while (read(STDIN_FILENO, &byte, 1) == 1 && write(STDOUT_FILENO, &byte, 1) == 1)
		;
}

/* Pass a byte to a new process and back. The first round includes its exec. */
static void show_round_trips(bool exempt, const char *between)
{
	int to[2], from[2], round, pid;
	uint64_t before = 0;
	char byte = 0;

	if (pipe(to) || pipe(from))
		err(1, "pipe");
	pid = fork();
	if (!pid) {
		dup2(to[0], STDIN_FILENO);
		dup2(from[1], STDOUT_FILENO);
		close(to[1]);
		run_again(exempt, "echo", NULL);
	}
	close(from[1]);
	for (round = 0; round <= ROUNDS; round++) {
		if (round == 1)
			before = ibpbs();
		if (write(to[1], &byte, 1) != 1 || read(from[0], &byte, 1) != 1)
			err(1, "no echo");
	}
	printf("%lu IBPB in a round trip between %s\n", (ibpbs() - before + ROUNDS / 2) / ROUNDS,
	       between);
	close(to[1]);
	status_of(pid);
}

static void be_exempt(const char *ibpbs_before)
{
	char count[32];
	int pid;

	snprintf(count, sizeof(count), "%lu", ibpbs());
	printf("the exec %s an IBPB\n", strcmp(count, ibpbs_before) ? "has" : "lacks");
	show_stibp("after an exempt exec");

	pid = fork();
	if (!pid) {
		show_stibp("in its fork");
		_exit(0);
	}
	status_of(pid);

	prctl(PR_SET_SPECULATION_CTRL, PR_SPEC_INDIRECT_BRANCH, PR_SPEC_ENABLE, 0, 0);
	show_stibp("after it asks to lose it");
	show_round_trips(true, "exempt processes");
	show_round_trips(false, "an exempt and an isolated process");

	pid = fork();
	if (!pid) {
		prctl(PR_SET_SPECULATION_CTRL, PR_SPEC_INDIRECT_BRANCH, PR_SPEC_DISABLE, 0, 0);
		show_round_trips(true, "exempt processes that ask for it");
		_exit(0);
	}
	status_of(pid);
	run_again(false, "isolated", NULL);
}

int main(int argc, char **argv)
{
	char count[32];

	setlinebuf(stdout);
	if (argc == 1) {
		pin_to_cpu(0);
		/* A switch to a bystander can have an IBPB too. */
		if (sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){ 1 }))
			err(1, "sched_setscheduler");
		show_stibp("in an isolated process");
		show_round_trips(false, "isolated processes");
		snprintf(count, sizeof(count), "%lu", ibpbs());
		run_again(true, "exempt", count);
	} else if (!strcmp(argv[1], "exempt")) {
		be_exempt(argv[2]);
	} else if (!strcmp(argv[1], "echo")) {
		echo();
	} else {
		show_stibp("after a further exec");
	}
	return 0;
}
