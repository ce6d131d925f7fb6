/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _ASM_X86_PTI_GLOBAL_H
#define _ASM_X86_PTI_GLOBAL_H

#include <linux/types.h>

/* How much of the kernel is Global. Each level includes those before it. */
enum pti_global_level {
	PTI_GLOBAL_NONE,
	/* The entry text, the CPU entry area and the espfix stacks */
	PTI_GLOBAL_ENTRY,
	/* All text and rodata, which the user page tables then map too */
	PTI_GLOBAL_TEXT,
	/* PTI is off. */
	PTI_GLOBAL_ALL,
};

#ifdef CONFIG_LEAN_PTI
void pti_global_setup(void);
void pti_global_refuse_text(const char *why);
void pti_global_init(bool text);
bool pti_global_is_chosen(void);
bool pti_global_covers(enum pti_global_level level);
const char *pti_global_name(void);
#else
static inline void pti_global_setup(void) { }
static inline void pti_global_init(bool text) { }
static inline bool pti_global_is_chosen(void) { return false; }
static inline bool pti_global_covers(enum pti_global_level level) { return true; }
#endif

#endif /* _ASM_X86_PTI_GLOBAL_H */
