// SPDX-License-Identifier: GPL-2.0
/*
 * Every way into the kernel comes back with the right result and registers.
 *
 * Coming back at all shows that the exit loaded the user CR3, since PTI makes
 * user memory non-executable in the kernel's.
 */
#include <pthread.h>

#include "lib/kcore.h"
#include "ways.h"

#define ROUNDS	3

TEST_F(way, registers)
{
	int i;

	for (i = 0; i < ROUNDS; i++)
		EXPECT_TRUE(cross(variant->way));
	if (variant->way->abi)
		EXPECT_TRUE(cross_syscall(variant->way, 0xfff, 0xfff, NULL, -ENOSYS));
}

/* IRET to a stack in the LDT takes the espfix exit, which switches CR3 twice more. */
TEST_F(way, ldt_stack)
{
	int i;

	SKIP_IF(return, use_ldt_stack(variant->way));
	for (i = 0; i < ROUNDS; i++)
		EXPECT_TRUE(cross(variant->way));
}

/* SysRq-l sends an NMI to each other CPU, and puts their backtraces in the log. */
static void *send_nmi(void *target)
{
	pin_to_cpu(1);
	while (!__atomic_load_n(&crossing, __ATOMIC_RELAXED))
		__builtin_ia32_pause();
	write_text("/proc/sysrq-trigger", "l");
	pthread_kill(*(pthread_t *)target, SIGALRM);
	return NULL;
}

TEST(nmi)
{
	pthread_t self = pthread_self(), sender;
	struct way way = way_interrupt;
	long before = nmi_count();

	if (access("/proc/sysrq-trigger", W_OK))
		SKIP(return, "needs root and CONFIG_MAGIC_SYSRQ");
	if (nr_cpus() < 2)
		SKIP(return, "needs two CPUs");

	/* The sender ends the wait, rather than a timer. */
	way.untimed = true;
	cross_init(&way);
	pin_to_cpu(0);
	ASSERT_EQ(0, pthread_create(&sender, NULL, send_nmi, &self));
	EXPECT_TRUE(cross(&way));
	pthread_join(sender, NULL);
	EXPECT_GT(nmi_count(), before);
}

#ifdef __x86_64__
/* The exits touch the start of cpu_tlbstate, and a #DB there could recurse. */
TEST(no_watchpoint_on_user_cr3)
{
	uint64_t word, base;

	SKIP_IF(return, why_not_lean() ?: why_no_kcore());
	word = kernel_symbol("cpu_tlbstate");
	if (!word)
		SKIP(return, "needs CONFIG_KALLSYMS_ALL");
	if (!kernel_read(kernel_symbol("__per_cpu_offset"), &base, sizeof(base)))
		SKIP(return, "needs CONFIG_SMP");
	if (open_breakpoint(kernel_symbol("jiffies_64"), HW_BREAKPOINT_RW, false) < 0)
		SKIP(return, "no kernel address can be watched");

	EXPECT_EQ(-1, open_breakpoint(base + word, HW_BREAKPOINT_RW, false));
	EXPECT_EQ(EINVAL, errno);
}
#endif

TEST_HARNESS_MAIN
