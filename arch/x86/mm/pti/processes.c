// SPDX-License-Identifier: GPL-2.0
/*
 * Look at the mm of each process.
 *
 * Invariant: no lock is held, and preemption is not off, for more than one process.
 * So this goes by PID and not by pgd_list, whose lock every fork and exit needs.
 */
#include <linux/cleanup.h>
#include <linux/mm.h>
#include <linux/oom.h>
#include <linux/pid_namespace.h>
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
