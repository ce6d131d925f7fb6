/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The way from the hooks in the entry code to the tails of pti_hidden.S. This runs
 * in the kernel image, on the kernel CR3. entry_64.S includes it, for its labels.
 */

	.pushsection .init.rodata, "a"
	.balign 8
SYM_DATA_START(pti_tail_jumps)
	.popsection

/*
 * The linker cannot make a jump from a relocatable kernel to a fixed address. So
 * this one leads to the template until pti_hidden_redirect() moves it to the copy.
 */
.macro PTI_JUMP_TO_COPY tail:req
.Ljump_\@:
	ANNOTATE_NOENDBR
	jmp	\tail
	.pushsection .init.rodata, "a"
	.quad	.Ljump_\@
	.popsection
.endm

/* Take the user CR3 value and the queued range, if any, and leave both to \tail. */
.macro PTI_EXIT_THROUGH tail:req cr3:req range:req
	PTI_READ_USER_CR3 \cr3
	ALTERNATIVE_2 "", "PTI_CLAIM_USER_FLUSH", X86_FEATURE_PCID, \
		      "PTI_COUNT_EXIT", X86_FEATURE_PTI_PROMOTE
	PTI_TAKE_RANGE \range
	PTI_JUMP_TO_COPY \tail
.endm

SYM_CODE_START_LOCAL(pti_exit_sysret)
	UNWIND_HINT_END_OF_STACK
	pushq	%rax
	PTI_EXIT_THROUGH pti_sysret_tail, %rdi, %rax
SYM_CODE_END(pti_exit_sysret)

/* The entry stack has the user's RDI and the frame. */
SYM_CODE_START_LOCAL(pti_exit_iret)
	UNWIND_HINT_END_OF_STACK
#ifdef CONFIG_X86_ESPFIX64
	testb	$4, 8+SS-RIP(%rsp)
	jnz	.Lpti_ldt_stack
#endif
	pushq	%rax
	PTI_EXIT_THROUGH pti_iret_tail, %rdi, %rax

#ifdef CONFIG_X86_ESPFIX64
	/* Have the espfix frame built first. That code expects the user's GSBASE. */
.Lpti_ldt_stack:
	popq	%rdi
	UNWIND_HINT_IRET_REGS
	swapgs
	jmp	native_irq_return_ldt
#endif
SYM_CODE_END(pti_exit_iret)

#ifdef CONFIG_X86_ESPFIX64
SYM_CODE_START_LOCAL(pti_exit_espfix)
	UNWIND_HINT_END_OF_STACK
	pushq	%rax
	PTI_EXIT_THROUGH pti_espfix_tail, %rdi, %rax
SYM_CODE_END(pti_exit_espfix)
#endif

#ifdef CONFIG_IA32_EMULATION
SYM_CODE_START(pti_exit_sysretl)
	UNWIND_HINT_END_OF_STACK
	ANNOTATE_NOENDBR
	PTI_EXIT_THROUGH pti_sysretl_tail, %r8, %r9
SYM_CODE_END(pti_exit_sysretl)
#endif

/*
 * In place of an IRET to kernel mode: go back to a tail on the user CR3, and to
 * anything else on the kernel's. A nested NMI can change the frame after the test,
 * but only to pti_repeat_nmi_stub, which takes either.
 */
.macro PTI_RESUME name:req tail:req
SYM_CODE_START_LOCAL(\name)
	UNWIND_HINT_IRET_REGS
	cmpq	$PTI_TAILS, (%rsp)
	jb	.Lelsewhere_\@
	cmpq	$PTI_TAILS_END, (%rsp)
	jae	.Lelsewhere_\@
	PTI_JUMP_TO_COPY \tail
.Lelsewhere_\@:
	iretq
SYM_CODE_END(\name)
.endm

PTI_RESUME pti_resume, pti_resume_tail
PTI_RESUME pti_nmi_resume, pti_nmi_resume_tail

/* The end of nested_nmi: have the outer NMI return to pti_repeat_nmi_stub, with DF set. */
SYM_CODE_START_LOCAL(pti_nest_nmi)
	pushq	$PTI_REPEAT_NMI_STUB
	orq	$X86_EFLAGS_DF, EFLAGS-RIP(%rsp)
	jmp	.Lnested_nmi_done
SYM_CODE_END(pti_nest_nmi)

	.pushsection .init.rodata, "a"
	.quad	0
SYM_DATA_END(pti_tail_jumps)
SYM_DATA(pti_repeat_nmi, .quad repeat_nmi)
	.popsection
