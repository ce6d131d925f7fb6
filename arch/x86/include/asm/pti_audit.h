/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _ASM_X86_PTI_AUDIT_H
#define _ASM_X86_PTI_AUDIT_H

#include <asm/cpu_entry_area.h>
#include <asm/desc_defs.h>

/* What user mode has mapped at other addresses, for the audit to check its frames against */
DECLARE_PER_CPU_PAGE_ALIGNED(struct entry_stack_page, entry_stack_storage);
#ifdef CONFIG_X86_64
DECLARE_PER_CPU_PAGE_ALIGNED(struct exception_stacks, exception_stacks);
#endif

extern gate_desc idt_table[];
extern char __vsyscall_page;

#endif /* _ASM_X86_PTI_AUDIT_H */
