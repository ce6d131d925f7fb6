// SPDX-License-Identifier: GPL-2.0
/*
 * nmi-storm COMMAND: run a shell command while NMIs follow the CPUs' flushes, CR3
 * accesses and TLB misses at random. First count what an NMI adds to a system
 * call's CR3 writes, when it finds the kernel's page tables.
 */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "counts.h"
#include "entry-code.h"
#include "lib/module.h"

#define ONE_IN	16

/* The least of many runs is one that no other interrupt fell into. */
static uint64_t writes_with(enum lab_action action, uint64_t address)
{
	uint64_t least = UINT64_MAX, count;
	int i;

	for (i = 0; i < 100; i++) {
		lab_command(LAB_RESET, 0, 0);
		lab_command(LAB_ADD_STEP, address, action);
		count = cr3_writes();
		getppid();
		count = cr3_writes() - count;
		if (!lab_command(LAB_STEPS_TAKEN, 0, 0))
			errx(1, "the system call did not pass its own code");
		if (count < least)
			least = count;
	}
	return least;
}

static void set_storm(unsigned int one_in)
{
	int nth;

	for (nth = 0; nth < nr_cpus(); nth++) {
		pin_to_cpu(nth);
		if (!lab_command(LAB_STORM, one_in, 0))
			errx(1, "this CPU makes no storms");
	}
}

int main(int argc, char **argv)
{
	uint64_t call = address_of("__x64_sys_getppid");
	int go[2];
	pid_t pid;
	char byte;
	bool ok;

	if (argc != 2)
		errx(2, "usage: nmi-storm COMMAND");
	if (write_text(MODULE_DEBUGFS "sample_nmis", "Y") || pipe(go))
		err(1, "cannot have the NMIs handled");

	/* The command must not inherit this process's pinning. */
	pid = fork();
	if (!pid) {
		close(go[1]);
		child_exit(read(go[0], &byte, 1) == 1 && !system(argv[1]));
	}

	pin_to_cpu(0);
	watch_code(call, 1);
	printf("an NMI in the kernel adds %ld CR3 writes\n",
	       writes_with(LAB_NMI, call) - writes_with(LAB_PASS, call));

	set_storm(ONE_IN);
	ok = write(go[1], "", 1) == 1 && child_succeeds(pid);
	set_storm(0);
	write_text(MODULE_DEBUGFS "sample_nmis", "N");
	return !ok;
}
