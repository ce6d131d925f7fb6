/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _X86_MM_PTI_PROMOTE_H
#define _X86_MM_PTI_PROMOTE_H

#include <asm/pti_promote.h>

static inline struct pti_promotion *promotion_of(struct mm_struct *mm)
{
	return &mm->context.pti_promotion;
}

/* Whether the mm is promoted, or on its way there */
static inline bool keeps_globals(const struct pti_promotion *p)
{
	u8 state = READ_ONCE(p->state);

	return state == PTI_PROMOTING || state == PTI_PROMOTED;
}

/* Each needs the mmap write lock. A change is done once enough steps have followed it. */
void pti_begin_promotion(struct mm_struct *mm);
void pti_begin_demotion(struct mm_struct *mm);
void pti_rewrite_step(struct mm_struct *mm);

void pti_credit_fork(struct mm_struct *parent, struct mm_struct *child);

#endif /* _X86_MM_PTI_PROMOTE_H */
