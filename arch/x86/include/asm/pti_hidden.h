/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _ASM_X86_PTI_HIDDEN_H
#define _ASM_X86_PTI_HIDDEN_H

#include <asm/irq_vectors.h>
#include <asm/pti_trampoline.h>

/* The alias text below the SYSCALL stubs. arch/x86/entry/pti_hidden.S has the code. */
#define PTI_VECTOR_STUBS	PTI_ALIAS_TEXT
#define PTI_SYSENTER_STUB	(PTI_VECTOR_STUBS + NR_VECTORS * PTI_CELL_SIZE)
#define PTI_COMPAT_SYSCALL_STUB	(PTI_SYSENTER_STUB + PTI_CELL_SIZE)
#define PTI_REPEAT_NMI_STUB	(PTI_COMPAT_SYSCALL_STUB + PTI_CELL_SIZE)
#define PTI_TAILS		(PTI_REPEAT_NMI_STUB + PTI_CELL_SIZE)
#define PTI_TAILS_END		PTI_SYSCALL_STUBS

/* Two places in the tails are known outside. */
#define PTI_USER_IRET		PTI_TAILS
#define PTI_SYSCALL32_IGNORE	(PTI_TAILS + 16)

#if defined(__ASSEMBLER__) && !defined(LINKER_SCRIPT)

#include <linux/stringify.h>

#include <asm/alternative.h>
#include <asm/cpufeatures.h>

/*
 * The hooks in the entry code. None adds an instruction to the direct entry.
 *
 * UNLESS_HIDDEN is for a SWITCH_TO_KERNEL_CR3 that a stub makes needless. The one
 * in native_irq_return_ldt stays, as it is all that fences the SWAPGS there.
 * OR_HIDDEN is for a SWITCH_TO_USER_CR3, and names the exit that stands in for it
 * and for all that follows it. A change to those instructions needs one there too.
 */
#ifdef CONFIG_LEAN_PTI
#define UNLESS_HIDDEN		unless=X86_FEATURE_PTI_HIDDEN
#define OR_HIDDEN(exit)		unless=X86_FEATURE_PTI_HIDDEN, instead=exit
#else
#define UNLESS_HIDDEN
#define OR_HIDDEN(exit)
#endif

.macro DIRECT_OR_HIDDEN direct:req hidden:req
#ifdef CONFIG_LEAN_PTI
	ALTERNATIVE "\direct", "\hidden", X86_FEATURE_PTI_HIDDEN
#else
	\direct
#endif
.endm

.macro PTI_LOAD_USER_IRET reg:req
	movq	$PTI_USER_IRET, \reg
.endm

#elif !defined(__ASSEMBLER__)

/* The address at which the CPU meets what is at @direct in the direct entry */
#define pti_hidden_or(alias, direct)	(pti_hidden() ? (alias) : (unsigned long)(direct))

#ifdef CONFIG_LEAN_PTI

/* Implies pti_trampoline(), and that PTI is on. */
static __always_inline bool pti_hidden(void)
{
	return cpu_feature_enabled(X86_FEATURE_PTI_HIDDEN);
}

static inline bool pti_in_sysenter_stub(unsigned long ip)
{
	return pti_hidden() &&
	       (ip - PTI_SYSENTER_STUB < PTI_CELL_SIZE || ip == pti_hop_of(PTI_SYSENTER_STUB));
}

extern const struct pti_template pti_vector_stub_template, pti_error_code_stub_template,
				 pti_sysenter_stub_template, pti_compat_syscall_stub_template,
				 pti_repeat_nmi_stub_template, pti_tails_template;

/* From pti_hidden_exit.S. The list ends with NULL. */
extern u8 * const pti_tail_jumps[];
extern const void * const pti_repeat_nmi;

/* Before and after pti_alias_publish() */
void pti_hidden_fill(void);
void pti_hidden_redirect(void);

#else
static __always_inline bool pti_hidden(void) { return false; }
static inline bool pti_in_sysenter_stub(unsigned long ip) { return false; }
#endif

#endif /* __ASSEMBLER__ */
#endif /* _ASM_X86_PTI_HIDDEN_H */
