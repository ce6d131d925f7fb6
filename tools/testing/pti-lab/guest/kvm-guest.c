// SPDX-License-Identifier: GPL-2.0
/*
 * Run a small guest under KVM. Each VM exit loads the host's CR3 anew, and the host's
 * flushes must still reach user mode, the kernel and the guest.
 */
#include <err.h>
#include <stdio.h>

#include "kvm.h"
#include "lib/policy.h"

#define ROUNDS	50

/* In real mode, add 1 to the word at the start of the second page, and stop. */
static const unsigned char program[] = {
	0xff, 0x06, 0x00, 0x10,		/* 1: incw 0x1000 */
	0xf4,				/*    hlt */
	0xeb, 0xf9,			/*    jmp 1b */
};

static void expect(const char *word, unsigned long wanted)
{
	unsigned long user, kernel;

	if (!try_read(word, &user) || !try_kernel_read(word, &kernel) ||
	    user != wanted || kernel != wanted)
		errx(1, "the host does not see the guest's %lu", wanted);
}

int main(void)
{
	char *memory = guest_memory();
	char *word = memory + PAGE_SIZE;
	int round, cpu = create_cpu(memcpy(memory, program, sizeof(program)), 0);

	for (round = 0; round < ROUNDS; round++) {
		set_policy(policies[round % nr_policies]);
		pin_to_cpu(round / 10);
		/* The guest's write replaces the zero page, between two of its runs in one call. */
		must(!madvise(word, PAGE_SIZE, MADV_DONTNEED), "madvise");
		expect(word, 0);
		must(!ioctl(cpu, KVM_RUN, 0), "KVM_RUN");
		expect(word, 1);
		must(!ioctl(cpu, KVM_RUN, 0), "KVM_RUN");
		expect(word, 2);
	}
	puts("the guest and the host agree");
	return 0;
}
