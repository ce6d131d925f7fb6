/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What follows each SWITCH_TO_USER_CR3, without its VERW; see mm/pti/exempt_verw.c.
 * entry_64.S includes this file, for its labels.
 *
 * Invariant: no other process skips VERW, even by a wrong guess. Each way in is a
 * branch, and the LFENCE waits until that and all before it are known to be right.
 */

.macro PTI_NO_VERW_START name:req
SYM_CODE_START_NOALIGN(\name)
	UNWIND_HINT_END_OF_STACK
	ANNOTATE_NOENDBR
	lfence
.endm

PTI_NO_VERW_START pti_no_verw_sysret
	popq	%rdi
	popq	%rsp
	swapgs
	sysretq
	int3
SYM_CODE_END(pti_no_verw_sysret)

PTI_NO_VERW_START pti_no_verw_iret
	popq	%rdi
	UNWIND_HINT_IRET_REGS
	swapgs
	/* Assert that the frame is user mode's. */
	testb	$3, CS-RIP(%rsp)
	jnz	.Lnative_iret
	ud2
SYM_CODE_END(pti_no_verw_iret)

#ifdef CONFIG_X86_ESPFIX64
PTI_NO_VERW_START pti_no_verw_espfix
	swapgs
	popq	%rdi
	movq	%rax, %rsp
	popq	%rax
	UNWIND_HINT_IRET_REGS
	jmp	native_irq_return_iret
SYM_CODE_END(pti_no_verw_espfix)
#endif

#ifdef CONFIG_IA32_EMULATION
PTI_NO_VERW_START pti_no_verw_sysretl
	xorl	%r8d, %r8d
	xorl	%r9d, %r9d
	xorl	%r10d, %r10d
	swapgs
	sysretl
	int3
SYM_CODE_END(pti_no_verw_sysretl)
#endif
