// SPDX-License-Identifier: GPL-2.0
/*
 * Keep a small guest busy under KVM, and give it interrupts and NMIs. The host's own end
 * its runs meanwhile. On VMX, KVM then calls their handlers itself, not through the CPU.
 */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "kvm.h"

#define ROUNDS		20
#define NMI		2
#define INTERRUPT	32
#define CODE		0x400
#define HANDLERS	(CODE + 13)

/* In real mode, count down for some of the host's ticks, and stop. Each event adds 1 to a word. */
static const unsigned char program[] = {
	0xfb,					/* 1: sti */
	0x66, 0xb9, 0x00, 0x00, 0x20, 0x00,	/*    mov $0x200000, %ecx */
	0x67, 0xe2, 0xfd,			/* 2: addr32 loop 2b */
	0xf4,					/*    hlt */
	0xeb, 0xf3,				/*    jmp 1b */
	0xff, 0x06, 0x00, 0x10,			/*    incw 0x1000 */
	0xcf,					/*    iret */
	0xff, 0x06, 0x02, 0x10,			/*    incw 0x1002 */
	0xcf,					/*    iret */
};

/* The other CPU prints where each NMI has found it. */
static void send_host_nmis(void)
{
	int i;

	pin_to_cpu(0);
	for (i = 0; i < 4; i++) {
		usleep(5000);
		must(!system("echo l >/proc/sysrq-trigger"), "sysrq");
	}
	exit(0);
}

int main(void)
{
	struct kvm_interrupt interrupt = { .irq = INTERRUPT };
	uint16_t *memory = guest_memory(), *counts = memory + PAGE_SIZE / 2;
	int round, status = -1, cpu = create_cpu(memory, CODE);

	memcpy(memory + CODE / 2, program, sizeof(program));
	memory[2 * INTERRUPT] = HANDLERS;
	memory[2 * NMI] = HANDLERS + 5;

	if (!fork())
		send_host_nmis();
	pin_to_cpu(1);
	do {
		must(!ioctl(cpu, KVM_RUN, 0), "KVM_RUN");
	} while (!waitpid(-1, &status, WNOHANG));
	must(!status, "the host's NMIs");

	for (round = 0; round < ROUNDS; round++) {
		must(!ioctl(cpu, KVM_INTERRUPT, &interrupt) && !ioctl(cpu, KVM_NMI, 0), "an event");
		must(!ioctl(cpu, KVM_RUN, 0), "KVM_RUN");
	}

	printf("the guest took %d interrupts and %d NMIs\n", counts[0], counts[1]);
	if (atol(read_text("/sys/kernel/debug/kvm/irq_exits") ?: "0") >= ROUNDS)
		puts("the host's interrupts ended its runs");
	/* The function that calls the handler has the first name in 6.12, and the second in 7.3. */
	if (!system("dmesg | grep -qE 'RIP: .*(vmx|idt)_do_nmi_irqoff'"))
		puts("so did its NMIs");
	return 0;
}
