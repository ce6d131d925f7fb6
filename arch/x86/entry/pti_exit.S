/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The switch to the user CR3, with the flush of a queued range. calling.h
 * includes this file after pti_cr3.S. arch/x86/mm/pti/range.c queues the range.
 */
#include <asm/pti_range.h>

#define THIS_CPU_user_range	PER_CPU_VAR(cpu_tlbstate + TLB_STATE_pti_user_range)

/* For a SWITCH_TO_USER_CR3. A change to what follows that needs one in pti_no_verw.S too. */
#define OR_NO_VERW(rest)	no_verw=rest

.macro PTI_TAKE_RANGE range:req
	movq	THIS_CPU_user_range, \range
	movq	$0, THIS_CPU_user_range
.endm

/*
 * INVLPG each page of \range. This runs on the user CR3, so it touches no memory.
 *
 * Invariant: nothing after the loop runs before its last INVLPG. Without the
 * LFENCE, a mispredicted end of the loop would let user code speculate through
 * a stale entry, into a page that has another owner by now.
 */
.macro PTI_FLUSH_RANGE range:req step:req
	/* BTS takes the bit number modulo 64, which is just PTI_RANGE_STRIDE. */
	xorq	\step, \step
	btsq	\range, \step
	subq	$PTI_RANGE_ONE_PAGE, \step
.Lnext_page_\@:
	invlpg	(\range)
	/* One stride on, and one page less to go. */
	addq	\step, \range
	testq	$PTI_RANGE_PAGES, \range
	jnz	.Lnext_page_\@
	lfence
.endm

/*
 * Invariant: no exit that writes CR3 reaches user mode with a range still queued.
 * Without PCID none ever is, so the test can be skipped.
 *
 * The branch comes before the CR3 write, which serializes. So the path without
 * the loop is never taken by a wrong guess, and needs no fence.
 */
.macro PTI_EXIT cr3:req range:req has_stack:req unless instead no_verw
	PTI_COMPUTE_USER_CR3 \cr3, .Lend_\@, .Lno_range_\@, \unless, \instead, \no_verw, \has_stack
	cmpq	$0, THIS_CPU_user_range
	je	.Lno_range_\@

	.if \has_stack
	pushq	\range
	.endif
	PTI_TAKE_RANGE \range
	PTI_COMMIT_USER_CR3 \cr3
	PTI_FLUSH_RANGE \range, \cr3
	.if \has_stack
	popq	\range
	.endif
	jmp	.Lend_\@

.Lno_range_\@:
	PTI_COMMIT_USER_CR3 \cr3
.Lend_\@:
.endm

.macro SWITCH_TO_USER_CR3_NOSTACK scratch_reg:req scratch_reg2:req unless instead no_verw
	PTI_EXIT \scratch_reg, \scratch_reg2, 0, \unless, \instead, \no_verw
.endm

/* The stack must be one that the user page tables map. */
.macro SWITCH_TO_USER_CR3_STACK scratch_reg:req unless instead no_verw
	PTI_EXIT \scratch_reg, %rax, 1, \unless, \instead, \no_verw
.endm
