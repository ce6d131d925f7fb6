/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _ASM_X86_PTI_ENTRY_H
#define _ASM_X86_PTI_ENTRY_H

#include <linux/types.h>

#ifdef CONFIG_LEAN_PTI
bool pti_entry_needs_pti(void);
void pti_entry_init(void);
void pti_entry_install(void);
const char *pti_entry_name(void);
#else
static inline bool pti_entry_needs_pti(void) { return false; }
static inline void pti_entry_init(void) { }
static inline void pti_entry_install(void) { }
#endif

#endif /* _ASM_X86_PTI_ENTRY_H */
