/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The way from the stubs of pti_hidden.S to the kernel's own entry code. This runs in
 * the kernel image, on the kernel CR3. entry_64.S includes it, for its labels.
 *
 * Invariant: no kernel address is ever stored in a page that user mode has mapped. It
 * would not do to clear it later, for another CPU can read it meanwhile.
 */

/*
 * In place of the call of error_entry, whose return address would land on the entry
 * stack. From user mode, go straight to the task stack, as an NMI from there does.
 */
.macro PTI_HIDDEN_ERROR_ENTRY start:req back:req has_error_code:req
\start:
	testb	$3, CS-ORIG_RAX(%rsp)
	jz	.Lkernel_\@
.Luser_\@:
	UNWIND_HINT_IRET_REGS offset=8
	swapgs
	FENCE_SWAPGS_USER_ENTRY
	pushq	%rdx
	movq	%rsp, %rdx
	movq	PER_CPU_VAR(pcpu_hot + X86_top_of_stack), %rsp
	UNWIND_HINT_IRET_REGS base=%rdx offset=16
	.irp word, 6, 5, 4, 3, 2, 1
	pushq	\word*8(%rdx)
	.endr
	UNWIND_HINT_IRET_REGS offset=8
	PUSH_AND_CLEAR_REGS rdx=(%rdx)
	ENCODE_FRAME_POINTER
	IBRS_ENTER
	UNTRAIN_RET
	jmp	\back

.Lkernel_\@:
	UNWIND_HINT_IRET_REGS offset=8
	.if \has_error_code
	cmpl	$(PTI_USER_IRET & 0xffffffff), RIP-ORIG_RAX(%rsp)
	je	.Lmaybe_iret_\@
	.endif
.Lcall_\@:
	call	error_entry
	movq	%rax, %rsp
	ENCODE_FRAME_POINTER
	UNWIND_HINT_REGS
	jmp	\back

	.if \has_error_code
	/* B stepping K8s can report the address truncated. EFI's code can have its lower half. */
.Lmaybe_iret_\@:
	UNWIND_HINT_IRET_REGS offset=8
	cmpl	$0, RIP-ORIG_RAX+4(%rsp)
	je	.Lbad_iret_\@
	cmpl	$-1, RIP-ORIG_RAX+4(%rsp)
	jne	.Lcall_\@

	/*
	 * As fixup_bad_iret() does, pretend that user mode has faulted. Its frame is at the
	 * top of the entry stack, and the CPU has left one word between that and its own.
	 */
.Lbad_iret_\@:
	UNWIND_HINT_END_OF_STACK
	popq	5*8(%rsp)
	addq	$5*8, %rsp
	jmp	.Luser_\@
	.endif
.endm

/* GET_PERCPU_BASE would use RSP as an index, which it cannot be. Without SMP it gives no offset. */
.macro PTI_PERCPU_BASE_TO_RSP
#ifdef CONFIG_SMP
	LOAD_CPU_AND_NODE_SEG_LIMIT %rsp
	andq	$VDSO_CPUNODE_MASK, %rsp
	shlq	$3, %rsp
	movq	__per_cpu_offset(%rsp), %rsp
#else
	xorl	%esp, %esp
#endif
.endm

/*
 * From pti_ist_stub to \handler, with RSP and the frame as the CPU would have left them.
 *
 * On the user CR3 it has put the frame into the stack's landing. CR3 cannot tell that
 * by now, as another event may have come and gone in the stub.
 *
 * Invariant: a landing has a CS only from the CPU's push until it is cleared here.
 */
.macro PTI_IST_ENTRY name:req handler:req ist:req words=5
SYM_CODE_START_LOCAL(\name)
	UNWIND_HINT_ENTRY
	ENDBR
	PTI_PERCPU_BASE_TO_RSP
	/* The IST pointers follow sp2 and a reserved word. */
	movq	cpu_tss_rw + TSS_sp2 + (2 + \ist) * 8(%rsp), %rsp
	cmpq	$0, PTI_LANDING_OFFSET - 4*8(%rsp)
	jne	.Llanded_\@
	subq	$\words*8, %rsp
	jmp	\handler
.Llanded_\@:
	.rept \words
	pushq	PTI_LANDING_OFFSET - 8(%rsp)
	.endr
	movq	$0, PTI_LANDING_OFFSET + (\words - 4) * 8(%rsp)
	jmp	\handler
SYM_CODE_END(\name)
.endm

PTI_IST_ENTRY pti_double_fault_entry, asm_exc_double_fault, IST_INDEX_DF, words=6
PTI_IST_ENTRY pti_nmi_entry, asm_exc_nmi, IST_INDEX_NMI
PTI_IST_ENTRY pti_debug_entry, asm_exc_debug, IST_INDEX_DB
#ifdef CONFIG_X86_MCE
PTI_IST_ENTRY pti_machine_check_entry, asm_exc_machine_check, IST_INDEX_MCE
#else
	.set	pti_machine_check_entry, 0
#endif

	.pushsection .init.rodata, "a"
	.balign 8
SYM_DATA(pti_ist_entries, .quad pti_double_fault_entry, pti_nmi_entry, pti_debug_entry,
			  pti_machine_check_entry)
	.popsection
