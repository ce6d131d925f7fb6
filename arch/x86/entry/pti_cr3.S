/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The CR3 switches of CONFIG_LEAN_PTI. calling.h includes this file.
 *
 * Each macro runs with interrupts off and clobbers the arithmetic flags. With
 * PTI off it is one jump. With PTI on its first instruction replaces that
 * jump, so that with PCID there is no NOP to run either.
 *
 * arch/x86/mm/pti/user_cr3.c keeps the value for the next exit ready. Reaching
 * it takes the kernel's GSBASE and the kernel's CR3.
 */
#include <asm/pti_cr3.h>

#define THIS_CPU_user_cr3	PER_CPU_VAR(cpu_tlbstate + TLB_STATE_pti_user_cr3)

/* For use in ALTERNATIVE, whose strings the preprocessor does not expand. */
.macro PTI_SET_NOFLUSH reg:req
	btsq	$X86_CR3_PCID_NOFLUSH_BIT, \reg
.endm

.macro PTI_TEST_USER_PGD reg:req
	btq	$PTI_CR3_USER_PGD_BIT, \reg
.endm

.macro PTI_CLEAR_USER_BITS reg:req
	andq	$~PTI_CR3_USER_BITS, \reg
.endm

.macro PTI_READ_KERNEL_CR3 reg:req
	movq	%cr3, \reg
	PTI_CLEAR_USER_BITS \reg
.endm

.macro PTI_READ_USER_CR3 reg:req
	movq	THIS_CPU_user_cr3, \reg
.endm

/* The same two, which also leave CF set if the user page tables are in use. */
.macro PTI_CHECK_KERNEL_CR3 reg:req
	movq	%cr3, \reg
	btrq	$X86_CR3_PTI_PCID_USER_BIT, \reg
	btrq	$PTI_CR3_USER_PGD_BIT, \reg
.endm

.macro PTI_CHECK_USER_CR3 reg:req
	PTI_READ_USER_CR3 \reg
	PTI_TEST_USER_PGD \reg
.endm

/* Leaves CF clear if a flush was pending. */
.macro PTI_CLAIM_USER_FLUSH
	btsq	$X86_CR3_PCID_NOFLUSH_BIT, THIS_CPU_user_cr3
.endm

/* For arch/x86/mm/pti/credit.c. There is no PCID then, so it takes the place of the claim. */
.macro PTI_COUNT_EXIT
	incl	PER_CPU_VAR(cpu_tlbstate + TLB_STATE_pti_exits)
.endm

/*
 * Invariant: the kPCID needs no flush, because while its ASID is loaded every
 * flush reaches it at once.
 */
.macro PTI_LOAD_KERNEL_CR3 reg:req
	ALTERNATIVE "", "PTI_SET_NOFLUSH \reg", X86_FEATURE_PCID
	movq	\reg, %cr3
.endm

/*
 * Entry has to read CR3. A cached kernel value would have to be mapped in the
 * user page tables, where it would give away the address of the kernel's.
 */
.macro SWITCH_TO_KERNEL_CR3 scratch_reg:req unless
	PTI_BEGIN KERNEL_CR3, \scratch_reg, .Lend_\@, \unless, .Lend_\@
	PTI_LOAD_KERNEL_CR3 \scratch_reg
.Lend_\@:
.endm

/*
 * An exit has two steps. The first takes the user CR3 value into \reg, and
 * with it the duty to do any pending flush. It jumps to \pti_off if there is no
 * switch to make, and may jump to \no_pcid if there is no uPCID to flush.
 *
 * Invariant: PTI_COMMIT_USER_CR3 always follows, or the flush would be lost.
 */
.macro PTI_COMPUTE_USER_CR3 reg:req pti_off:req no_pcid:req unless instead no_verw has_stack
	PTI_BEGIN USER_CR3, \reg, \pti_off, \unless, \instead, \no_verw, \has_stack
	ALTERNATIVE_2 "jmp \no_pcid", "PTI_CLAIM_USER_FLUSH", X86_FEATURE_PCID, \
		      "PTI_COUNT_EXIT", X86_FEATURE_PTI_PROMOTE
.endm

/*
 * From here on only what the user page tables map is in reach.
 *
 * Invariant: every exit of an isolated process writes CR3, even with nothing to
 * flush. sync_core_before_usermode() counts on that too, unless some are exempt.
 */
.macro PTI_COMMIT_USER_CR3 reg:req
	movq	\reg, %cr3
.endm

/*
 * A paranoid entry can interrupt the entry and exit code, where CS does not
 * tell which page tables are loaded. Only CR3 does.
 */
.macro SAVE_AND_SWITCH_TO_KERNEL_CR3 scratch_reg:req save_reg:req
	ALTERNATIVE "jmp .Lend_\@", "movq %cr3, \save_reg", X86_FEATURE_PTI
	PTI_TEST_USER_PGD \save_reg
	jnc	.Lend_\@
	.ifnc \save_reg, \scratch_reg
	movq	\save_reg, \scratch_reg
	.endif
	PTI_CLEAR_USER_BITS \scratch_reg
	PTI_LOAD_KERNEL_CR3 \scratch_reg
.Lend_\@:
.endm

/*
 * Invariant: the interrupted code gets back the CR3 that it had. If that was
 * the kernel's it is still loaded, and a pending flush stays with the exit to
 * come. If it was the user's there may be no such exit, so flush here. No range
 * is queued then: an exit takes it before it loads the user's.
 */
.macro PARANOID_RESTORE_CR3 scratch_reg:req save_reg:req unless:req instead:req
	ALTERNATIVE_2 "jmp .Lend_\@", "PTI_TEST_USER_PGD \save_reg", X86_FEATURE_PTI, \
		      "jmp \instead", \unless
	jnc	.Lend_\@
	ALTERNATIVE "jmp .Lwrite_\@", "PTI_CLAIM_USER_FLUSH", X86_FEATURE_PCID
	jnc	.Lwrite_\@
	PTI_SET_NOFLUSH \save_reg
.Lwrite_\@:
	movq	\save_reg, %cr3
.Lend_\@:
.L\instead\()_done:
.endm
