/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _ASM_X86_PTI_HIDDEN_H
#define _ASM_X86_PTI_HIDDEN_H

#include <asm/irq_vectors.h>
#include <asm/page_types.h>
#include <asm/pti_trampoline.h>

/* The alias text below the SYSCALL stubs. arch/x86/entry/pti_hidden.S has the code. */
#define PTI_VECTOR_STUBS	PTI_ALIAS_TEXT
#define PTI_SYSENTER_STUB	(PTI_VECTOR_STUBS + NR_VECTORS * PTI_CELL_SIZE)
#define PTI_COMPAT_SYSCALL_STUB	(PTI_SYSENTER_STUB + PTI_CELL_SIZE)
#define PTI_TAILS		(PTI_COMPAT_SYSCALL_STUB + PTI_CELL_SIZE)
#define PTI_TAILS_END		PTI_SYSCALL_STUBS

/* Two places in the tails are known outside. Only pti_resume_tail comes before them. */
#define PTI_USER_IRET		(PTI_TAILS + 48)
#define PTI_SYSCALL32_IGNORE	(PTI_USER_IRET + 16)

/*
 * At the top page of an IST stack, the user page tables map a "landing" in its place.
 * The kernel has that this far above, where the debug store's buffers would be.
 */
#define PTI_LANDING_OFFSET	(6 * EXCEPTION_STKSZ + 8 * PAGE_SIZE)

/* All that is ever on the entry stack: words at its top, and a frame to resume at its bottom */
#define PTI_ENTRY_STACK_WORDS	13
#define PTI_RESUME_WORDS	6

#if defined(__ASSEMBLER__) && !defined(LINKER_SCRIPT)

#include <linux/stringify.h>

#include <asm/alternative.h>
#include <asm/cpufeatures.h>

/*
 * The hooks in the entry code. None of these adds an instruction to the direct entry.
 *
 * UNLESS_HIDDEN is for a SWITCH_TO_KERNEL_CR3 that a stub makes needless. The one
 * in native_irq_return_ldt stays, as it is all that fences the SWAPGS there.
 * OR_HIDDEN is for a SWITCH_TO_USER_CR3, and names the exit that stands in for it
 * and for all that follows it. A change to those instructions needs one there too.
 * For a PARANOID_RESTORE_CR3 it names code that comes back.
 */
#ifdef CONFIG_LEAN_PTI
#define UNLESS_HIDDEN		unless=X86_FEATURE_PTI_HIDDEN
#define OR_HIDDEN(exit)		unless=X86_FEATURE_PTI_HIDDEN, instead=exit
#else
#define UNLESS_HIDDEN
#define OR_HIDDEN(exit)
#endif

/* For the call of error_entry. pti_hidden_entry.S has the other half. */
.macro ALTERNATIVE_OR_HIDDEN old:req new:req feature:req hidden:req
#ifdef CONFIG_LEAN_PTI
	ALTERNATIVE_2 "\old", "\new", \feature, "jmp \hidden", X86_FEATURE_PTI_HIDDEN
#else
	ALTERNATIVE "\old", "\new", \feature
#endif
.endm

#ifndef CONFIG_LEAN_PTI
.macro PTI_HIDDEN_ERROR_ENTRY start:req back:req has_error_code:req
.endm
#endif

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
				 pti_ist_stub_template, pti_sysenter_stub_template,
				 pti_compat_syscall_stub_template, pti_tails_template;

/* From pti_hidden_entry.S, by IST_INDEX_*, and NULL where the kernel has no such handler */
extern const void * const pti_ist_entries[IST_INDEX_VC];

/* From pti_hidden_exit.S. The list ends with NULL. */
extern u8 * const pti_tail_jumps[];

/* The IDT that the CPU uses */
extern struct gate_struct *pti_hidden_idt;

/* Before and after pti_alias_publish() */
void pti_hidden_fill(void);
void pti_hidden_redirect(void);

void pti_hidden_map_entry_area(void);

#else
static __always_inline bool pti_hidden(void) { return false; }
static inline bool pti_in_sysenter_stub(unsigned long ip) { return false; }
#endif

pte_t *pti_user_pagetable_walk_pte(unsigned long address, bool late_text);

#endif /* __ASSEMBLER__ */
#endif /* _ASM_X86_PTI_HIDDEN_H */
