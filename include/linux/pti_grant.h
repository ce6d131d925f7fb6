/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Hooks for a process that is exempt from page table isolation. Whoever controls
 * one can read all memory. See Documentation/arch/x86/lean-pti/exempt.rst.
 */
#ifndef _LINUX_PTI_GRANT_H
#define _LINUX_PTI_GRANT_H

#include <linux/errno.h>
#include <linux/sched.h>

struct linux_binprm;
struct seq_file;

#ifdef CONFIG_LEAN_PTI

#include <asm/pti_exempt.h>

void __pti_exempt_fork(struct task_struct *child);
int __pti_exempt_exec(struct linux_binprm *bprm);
bool __pti_exempt_bars(struct task_struct *tracer);
bool __pti_exempt_denies(unsigned int mode);
bool __pti_exempt_ends_perf(void);

long pti_exempt_prctl(unsigned long flags);
void pti_exempt_status(struct seq_file *m, struct task_struct *task);

/* @child has its signal_struct, and has not run. */
static inline void pti_exempt_fork(struct task_struct *child)
{
	if (pti_exempt_enabled())
		__pti_exempt_fork(child);
}

/* Exempt the new program if that is due, or fail. Call just before the point of no return. */
static inline int pti_exempt_exec(struct linux_binprm *bprm)
{
	return pti_exempt_enabled() ? __pti_exempt_exec(bprm) : 0;
}

/* Whether @tracer must not take control of @mm, which may be NULL. */
static inline bool pti_exempt_bars(struct task_struct *tracer, struct mm_struct *mm)
{
	return pti_exempt_mm(mm) && __pti_exempt_bars(tracer);
}

/* Whether the caller, which traces @child, has lost the right to control it. */
static inline bool pti_exempt_bars_request(struct task_struct *child)
{
	return pti_exempt_task(child) && __pti_exempt_bars(current);
}

/* The caller is about to give up its mm, but still has its files. It holds its task_lock(). */
static inline void pti_exempt_exit(void)
{
	if (pti_exempt_mm(current->mm))
		current->thread.pti_was_exempt = true;
}

/* Whether the caller must not have the PTRACE_MODE_* access @mode to @task, which it has locked. */
static inline bool pti_exempt_denies(struct task_struct *task, unsigned int mode)
{
	return (pti_exempt_mm(task->mm) || task->thread.pti_was_exempt) &&
	       __pti_exempt_denies(mode);
}

/* Whether @mm counts as not dumpable, whatever its flags say. */
static inline bool pti_exempt_undumpable(struct mm_struct *mm)
{
	return pti_exempt_mm(mm);
}

/* Whether the exec that is ending must detach the caller's perf events. */
static inline bool pti_exempt_ends_perf(void)
{
	return pti_exempt_mm(current->mm) && __pti_exempt_ends_perf();
}

#else
static inline long pti_exempt_prctl(unsigned long flags) { return -EINVAL; }
static inline void pti_exempt_status(struct seq_file *m, struct task_struct *task) { }
static inline void pti_exempt_fork(struct task_struct *child) { }
static inline int pti_exempt_exec(struct linux_binprm *bprm) { return 0; }
static inline bool pti_exempt_bars_request(struct task_struct *child) { return false; }
static inline void pti_exempt_exit(void) { }
static inline bool pti_exempt_denies(struct task_struct *task, unsigned int mode) { return false; }
static inline bool pti_exempt_ends_perf(void) { return false; }
static inline bool pti_exempt_undumpable(struct mm_struct *mm) { return false; }

static inline bool pti_exempt_bars(struct task_struct *tracer, struct mm_struct *mm)
{
	return false;
}
#endif

#endif /* _LINUX_PTI_GRANT_H */
