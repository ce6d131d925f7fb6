/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _ASM_X86_PTI_USER_GLOBAL_H
#define _ASM_X86_PTI_USER_GLOBAL_H

#include <linux/cpufeature.h>
#include <linux/jump_label.h>

#include <asm/pti_promote.h>

DECLARE_STATIC_KEY_FALSE(pti_user_global_key);

/* Whether user pages can be Global, so that a CR3 write does not flush them. */
static __always_inline bool pti_user_global(void)
{
	return IS_ENABLED(CONFIG_LEAN_PTI) && static_branch_unlikely(&pti_user_global_key);
}

/* Whether executable ones can too. The kernel's PGD then has no NX bit for them. */
static inline bool pti_user_code_global(void)
{
	return pti_user_global() && cpu_feature_enabled(X86_FEATURE_SMEP);
}

struct seq_file;

/* Call these three only if pti_user_global(), and the first with interrupts off. */
void pti_flush_user_globals(void);
void pti_leave_user_globals(void);
void pti_user_global_status(struct seq_file *m, struct task_struct *task);

void pti_enable_user_global(void);
void add_global_protection_map(bool code_too);

#endif /* _ASM_X86_PTI_USER_GLOBAL_H */
