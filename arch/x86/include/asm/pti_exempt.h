/* SPDX-License-Identifier: GPL-2.0 */
/* An exempt mm runs its user code on the kernel's page tables; see mm/pti/exempt.c. */
#ifndef _ASM_X86_PTI_EXEMPT_H
#define _ASM_X86_PTI_EXEMPT_H

#include <linux/cpufeature.h>
#include <linux/mm_types.h>
#include <linux/sched.h>

#include <asm/pti_cr3.h>

/* Whether pti_exempt=on is in force, which implies that PTI is on. */
static __always_inline bool pti_exempt_enabled(void)
{
	return IS_ENABLED(CONFIG_LEAN_PTI) && cpu_feature_enabled(X86_FEATURE_PTI_EXEMPT);
}

/* Call these only if pti_exempt_enabled(). */
bool pti_exempt_pgd(pgd_t *pgdp);
void pti_make_exempt(struct mm_struct *mm);
bool __pti_exempt_task(struct task_struct *task);
void pti_exempt_barrier(void);
void pti_exempt_update_stibp(void);

#ifdef CONFIG_LEAN_PTI

/* @mm may be NULL. */
static __always_inline bool pti_exempt_mm(const struct mm_struct *mm)
{
	return pti_exempt_enabled() && mm && mm->context.pti_exempt;
}

/* Whether user mode runs on the kernel CR3 of the loaded mm. Interrupts are off. */
static __always_inline bool pti_exempt_loaded(void)
{
	return pti_exempt_enabled() &&
	       !(raw_cpu_read(cpu_tlbstate.pti.user_cr3) & PTI_CR3_USER_PGD);
}

/*
 * Make it so, until the next pti_before_switch().
 *
 * Invariant: meanwhile a flush of the uPCID is pending, and no exit takes it. So
 * no range is queued for an exit that would not flush it.
 */
static __always_inline void pti_exempt_load(void)
{
	this_cpu_and(cpu_tlbstate.pti.user_cr3, ~(PTI_CR3_USER_PGD | CR3_NOFLUSH));
}

DECLARE_PER_CPU(bool, pti_predictor_clean);

/* The mm switch has just loaded @next, and pti_exempt=on is in force. */
static __always_inline void pti_exempt_switch(struct mm_struct *next)
{
	if (pti_exempt_mm(next)) {
		pti_exempt_load();
		if (!this_cpu_read(pti_predictor_clean))
			pti_exempt_barrier();
	} else if (next != &init_mm) {
		this_cpu_write(pti_predictor_clean, false);
	}
}

#else
static __always_inline bool pti_exempt_mm(const struct mm_struct *mm) { return false; }
#endif

/* For a task that may exec or exit meanwhile. Takes its task_lock(). */
static inline bool pti_exempt_task(struct task_struct *task)
{
	return pti_exempt_enabled() && __pti_exempt_task(task);
}

/* Whether @task has TIF_SPEC_IB only for the sake of STIBP; see exempt_predictor.c. */
static inline bool pti_exempt_stibp_only(struct task_struct *task)
{
	return unlikely(pti_exempt_mm(task->mm)) && !task_spec_ib_disable(task);
}

#endif /* _ASM_X86_PTI_EXEMPT_H */
