/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _ASM_X86_PTI_EXEMPT_H
#define _ASM_X86_PTI_EXEMPT_H

#include <asm/pti_cr3.h>

/* Whether pti_exempt=on is in force, which implies that PTI is on. */
static __always_inline bool pti_exempt_enabled(void)
{
	return IS_ENABLED(CONFIG_LEAN_PTI) && cpu_feature_enabled(X86_FEATURE_PTI_EXEMPT);
}

/* Whether user mode runs on the kernel CR3 of the loaded mm. Interrupts are off. */
static __always_inline bool pti_exempt_loaded(void)
{
	return pti_exempt_enabled() && !(raw_cpu_read(pti_user_cr3) & PTI_CR3_USER_PGD);
}

/*
 * Make it so, until the next pti_switch_user_cr3().
 *
 * Invariant: meanwhile a flush of the uPCID is pending, and no exit takes it. So
 * no range is queued for an exit that would not flush it.
 */
static __always_inline void pti_exempt_load(void)
{
	this_cpu_and(pti_user_cr3, ~(PTI_CR3_USER_PGD | CR3_NOFLUSH));
}

#endif /* _ASM_X86_PTI_EXEMPT_H */
