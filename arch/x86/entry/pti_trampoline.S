/* SPDX-License-Identifier: GPL-2.0 */
/* The template of each CPU's SYSCALL stub */
#include <linux/linkage.h>

#include <asm/pti_trampoline.h>

#include "calling.h"

/* Each copy is as far from its slot as the first is from the first slot. */
#define SLOT	(.Lstub + (PTI_ALIAS_DATA - PTI_SYSCALL_STUBS))(%rip)

.section .entry.text, "ax"

/*
 * Load the kernel CR3, and go on to entry_SYSCALL_64 with the registers and the
 * GSBASE that SYSCALL left.
 *
 * Only RSP can be made free, and only the stub's own address tells which CPU
 * this is. The slot holds nothing else, so a write to its known address gains
 * no more than user mode has anyway: the choice of RSP at entry_SYSCALL_64.
 * It is, though, a word of the user's choice at a known kernel address.
 */
SYM_CODE_START(pti_syscall_stub)
.Lstub:
	UNWIND_HINT_ENTRY
	ENDBR
	movq	%rsp, SLOT
	SWITCH_TO_KERNEL_CR3 scratch_reg=%rsp
	movq	SLOT, %rsp
PTI_STUB_END pti_syscall_stub
