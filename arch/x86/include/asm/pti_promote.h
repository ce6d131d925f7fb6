/* SPDX-License-Identifier: GPL-2.0 */
/* Global user pages for some mms only; see mm/pti/promote.c. */
#ifndef _ASM_X86_PTI_PROMOTE_H
#define _ASM_X86_PTI_PROMOTE_H

#include <linux/cpufeature.h>
#include <linux/mm_types.h>

/* An mm goes through these in order, but a promotion can turn into a demotion. */
enum { PTI_LOCAL, PTI_PROMOTING, PTI_PROMOTED, PTI_DEMOTING };

/* Whether pti_user_global=auto is in force, which implies pti_user_global(). */
static __always_inline bool pti_promotes(void)
{
	return IS_ENABLED(CONFIG_LEAN_PTI) && cpu_feature_enabled(X86_FEATURE_PTI_PROMOTE);
}

/* Call these only if pti_promotes(), and with the mmap write lock. */
void __pti_promote_vma(struct vm_area_struct *vma);
void __pti_promote_heap(struct mm_struct *mm, unsigned long addr);
void __pti_before_move(struct vm_area_struct *vma, unsigned long addr, unsigned long end);
void pti_dup_promotion(struct mm_struct *oldmm, struct mm_struct *mm);

/* And these with interrupts off. They keep the accounts of mm/pti/credit.c. */
void pti_credit_switch(struct mm_struct *prev);
void pti_credit_full_flush(void);
void pti_credit_tick(void);

/* The first has the second called, on the way to user mode, if the current mm needs it. */
void pti_ask_for_review(void);
void __pti_review_promotion(void);

#ifdef CONFIG_LEAN_PTI
/* Whether a TLB can hold a Global page of @mm. Call it only if pti_user_global(). */
static __always_inline bool pti_mm_has_globals(const struct mm_struct *mm)
{
	if (pti_promotes())
		return READ_ONCE(mm->context.pti_promotion.state) != PTI_LOCAL;
	return mm != &init_mm;
}
#endif

#endif /* _ASM_X86_PTI_PROMOTE_H */
