// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Note the guest's LFENCE, VERW, IBPB and STIBP. They have no effect, for the test
 * CPU has neither a pipeline, nor buffers, nor a branch predictor.
 */
#include "lab.h"

#include "exec/helper-proto.h"

/* Between VERW and IRET, Linux has two tests and their branches. */
#define MAX_INSTRUCTIONS_AFTER_VERW	8

#define PRED_CMD_IBPB	BIT(0)

/* All CPUs share these. */
static uint64_t cleared_returns, uncleared_returns;

void helper_lab_lfence(CPUX86State *env)
{
	count_and_charge(env, LAB_LFENCES);
}

void lab_verw(CPUX86State *env)
{
	count_and_charge(env, LAB_VERWS);
	env->lab->last_verw = env->lab_instructions;
}

void lab_return_to_user(CPUX86State *env)
{
	if (env->lab_instructions - env->lab->last_verw <= MAX_INSTRUCTIONS_AFTER_VERW)
		qatomic_inc(&cleared_returns);
	else
		qatomic_inc(&uncleared_returns);
}

void lab_write_msr(CPUX86State *env, uint32_t msr, uint64_t value)
{
	if (msr == MSR_IA32_SPEC_CTRL)
		env->lab->spec_ctrl = value;
	else if (msr == MSR_IA32_PRED_CMD && (value & PRED_CMD_IBPB))
		count_and_charge(env, LAB_IBPBS);
}

uint64_t mitigation_command(CPUX86State *env, uint64_t which)
{
	switch (which) {
	case LAB_CLEARED_RETURNS:
		return qatomic_read(&cleared_returns);
	case LAB_UNCLEARED_RETURNS:
		return qatomic_read(&uncleared_returns);
	case LAB_SPEC_CTRL:
		return env->lab->spec_ctrl;
	default:
		return 0;
	}
}
