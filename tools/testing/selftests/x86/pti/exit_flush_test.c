// SPDX-License-Identifier: GPL-2.0
/*
 * Each of the four exits does the flush that its system call left pending:
 * SYSRET, IRET, espfix and, from 32-bit, SYSRETL.
 */
#include "../../kselftest_harness.h"
#include "lib/access.h"
#include "lib/cross.h"
#include "lib/policy.h"

#define NR_MPROTECT_64	10
#define NR_MPROTECT_32	125
#define ROUNDS		10

FIXTURE(exit) {};

FIXTURE_VARIANT(exit) {
	const struct way *way;
	bool espfix;
};

#ifdef __x86_64__
FIXTURE_VARIANT_ADD(exit, sysret)	{ &way_syscall };
#else
FIXTURE_VARIANT_ADD(exit, sysretl)	{ &way_vdso };
#endif
FIXTURE_VARIANT_ADD(exit, iret)		{ &way_int80 };
FIXTURE_VARIANT_ADD(exit, espfix)	{ &way_int80, true };

FIXTURE_SETUP(exit)
{
	SKIP_IF(cross_init(variant->way));
	catch_faults();
	if (variant->espfix) {
		cross_ss = ldt_stack(0, true, true);
		if (!cross_ss)
			SKIP(return, "needs CONFIG_MODIFY_LDT_SYSCALL and CONFIG_X86_16BIT");
	}
}

FIXTURE_TEARDOWN(exit)
{
	set_policy(initial_policy);
}

TEST_F(exit, flushes)
{
	/* Static, so that a 32-bit system call can name it. */
	static char page[PAGE_SIZE] __attribute__((aligned(PAGE_SIZE)));
	unsigned long args[3] = { (unsigned long)page, PAGE_SIZE, PROT_READ };
	int i;

	for (i = 0; i < nr_policies * ROUNDS; i++) {
		set_policy(policies[i / ROUNDS]);
		ASSERT_EQ(0, mprotect(page, PAGE_SIZE, PROT_READ | PROT_WRITE));
		ASSERT_TRUE(try_write(page, 1));
		ASSERT_TRUE(cross_syscall(variant->way, NR_MPROTECT_64, NR_MPROTECT_32, args, 0));
		ASSERT_FALSE(try_write(page, 2))
			TH_LOG("still writable under policy %s", policies[i / ROUNDS]);
	}
}

TEST_HARNESS_MAIN
