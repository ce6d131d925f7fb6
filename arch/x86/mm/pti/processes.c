// SPDX-License-Identifier: GPL-2.0
/*
 * Look at the mm of each process, or at each mm.
 *
 * Invariant: no lock is held, and preemption is not off, for more than one process.
 * So the counts go by PID and not by pgd_list, whose lock every fork and exit needs.
 */
#include <linux/cleanup.h>
#include <linux/mm.h>
#include <linux/oom.h>
#include <linux/pid_namespace.h>
#include <linux/sched/mm.h>
#include <linux/sched/signal.h>

#include <asm/pti_exempt.h>

#include "processes.h"

/* Look at the first PID from @nr on, and return it, or 0 if there is none. */
static int count_next(int nr, bool (*test)(const struct mm_struct *mm), unsigned int *count)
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
			*count += test(task->mm);
			task_unlock(task);
		}
	}
	return pid_nr(pid);
}

unsigned int pti_count_processes(bool (*test)(const struct mm_struct *mm))
{
	unsigned int count = 0;
	int nr = 0;

	while ((nr = count_next(nr + 1, test, &count)))
		cond_resched();
	return count;
}

unsigned int pti_count_exempt_processes(void)
{
	return pti_exempt_enabled() ? pti_count_processes(pti_exempt_mm) : 0;
}

/*
 * Call @visit, under pgd_lock, for each mm that is newer than @prev, the oldest first.
 * Stop at one for which it returns true, and return that for mmput(), or NULL at the end.
 * The list of tasks would miss the mm of a fork or an exec in progress.
 *
 * One that has no exe_file yet may be in mm_init(), which frees it on failure whoever
 * holds it. So that is never the one to stop at.
 */
struct mm_struct *pti_next_mm(struct mm_struct *prev, bool (*visit)(struct mm_struct *mm))
{
	struct list_head *pos = prev ? &virt_to_ptdesc(prev->pgd)->pt_list : &pgd_list;
	struct mm_struct *mm, *found = NULL;

	spin_lock(&pgd_lock);
	while (!found && (pos = pos->prev) != &pgd_list) {
		mm = list_entry(pos, struct ptdesc, pt_list)->pt_mm;
		if (visit(mm) && rcu_access_pointer(mm->exe_file) && mmget_not_zero(mm))
			found = mm;
	}
	spin_unlock(&pgd_lock);
	return found;
}
