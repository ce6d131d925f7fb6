/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _ASM_X86_PTI_EXTRA_CR3_H
#define _ASM_X86_PTI_EXTRA_CR3_H

#ifdef __ASSEMBLER__

#include <asm/alternative.h>
#include <asm/cpufeatures.h>

/* One call replaces the other, so that pti_extra_cr3=0 costs not even a NOP. */
.macro CALL_DO_SYSCALL_64
#ifdef CONFIG_LEAN_PTI
	ALTERNATIVE "call do_syscall_64", "call do_syscall_64_extra_cr3", X86_FEATURE_PTI_EXTRA_CR3
#else
	call	do_syscall_64
#endif
.endm

#else /* !__ASSEMBLER__: */

#include <linux/types.h>

struct pt_regs;

bool do_syscall_64_extra_cr3(struct pt_regs *regs, int nr);

#endif /* __ASSEMBLER__ */
#endif /* _ASM_X86_PTI_EXTRA_CR3_H */
