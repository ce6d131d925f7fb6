/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The first step of each CR3 switch, which decides whether there is to be one.
 * calling.h includes this file before pti_cr3.S.
 *
 * With pti_exempt=on that depends on the process. The check for it is out of line,
 * in the next subsection, so that without the parameter there is not even a NOP.
 */
#include <asm/nops.h>
#include <asm/pti_cr3.h>

	.set	.Lpti_subsection, 0

.macro PTI_FIRST_STEP which:req reg:req pti_off:req check:req
	ALTERNATIVE_2 "jmp \pti_off", "PTI_READ_\which \reg", X86_FEATURE_PTI, \
		      "jmp \check", X86_FEATURE_PTI_EXEMPT
.endm

/*
 * A static branch, which mm/pti/pause.c turns on only while no process is isolated.
 * It is patched through INT3, so it needs a stack, and the kernel's GSBASE and CR3.
 */
.macro PTI_JUMP_IF_PAUSED target:req
#ifdef CONFIG_JUMP_LABEL
.Lsite_\@:
	.byte	BYTES_NOP5
	.pushsection __jump_table, "aw"
	.balign	8
	.long	.Lsite_\@ - ., \target - .
	.quad	pti_unfenced_key - .
	.popsection
#endif
.endm

/*
 * Read the value of \which, KERNEL_CR3 or USER_CR3, into \reg, or jump to \pti_off.
 * A caller for which other code can do the switch names the CPU feature for that,
 * and where to jump instead. An exit names in \no_verw its rest without VERW.
 *
 * Invariant: with PTI on, a switch ends speculation even if it is skipped. The CPU
 * may guess "exempt" for any process, and without the LFENCE it would go on:
 *
 *   exit    to user code, on the kernel's page tables
 *   entry   past a SWAPGS that was itself a wrong guess, to the user's GSBASE
 *
 * So X86_FEATURE_FENCE_SWAPGS_USER stays off, and isolated processes pay no fence.
 *
 * SYSCALL, which alone has RSP to spare, needs none: its SWAPGS is unconditional, and
 * a wrong guess there runs on the user page tables, which have nothing to hide.
 * Nor does an exit while PTI is paused. One that \has_stack makes use of that.
 */
.macro PTI_BEGIN which:req reg:req pti_off:req unless instead no_verw has_stack=0
	.ifb \unless
	PTI_FIRST_STEP \which, \reg, \pti_off, .Lcheck_\@
	.else
	ALTERNATIVE "PTI_FIRST_STEP \which, \reg, \pti_off, .Lcheck_\@", "jmp \instead", \unless
	.endif
.Lisolated_\@:

	.subsection .Lpti_subsection + 1
.Lcheck_\@:
	PTI_CHECK_\which \reg
	jc	.Lisolated_\@
	.ifnb \no_verw
	btq	$PTI_CR3_NO_VERW_BIT, \reg
	jc	\no_verw
	.endif
	.if \has_stack
	PTI_JUMP_IF_PAUSED \pti_off
	.endif
	.ifnc \reg, %rsp
	lfence
	.endif
	jmp	\pti_off
	.subsection .Lpti_subsection
.endm

/* Put the checks of the switches so far here, where nothing may fall through. */
.macro PTI_PLACE_CHECKS name
	.ifnb \name
SYM_CODE_START_LOCAL_NOALIGN(\name)
	.endif
	.set	.Lpti_subsection, .Lpti_subsection + 2
	.subsection .Lpti_subsection
	.ifnb \name
SYM_CODE_END(\name)
	.endif
.endm
