// SPDX-License-Identifier: GPL-2.0
/*
 * Whoever trains the branch predictor for an exempt process can make it speculate
 * into code that reads the kernel. So where spectre_v2_user= leaves IBPB and STIBP
 * to each task, an exempt one gets both.
 *
 * Invariant: between an isolated process and an exempt one, a CPU issues an IBPB.
 *
 * TIF_SPEC_IB would ask for more: an IBPB on each switch to or from any other mm. And
 * it would miss the exec, whose mm switch has no task. So the flag is set only to get
 * STIBP, and the mm switch ignores it unless the task has asked for it too.
 */
#include <linux/jump_label.h>
#include <linux/thread_info.h>

#include <asm/nospec-branch.h>
#include <asm/pti_exempt.h>
#include <asm/spec-ctrl.h>

/* No isolated mm has been loaded on this CPU since pti_exempt_barrier(). */
DEFINE_PER_CPU(bool, pti_predictor_clean);

/* Even the mode that always issues one misses an exec, as in a vfork() of this process. */
void pti_exempt_barrier(void)
{
	if (static_branch_likely(&switch_mm_cond_ibpb) ||
	    static_branch_unlikely(&switch_mm_always_ibpb))
		indirect_branch_prediction_barrier();
	this_cpu_write(pti_predictor_clean, true);
}

/* An exec may have begun or ended an exemption. Threads and forks inherit the flag. */
void pti_exempt_update_stibp(void)
{
	if (pti_exempt_mm(current->mm) || test_thread_flag(TIF_SPEC_IB)) {
		set_thread_flag(TIF_SPEC_FORCE_UPDATE);
		speculation_ctrl_update_current();
	}
}
