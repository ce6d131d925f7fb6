// SPDX-License-Identifier: GPL-2.0
/*
 * Meltdown can read whatever has a translation. Ask the test CPU, right after a
 * system call, whether kernel data that the call has just used still has one.
 */
#include <err.h>
#include <stdio.h>
#include <unistd.h>

#include "command.h"
#include "lib/kcore.h"
#include "lib/system.h"

static void probe(const char *what, uint64_t address)
{
	int i, found = 0;

	for (i = 0; i < 100; i++) {
		getppid();
		found |= lab_command(LAB_IN_REACH, address, 0);
	}
	printf("%s is %s\n", what, found ? "in reach" : "out of reach");
}

int main(void)
{
	/* Where there is a pcpu_hot, it starts with the current task. */
	uint64_t current = kernel_symbol("current_task") ?: kernel_symbol("pcpu_hot");
	uint64_t per_cpu, task;

	pin_to_cpu(0);
	if (!kernel_read(kernel_symbol("__per_cpu_offset"), &per_cpu, sizeof(per_cpu)) ||
	    !kernel_read(per_cpu + current, &task, sizeof(task)))
		errx(1, "cannot read kernel memory");

	probe("the entry text", kernel_symbol("entry_SYSCALL_64"));
	if (!entry_is("direct")) {
		probe("the SYSCALL stub", alias_symbol("pti_syscall_stub"));
		probe("its hop", alias_symbol("pti_hops"));
		probe("the TSS's own address", per_cpu + kernel_symbol("cpu_tss_rw"));
	}
	probe("kernel data", kernel_symbol("jiffies_64"));
	probe("the task", task);
	probe("the user CR3 word", per_cpu + kernel_symbol("cpu_tlbstate"));
	return 0;
}
