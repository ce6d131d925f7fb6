/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _LINUX_PTI_VUNMAP_H
#define _LINUX_PTI_VUNMAP_H

#include <linux/pgtable.h>

#ifdef CONFIG_LEAN_PTI

#include <asm/pti_cr3.h>

void __pti_vunmapped_global(void);

/*
 * @old is a leaf entry, of any level, that has just been cleared in vmalloc or
 * module space. If it was Global, the flush to come has more to do.
 */
static inline void pti_vunmapped(pte_t old)
{
	if (pti_has_user_pcid() && unlikely(pte_global(old)))
		__pti_vunmapped_global();
}

#else
static inline void pti_vunmapped(pte_t old) { }
#endif

#endif /* _LINUX_PTI_VUNMAP_H */
