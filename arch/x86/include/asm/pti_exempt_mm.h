/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _ASM_X86_PTI_EXEMPT_MM_H
#define _ASM_X86_PTI_EXEMPT_MM_H

#include <linux/mm_types.h>
#include <linux/sched.h>

#include <asm/pti_exempt.h>

#ifdef CONFIG_LEAN_PTI

/* @mm may be NULL. */
static __always_inline bool pti_exempt_mm(const struct mm_struct *mm)
{
	return pti_exempt_enabled() && mm && mm->context.pti_exempt;
}

void pti_exempt_init(void);

#else
static __always_inline bool pti_exempt_mm(const struct mm_struct *mm) { return false; }
static inline void pti_exempt_init(void) { }
#endif

/* Call these only if pti_exempt_enabled(). */
bool pti_exempt_pgd(pgd_t *pgdp);
void pti_make_exempt(struct mm_struct *mm);
bool __pti_exempt_task(struct task_struct *task);
void pti_exempt_barrier(void);
void pti_exempt_update_stibp(void);

/* For a task that may exec or exit meanwhile. Takes its task_lock(). */
static inline bool pti_exempt_task(struct task_struct *task)
{
	return pti_exempt_enabled() && __pti_exempt_task(task);
}

/* Whether @task has TIF_SPEC_IB only for the sake of STIBP; see exempt_predictor.c. */
static inline bool pti_exempt_stibp_only(struct task_struct *task)
{
	return pti_exempt_mm(task->mm) && !task_spec_ib_disable(task);
}

DECLARE_PER_CPU(bool, pti_predictor_clean);

/* The mm switch has just loaded @next. */
static __always_inline void pti_exempt_switch(struct mm_struct *next)
{
	if (!pti_exempt_enabled())
		return;

	if (pti_exempt_mm(next)) {
		pti_exempt_load();
		if (!this_cpu_read(pti_predictor_clean))
			pti_exempt_barrier();
	} else if (next != &init_mm) {
		this_cpu_write(pti_predictor_clean, false);
	}
}

#endif /* _ASM_X86_PTI_EXEMPT_MM_H */
