// SPDX-License-Identifier: GPL-2.0
/*
 * Each of the four exits does the flush that its system call left pending:
 * SYSRET, IRET, espfix and, from 32-bit, SYSRETL.
 */
#include "../../kselftest_harness.h"
#include "lib/cross.h"
#include "lib/policy.h"

#define ROUNDS	10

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
	SKIP_IF(return, cross_init(variant->way));
	if (variant->espfix)
		SKIP_IF(return, use_ldt_stack(variant->way));
}

FIXTURE_TEARDOWN(exit)
{
	set_policy(initial_policy);
}

TEST_F(exit, flushes)
{
	int i;

	for (i = 0; i < nr_policies * ROUNDS; i++) {
		set_policy(policies[i / ROUNDS]);
		ASSERT_TRUE(cross_flushing(variant->way))
			TH_LOG("under policy %s", policies[i / ROUNDS]);
	}
}

TEST_HARNESS_MAIN
