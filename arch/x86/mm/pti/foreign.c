// SPDX-License-Identifier: GPL-2.0
/* Get ready for a module from outside the kernel's tree. */
#define pr_fmt(fmt) "x86/pti: " fmt

#include <linux/init.h>
#include <linux/mm.h>
#include <linux/module.h>
#include <linux/oom.h>
#include <linux/printk.h>
#include <linux/sched/mm.h>

#include <asm/pti_user_global.h>

#include "foreign.h"
#include "processes.h"
#include "promote.h"

static bool is_marked(struct mm_struct *mm)
{
	return pti_mm_has_globals(mm);
}

/* Faults that overlap could put a step off for ever, so this one waits for them. */
static void force_step(struct mm_struct *mm)
{
	struct vm_area_struct *vma;

	if (keeps_globals(promotion_of(mm)))
		pti_begin_demotion(mm);
	vma = find_vma(mm, promotion_of(mm)->next);
	if (vma)
		vma_start_write(vma);
	pti_rewrite_step(mm);
}

/* An mm that is not stable is from a failed fork, or has been killed. */
static int demote(struct mm_struct *mm)
{
	bool stable = true;

	while (stable && pti_mm_has_globals(mm)) {
		if (fatal_signal_pending(current) || mmap_write_lock_killable(mm))
			return -EINTR;
		stable = !check_stable_address_space(mm);
		if (stable)
			force_step(mm);
		mmap_write_unlock(mm);
		cond_resched();
	}
	return 0;
}

/*
 * Invariant: when foreign code first runs, only mms that will never run user code again
 * have Global pages, and no other will get any.
 *
 * The taint stops new promotions. A fork can still hand one on, but the child is newer
 * than its parent, and has its state by the time that the parent is demoted.
 */
static int demote_all(void)
{
	struct mm_struct *mm, *next;
	int err = 0;

	/* No test can aim at this race: review() is a few instructions from test to store. */
	synchronize_rcu();
	for (mm = pti_next_mm(NULL, is_marked); mm; mm = next) {
		err = demote(mm);
		next = err ? NULL : pti_next_mm(mm, is_marked);
		mmput_async(mm);
	}
	return err;
}

static int check_module(struct notifier_block *block, unsigned long state, void *module)
{
	const struct module *mod = module;
	int err;

	if (state != MODULE_STATE_COMING || !(mod->taints & PTI_FOREIGN_TAINTS))
		return NOTIFY_DONE;

	if (cpu_feature_enabled(X86_FEATURE_PTI))
		pr_info_once("an out-of-tree module is loaded, so some TLB flushes cost more\n");

	/* Nothing can stop a module from flushing by a CR3 write, or see that it does. */
	if (pti_user_global() && !pti_promotes())
		pr_warn_once("pti_user_global=on is unsafe if an out-of-tree module writes CR3\n");
	if (!pti_promotes())
		return NOTIFY_DONE;

	err = demote_all();
	if (err)
		return notifier_from_errno(err);
	pr_info_once("pti_user_global=auto has demoted all processes for that module\n");
	return NOTIFY_DONE;
}

static struct notifier_block module_checker = { .notifier_call = check_module };

static int __init pti_foreign_init(void)
{
	return register_module_notifier(&module_checker);
}
subsys_initcall(pti_foreign_init);
