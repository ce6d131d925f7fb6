// SPDX-License-Identifier: GPL-2.0
/* Every way into the kernel again, with something else going on. */
#include <asm/ldt.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/syscall.h>

#include "lib/stepping.h"
#include "ways.h"

#define ROUNDS	3

/* SYSENTER keeps the trap flag, so this steps through its entry on the user CR3. */
TEST_F(way, single_step)
{
	EXPECT_TRUE(cross_stepping(variant->way, GOOD_FRAME));
}

TEST_F(way, single_step_on_ldt_stack)
{
	SKIP_IF(return, use_ldt_stack(variant->way));
	EXPECT_TRUE(cross_stepping(variant->way, GOOD_FRAME));
}

TEST_F(way, bad_iret)
{
	EXPECT_TRUE(cross_stepping(variant->way, BAD_CS));
}

TEST_F(way, bad_iret_through_espfix)
{
	if (!ldt_stack(1, true, false))
		SKIP(return, NO_LDT_STACK);
	EXPECT_TRUE(cross_stepping(variant->way, BAD_LDT_SS));
}

static long long hits(int breakpoint)
{
	long long count = -1;

	return read(breakpoint, &count, sizeof(count)) > 0 ? count : -1;
}

TEST_F(way, hardware_breakpoints)
{
	static unsigned int cpu;
	unsigned long args[3] = { (unsigned long)&cpu };
	int at_entry, on_flag, in_kernel, i;

	at_entry = open_breakpoint((unsigned long)variant->way->code, HW_BREAKPOINT_X, true);
	if (at_entry < 0)
		SKIP(return, "no hardware breakpoint: %s", strerror(errno));
	on_flag = open_breakpoint((unsigned long)&crossing, HW_BREAKPOINT_W, true);
	in_kernel = open_breakpoint((unsigned long)&cpu, HW_BREAKPOINT_W, true);
	ASSERT_GE(on_flag, 0);
	ASSERT_GE(in_kernel, 0);

	for (i = 0; i < ROUNDS; i++)
		EXPECT_TRUE(cross(variant->way));
	EXPECT_GE(hits(at_entry), ROUNDS);
	EXPECT_EQ(2 * ROUNDS, hits(on_flag));

	/* The kernel's own write to a watched word takes the paranoid entry. */
	if (variant->way->abi) {
		cpu = -1;
		EXPECT_TRUE(cross_syscall(variant->way, NR_GETCPU_64, NR_GETCPU_32, args, 0));
		EXPECT_NE(-1U, cpu);
	}
}

/* Each change moves the LDT to the other of two slots in the user page tables. */
static bool change_ldt(int entry, unsigned int limit)
{
	struct user_desc desc = { .entry_number = entry, .limit = limit, .seg_32bit = 1 };
	unsigned int seen = 0;

	if (syscall(SYS_modify_ldt, 0x11, &desc, sizeof(desc)))
		return false;
	asm volatile("lsl %1, %0" : "+r" (seen) : "r" (entry << 3 | 7) : "cc");
	return seen == limit;
}

static atomic_int changes, stale_descriptors;
static atomic_bool stop;

static void *keep_changing_ldt(void *unused)
{
	pin_to_cpu(1);
	while (!stop) {
		stale_descriptors += !change_ldt(3, ++changes & 0xffff);
		usleep(200);
	}
	return NULL;
}

TEST_F(way, ldt_changes)
{
	pthread_t changer;
	sigset_t alarm;
	int i;

	SKIP_IF(return, use_ldt_stack(variant->way));
	pin_to_cpu(0);

	/* The other thread must not take the signal that ends a wait for an interrupt. */
	sigemptyset(&alarm);
	sigaddset(&alarm, SIGALRM);
	pthread_sigmask(SIG_BLOCK, &alarm, NULL);
	ASSERT_EQ(0, pthread_create(&changer, NULL, keep_changing_ldt, NULL));
	pthread_sigmask(SIG_UNBLOCK, &alarm, NULL);

	for (i = 1; i <= 2 * ROUNDS || changes < ROUNDS; i++) {
		EXPECT_TRUE(change_ldt(2, i & 0xffff));
		EXPECT_TRUE(cross(variant->way));
	}
	stop = true;
	pthread_join(changer, NULL);
	EXPECT_EQ(0, stale_descriptors);
}

TEST_HARNESS_MAIN
