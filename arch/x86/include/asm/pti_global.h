/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A Global kernel page keeps its TLB entry across the CR3 switch, and so is in reach
 * of user mode whatever the user page tables say.
 *
 * Invariant: a Global page is mapped alike in both sets of page tables.
 *
 * No level needs a flush of its own. flush_tlb_one_kernel() already expects that
 * an address may be cached by any uPCID and not be Global, and CR4.PGE stays set,
 * so that __flush_tlb_all() still reaches every PCID.
 */
#ifndef _ASM_X86_PTI_GLOBAL_H
#define _ASM_X86_PTI_GLOBAL_H

#include <linux/types.h>

/* How much of the kernel is Global. Each level includes those before it. */
enum pti_global_level {
	/* This can be asked for, and is never in force. */
	PTI_GLOBAL_AUTO,
	PTI_GLOBAL_NONE,
	/* The entry text, the CPU entry area and the espfix stacks */
	PTI_GLOBAL_ENTRY,
	/* All text and rodata, which the user page tables then map too */
	PTI_GLOBAL_TEXT,
	/* PTI is off. */
	PTI_GLOBAL_ALL,
};

/* Whether all text is to be Global, unless pti_global= says otherwise */
bool pti_kernel_image_global_ok(void);

#ifdef CONFIG_LEAN_PTI
/* Whether the pages that @level adds are to be Global */
bool pti_global_covers(enum pti_global_level level);
#else
static __always_inline bool pti_global_covers(enum pti_global_level level)
{
	return level < PTI_GLOBAL_TEXT || pti_kernel_image_global_ok();
}
#endif

#endif /* _ASM_X86_PTI_GLOBAL_H */
