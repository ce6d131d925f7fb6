/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _ASM_X86_PTI_TRAMPOLINE_H
#define _ASM_X86_PTI_TRAMPOLINE_H

#include <asm/pti_alias.h>

/*
 * CPU n has the n'th cell from here as its SYSCALL stub, and the n'th from
 * PTI_ALIAS_DATA as its slot. The text below is left to the other entries.
 */
#define PTI_SYSCALL_STUBS	(PTI_ALIAS_TEXT + 0x5000)

#ifdef __ASSEMBLER__

/* For the SWITCH_TO_KERNEL_CR3 that a SYSCALL stub makes needless */
#ifdef CONFIG_LEAN_PTI
#define UNLESS_TRAMPOLINE	unless=X86_FEATURE_PTI_TRAMPOLINE
#else
#define UNLESS_TRAMPOLINE
#endif

#else /* !__ASSEMBLER__: */

#include <linux/cpufeature.h>
#include <linux/smp.h>

#ifdef CONFIG_LEAN_PTI

static inline bool pti_trampoline(void)
{
	return boot_cpu_has(X86_FEATURE_PTI_TRAMPOLINE);
}

static inline unsigned long pti_syscall_stub_of(unsigned int cpu)
{
	return PTI_SYSCALL_STUBS + cpu * PTI_CELL_SIZE;
}

/* What this CPU's LSTAR is to hold, given what it holds without a trampoline */
static inline unsigned long pti_lstar(void (*direct)(void))
{
	return pti_trampoline() ? pti_syscall_stub_of(smp_processor_id()) : (unsigned long)direct;
}

extern const struct pti_template pti_syscall_stub_template;

void pti_entry_install(void);

#else
static inline bool pti_trampoline(void) { return false; }
static inline unsigned long pti_lstar(void (*direct)(void)) { return (unsigned long)direct; }
static inline void pti_entry_install(void) { }
#endif

#endif /* __ASSEMBLER__ */
#endif /* _ASM_X86_PTI_TRAMPOLINE_H */
