/* SPDX-License-Identifier: GPL-2.0 */
/* What arch/x86/mm/pti.c asks as it fills the two sets of page tables */
#ifndef _ASM_X86_PTI_TABLES_H
#define _ASM_X86_PTI_TABLES_H

#include <asm/pti_exempt.h>
#include <asm/pti_global.h>
#include <asm/pti_hidden.h>
#include <asm/pti_trampoline.h>
#include <asm/pti_user_global.h>

/* Whether the entry for user addresses at @pgdp, in the kernel's PGD, must do without NX */
static inline bool pti_pgd_omits_nx(pgd_t *pgdp)
{
	/* User code does run on the kernel's page tables. */
	if (pti_paused() || (pti_exempt_enabled() && pti_exempt_pgd(pgdp)))
		return true;

	/* A Global entry would carry the bit over to user mode; see user_global.c. */
	return pti_user_code_global();
}

#endif /* _ASM_X86_PTI_TABLES_H */
