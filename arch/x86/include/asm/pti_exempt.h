/* SPDX-License-Identifier: GPL-2.0 */
/* An exempt mm runs its user code on the kernel's page tables; see mm/pti/exempt.c. */
#ifndef _ASM_X86_PTI_EXEMPT_H
#define _ASM_X86_PTI_EXEMPT_H

#include <linux/cpufeature.h>
#include <linux/mm_types.h>
#include <linux/sched.h>

#include <asm/prctl.h>
#include <asm/pti_cr3.h>

/* Whether pti_exempt=on is in force, which implies that PTI is on. */
static __always_inline bool pti_exempt_enabled(void)
{
	return IS_ENABLED(CONFIG_LEAN_PTI) && cpu_feature_enabled(X86_FEATURE_PTI_EXEMPT);
}

/* Whether PTI is paused or about to be, and whether mm switches act on that; see pause.c. */
extern bool pti_pause_begun, pti_pause_loads;

static inline bool pti_paused(void)
{
	return pti_exempt_enabled() && READ_ONCE(pti_pause_begun);
}

/* Call these only if pti_exempt_enabled(). */
int pti_may_expose(void);
bool pti_exempt_pgd(pgd_t *pgdp);
void pti_update_nx(struct mm_struct *mm);
void pti_make_exempt(struct mm_struct *mm, unsigned int flags);
bool __pti_exempt_task(struct task_struct *task);
void pti_exempt_update_inheritance(void);
void pti_exempt_barrier(void);
void pti_exempt_update_stibp(void);
void pti_no_verw_load(void);
bool pti_may_skip_verw(void);

#ifdef CONFIG_LEAN_PTI

/* Qualify the @len bytes at @buf, which say how VERW mitigates a CPU bug. Returns the length. */
ssize_t pti_note_no_verw(char *buf, ssize_t len);

/* @mm may be NULL. */
static __always_inline bool pti_exempt_mm(const struct mm_struct *mm)
{
	return pti_exempt_enabled() && mm && mm->context.pti_exempt;
}

static __always_inline bool pti_no_verw_mm(const struct mm_struct *mm)
{
	return mm->context.pti_exempt & ARCH_PTI_NO_VERW;
}

/* Whether user mode runs on the kernel CR3 of the loaded mm. Interrupts are off. */
static __always_inline bool pti_exempt_loaded(void)
{
	return pti_exempt_enabled() &&
	       !(raw_cpu_read(cpu_tlbstate.pti.user_cr3) & PTI_CR3_USER_PGD);
}

/*
 * Make it so, until the next pti_before_switch() or the end of a pause.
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
		if (pti_no_verw_mm(next))
			pti_no_verw_load();
		return;
	}

	if (next != &init_mm)
		this_cpu_write(pti_predictor_clean, false);
	if (unlikely(READ_ONCE(pti_pause_loads)))
		pti_exempt_load();
}

#else
static __always_inline bool pti_exempt_mm(const struct mm_struct *mm) { return false; }
static inline ssize_t pti_note_no_verw(char *buf, ssize_t len) { return len; }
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
