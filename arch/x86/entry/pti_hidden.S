/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The templates of the hidden entry. With the SYSCALL stubs, their copies are
 * all the kernel code that ever runs on the user CR3.
 *
 * A stub loads the kernel CR3 and goes on to where the direct entry starts, with
 * the registers, stack and GSBASE that the CPU left. A tail is the end of an exit,
 * from its CR3 write on. pti_hidden_exit.S leads to the tails.
 *
 * An NMI, #DB or #MC can interrupt either. Its own stub does not save the CR3 that
 * it finds, because the interrupted address tells which to go back to:
 *
 *   Invariant: a tail is right if at any point the user CR3 is loaded under it.
 *   All other kernel code, the stubs too, is right if the kernel CR3 is.
 *
 *   Invariant: while the user CR3 is loaded, RIP and RSP tell nothing of where the
 *   kernel is. Nor does RAX in a tail. Those are what such an event leaves behind.
 */
#include <linux/linkage.h>

#include <asm/errno.h>
#include <asm/nospec-branch.h>
#include <asm/pti_hidden.h>
#include <asm/segment.h>

#include "calling.h"

.section .entry.text, "ax"

/* CS does not tell which CR3 is loaded, for an IRET to user mode can fault. */
.macro LEAVE_USER_CR3
	pushq	%rax
	SAVE_AND_SWITCH_TO_KERNEL_CR3 scratch_reg=%rax save_reg=%rax
	popq	%rax
.endm

/* KVM may call these too, for an interrupt that ended a guest's run. */
.macro VECTOR_STUB name:req frame:req
SYM_CODE_START(\name)
	UNWIND_HINT_IRET_ENTRY offset=\frame
	ENDBR
	LEAVE_USER_CR3
PTI_STUB_END \name
.endm

VECTOR_STUB pti_vector_stub, frame=0
VECTOR_STUB pti_error_code_stub, frame=8

/*
 * The CR3 write changes the page under an IST stack, so nothing can be kept there.
 * RSP is known without that, and pti_hidden_entry.S works it out again.
 */
SYM_CODE_START(pti_ist_stub)
	UNWIND_HINT_ENTRY
	ENDBR
	SAVE_AND_SWITCH_TO_KERNEL_CR3 scratch_reg=%rsp save_reg=%rsp
PTI_STUB_END pti_ist_stub

/* KVM reads this address once for all CPUs, so the stub is not one for each. */
SYM_CODE_START(pti_sysenter_stub)
	UNWIND_HINT_ENTRY
	ENDBR
	LEAVE_USER_CR3
PTI_STUB_END pti_sysenter_stub

/* There is no stack, but entry_SYSCALL_compat overwrites R8 anyway. */
SYM_CODE_START(pti_compat_syscall_stub)
	UNWIND_HINT_ENTRY
	ENDBR
	SWITCH_TO_KERNEL_CR3 scratch_reg=%r8
PTI_STUB_END pti_compat_syscall_stub

.macro SET_USER_PCID reg:req
	orq	$PTI_CR3_USER_PCID, \reg
.endm

/*
 * The tails are one template. The labels that it refers to are local, so need no relocation.
 *
 * The first goes back to another that was interrupted, whose frame and RAX pti_resume
 * has pointed RSP at. It changes no memory, so it can start over at any point.
 *
 * Invariant: the write flushes. The tail may have taken a flush that it has not
 * done yet, and with the user's GSBASE there is no way to tell.
 */
SYM_CODE_START(pti_resume_tail)
.Ltails:
	UNWIND_HINT_IRET_REGS
	ANNOTATE_NOENDBR
	movq	%cr3, %rax
	orq	$PTI_CR3_USER_PGD, %rax
	ALTERNATIVE "", "SET_USER_PCID %rax", X86_FEATURE_PCID
	movq	%rax, %cr3
	movq	-8(%rsp), %rax
	iretq
SYM_CODE_END(pti_resume_tail)

	.org	.Ltails + (PTI_USER_IRET - PTI_TAILS), 0xcc
SYM_CODE_START_NOALIGN(pti_user_iret)
	UNWIND_HINT_END_OF_STACK
	ANNOTATE_NOENDBR
.Luser_iret:
	/* PTI_HIDDEN_ERROR_ENTRY and exc_double_fault() know that this may fault. */
	iretq
SYM_CODE_END(pti_user_iret)

/* In place of entry_SYSCALL32_ignore, which never leaves the user CR3 */
	.org	.Ltails + (PTI_SYSCALL32_IGNORE - PTI_TAILS), 0xcc
SYM_CODE_START_NOALIGN(pti_syscall32_ignore)
	UNWIND_HINT_END_OF_STACK
	ENDBR
	movl	$-ENOSYS, %eax
	CLEAR_CPU_BUFFERS
	sysretl
SYM_CODE_END(pti_syscall32_ignore)

/* The CPU gets to it through an MSR, at an address that objtool does not see. */
	.pushsection .discard.ibt_endbr_noseal
	.quad	pti_syscall32_ignore
	.popsection

/*
 * Start a tail that goes to user mode, with what PTI_EXIT_THROUGH has loaded. It has a
 * second way in, NAME_range, for when a range is queued.
 */
.macro USER_TAIL name:req cr3:req range:req saved=1
SYM_CODE_START(\name\()_range)
	UNWIND_HINT_END_OF_STACK
	PTI_COMMIT_USER_CR3 \cr3
	PTI_FLUSH_RANGE \range, \cr3
	.if \saved
	popq	\range
	.endif
	jmp	.Lend_\@
SYM_CODE_END(\name\()_range)

SYM_CODE_START_NOALIGN(\name)
	UNWIND_HINT_END_OF_STACK
	PTI_COMMIT_USER_CR3 \cr3
.Lend_\@:
.endm

USER_TAIL pti_sysret_tail, %rdi, %rax
	popq	%rdi
	popq	%rsp
	swapgs
	CLEAR_CPU_BUFFERS
	sysretq
	int3
SYM_CODE_END(pti_sysret_tail)

USER_TAIL pti_iret_tail, %rdi, %rax
	popq	%rdi
	swapgs
	CLEAR_CPU_BUFFERS
	/* Assert that the frame is user mode's. */
	testb	$3, CS-RIP(%rsp)
	jnz	.Luser_iret
	ud2
SYM_CODE_END(pti_iret_tail)

/* native_irq_return_ldt has built the frame, and left its read-only address in RAX. */
USER_TAIL pti_espfix_tail, %rdi, %rax
	popq	%rdi
	swapgs
	movq	%rax, %rsp
	popq	%rax
	CLEAR_CPU_BUFFERS
	jmp	.Luser_iret
SYM_CODE_END(pti_espfix_tail)

USER_TAIL pti_sysretl_tail, %r8, %r9, saved=0
	xorl	%r8d, %r8d
	xorl	%r9d, %r9d
	xorl	%r10d, %r10d
	swapgs
	CLEAR_CPU_BUFFERS
	sysretl
	int3
SYM_CODE_END(pti_sysretl_tail)

/* This local symbol is the one that CLEAR_CPU_BUFFERS finds here. */
	.balign	16, 0xcc
SYM_CODE_START_LOCAL_NOALIGN(x86_verw_sel)
	UNWIND_HINT_UNDEFINED
	ANNOTATE_NOENDBR
	.word	__KERNEL_DS
	ud2
SYM_CODE_END(x86_verw_sel)

PTI_TEMPLATE pti_tails_template, .Ltails
