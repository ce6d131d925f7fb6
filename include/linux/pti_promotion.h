/* SPDX-License-Identifier: GPL-2.0 */
/* The hooks for x86 to give Global user pages to single mms */
#ifndef _LINUX_PTI_PROMOTION_H
#define _LINUX_PTI_PROMOTION_H

#include <linux/mm_types.h>

#ifdef CONFIG_LEAN_PTI

#include <asm/pti_promote.h>

/* vm_page_prot has been worked out from the VMA's flags. */
static inline void pti_promote_vma(struct vm_area_struct *vma)
{
	if (pti_promotes())
		__pti_promote_vma(vma);
}

/* brk() has mapped memory from @addr on. */
static inline void pti_promote_heap(struct mm_struct *mm, unsigned long addr)
{
	if (pti_promotes())
		__pti_promote_heap(mm, addr);
}

/* The entries from @addr to @end are about to move to another address. */
static inline void pti_before_move(struct vm_area_struct *vma, unsigned long addr,
				   unsigned long end)
{
	if (pti_promotes())
		__pti_before_move(vma, addr, end);
}

/* From the timer tick, with interrupts off. It may set TIF_NOTIFY_RESUME. */
static inline void pti_promotion_tick(void)
{
	if (pti_promotes())
		pti_credit_tick();
}

/* For that flag */
static inline void pti_review_promotion(void)
{
	if (pti_promotes())
		__pti_review_promotion();
}

#else
static inline void pti_promotion_tick(void) { }
static inline void pti_review_promotion(void) { }
static inline void pti_promote_vma(struct vm_area_struct *vma) { }
static inline void pti_promote_heap(struct mm_struct *mm, unsigned long addr) { }
static inline void pti_before_move(struct vm_area_struct *vma, unsigned long addr,
				   unsigned long end) { }
#endif

#endif /* _LINUX_PTI_PROMOTION_H */
