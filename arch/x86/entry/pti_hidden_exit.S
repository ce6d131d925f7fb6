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
 * The linker cannot make a jump from a relocatable kernel to a fixed address. So the
 * one that follows leads to the template until pti_hidden_redirect() moves it to the copy.
 */
.macro PTI_TO_COPY
.Ljump_\@:
	ANNOTATE_NOENDBR
	.pushsection .init.rodata, "a"
	.quad	.Ljump_\@
	.popsection
.endm

/*
 * Take the user CR3 value and the queued range, if any, and leave both to \tail.
 * As in PTI_EXIT, the branch comes before the CR3 write.
 */
.macro PTI_EXIT_THROUGH tail:req cr3:req range:req saved=1
	PTI_READ_USER_CR3 \cr3
	PTI_TO_COPY
	ALTERNATIVE_2 "jmp \tail", "PTI_CLAIM_USER_FLUSH", X86_FEATURE_PCID, \
		      "PTI_COUNT_EXIT", X86_FEATURE_PTI_PROMOTE
	cmpq	$0, THIS_CPU_user_range
	PTI_TO_COPY
	je	\tail
	.if \saved
	pushq	\range
	.endif
	PTI_TAKE_RANGE \range
	PTI_TO_COPY
	jmp	\tail\()_range
.endm

SYM_CODE_START_LOCAL(pti_exit_sysret)
	UNWIND_HINT_END_OF_STACK
	PTI_EXIT_THROUGH pti_sysret_tail, %rdi, %rax
SYM_CODE_END(pti_exit_sysret)

/* The entry stack has the user's RDI and the frame. */
SYM_CODE_START_LOCAL(pti_exit_iret)
	UNWIND_HINT_END_OF_STACK
#ifdef CONFIG_X86_ESPFIX64
	testb	$4, 8+SS-RIP(%rsp)
	jnz	.Lpti_ldt_stack
#endif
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
	PTI_EXIT_THROUGH pti_espfix_tail, %rdi, %rax
SYM_CODE_END(pti_exit_espfix)
#endif

#ifdef CONFIG_IA32_EMULATION
SYM_CODE_START(pti_exit_sysretl)
	UNWIND_HINT_END_OF_STACK
	ANNOTATE_NOENDBR
	PTI_EXIT_THROUGH pti_sysretl_tail, %r8, %r9, saved=0
SYM_CODE_END(pti_exit_sysretl)
#endif

/*
 * At the end of a paranoid entry, with RSP at its pt_regs. The IRET to come is on the kernel
 * CR3 and from a stack that user mode lacks, so it cannot lead to a tail. Have it lead to
 * pti_resume instead, and keep the tail's frame and RAX at the bottom of the entry stack.
 *
 * Invariant: one such frame is enough. No tail runs until it is used, but the one that
 * uses it, and that starts over.
 *
 * An NMI returns by the frame at \rip, which a nested one can change. The outer one then
 * repeats and comes here again, so CMPXCHG leaves that change alone.
 */
.macro PTI_PARANOID_EXIT name:req rip:req
SYM_CODE_START_LOCAL(\name)
	UNWIND_HINT_REGS
	movq	RIP(%rsp), %rax
	leaq	-PTI_TAILS(%rax), %rdx
	cmpq	$PTI_TAILS_END - PTI_TAILS, %rdx
	jae	.L\name\()_done
	cmpq	$PTI_USER_IRET - PTI_TAILS, %rdx
	jb	.Lkept_\@

	movq	PER_CPU_VAR(cpu_tss_rw + TSS_sp0), %rdi
	movq	RAX(%rsp), %rdx
	movq	%rdx, -PAGE_SIZE(%rdi)
	.irp word, RIP, CS, EFLAGS, RSP, SS
	movq	\word(%rsp), %rdx
	movq	%rdx, -PAGE_SIZE + 8 - RIP + \word(%rdi)
	.endr
.Lkept_\@:
	leaq	pti_resume(%rip), %rdx
	cmpxchgq %rdx, \rip(%rsp)
	jmp	.L\name\()_done
SYM_CODE_END(\name)
.endm

PTI_PARANOID_EXIT pti_exit_paranoid, rip=RIP
PTI_PARANOID_EXIT pti_exit_nmi, rip=FRAME_SIZE

/* GSBASE and RSP are the tail's. */
SYM_CODE_START_LOCAL(pti_resume)
	UNWIND_HINT_END_OF_STACK
	ANNOTATE_NOENDBR
	PTI_PERCPU_BASE_TO_RSP
	movq	cpu_tss_rw + TSS_sp0(%rsp), %rsp
	subq	$PAGE_SIZE - 8, %rsp
	PTI_TO_COPY
	jmp	pti_resume_tail
SYM_CODE_END(pti_resume)

	.pushsection .init.rodata, "a"
	.quad	0
SYM_DATA_END(pti_tail_jumps)
	.popsection
