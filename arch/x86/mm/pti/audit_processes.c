// SPDX-License-Identifier: GPL-2.0
/*
 * The audit's look at the other processes.
 *
 * Invariant: no lock is held, and preemption is not off, for more than one process.
 * So this goes by PID and not by pgd_list, whose lock every fork and exit needs.
 */
#include <linux/cleanup.h>
#include <linux/mm.h>
#include <linux/oom.h>
#include <linux/pid_namespace.h>
#include <linux/sched/signal.h>

#include <asm/pti_exempt_mm.h>

#include "audit.h"

/* Each has its own LDT. The other entries do not change after boot. */
static bool same_kernel_half(struct mm_struct *a, struct mm_struct *b)
{
	pgd_t *ours = kernel_to_user_pgdp(a->pgd), *theirs = kernel_to_user_pgdp(b->pgd);
	unsigned int i;

	for (i = KERNEL_PGD_BOUNDARY; i < PTRS_PER_PGD; i++) {
		if (i != pgd_index(LDT_BASE_ADDR) && !pgd_same(ours[i], theirs[i]))
			return false;
	}
	return true;
}

/* Look at the first PID from @nr on, and return it, or 0 if there is none. */
static int survey_next(int nr, struct pti_survey *survey)
{
	struct task_struct *task;
	struct pid *pid;

	guard(rcu)();
	pid = find_ge_pid(nr, &init_pid_ns);
	task = pid_task(pid, PIDTYPE_TGID);
	if (task && !(task->flags & PF_KTHREAD)) {
		task = find_lock_task_mm(task);
		if (task) {
			__acquire(&task->alloc_lock);
			survey->nr_exempt += pti_exempt_mm(task->mm);
			survey->differ |= !same_kernel_half(current->mm, task->mm);
			task_unlock(task);
		}
	}
	return pid_nr(pid);
}

struct pti_survey pti_survey_processes(void)
{
	struct pti_survey survey = { };
	int nr = 0;

	while ((nr = survey_next(nr + 1, &survey)))
		cond_resched();
	return survey;
}
