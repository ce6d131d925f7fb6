/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _ASM_X86_PTI_EXEMPT_MM_H
#define _ASM_X86_PTI_EXEMPT_MM_H

#include <linux/mm_types.h>

#include <asm/pti_exempt.h>

#ifdef CONFIG_LEAN_PTI

static __always_inline bool pti_exempt_mm(const struct mm_struct *mm)
{
	return pti_exempt_enabled() && mm->context.pti_exempt;
}

void pti_exempt_init(void);

#else
static __always_inline bool pti_exempt_mm(const struct mm_struct *mm) { return false; }
static inline void pti_exempt_init(void) { }
#endif

/* Call these two only if pti_exempt_enabled(). */
bool pti_exempt_pgd(pgd_t *pgdp);
void pti_make_exempt(struct mm_struct *mm);

#endif /* _ASM_X86_PTI_EXEMPT_MM_H */
