// SPDX-License-Identifier: GPL-2.0
/*
 * While x86/pti/pause in debugfs is open for writing, every mm runs as an exempt one
 * does: on the kernel's page tables. A script that dies thus cannot leave PTI off.
 *
 * The user page tables are kept up meanwhile, and a flush stays pending for each uPCID.
 * What user mode caches is in a kPCID, or without PCID goes at the next CR3 write. So to
 * isolate a CPU again, it is enough that its exits write CR3.
 *
 * Each of these is true for a shorter time than the one before it:
 *
 *   pti_pause_begun    sysfs says so, and the kernel's PGDs lose their NX bit
 *   pti_pause_loads    exits skip their CR3 write
 *   pti_unfenced_key   they skip the LFENCE too, as there is no wrong guess to make
 */
#define pr_fmt(fmt) "x86/pti: " fmt

#include <linux/cred.h>
#include <linux/init.h>
#include <linux/jump_label.h>
#include <linux/mutex.h>
#include <linux/printk.h>
#include <linux/sched/mm.h>
#include <linux/smp.h>

#include <asm/pti_exempt.h>
#include <asm/tlbflush.h>

#include "debugfs.h"
#include "processes.h"

bool pti_pause_begun __read_mostly, pti_pause_loads __read_mostly;

DECLARE_STATIC_KEY_FALSE(pti_unfenced_key);
DEFINE_STATIC_KEY_FALSE(pti_unfenced_key);

/* How many open files hold the pause. The lock covers each change from start to end. */
static unsigned int holders;
static DEFINE_MUTEX(pause_lock);

/* An mm without an ID has no entries yet, or is tboot's, which has cleared NX on purpose. */
static bool update_nx(struct mm_struct *mm)
{
	if (READ_ONCE(mm->context.ctx_id))
		pti_update_nx(mm);
	return true;
}

/*
 * Invariant: on return, each PGD entry and each cached one has the NX bit that @begun
 * calls for. An entry that is made after the walk has passed its mm, or in a newer mm,
 * comes after the store by the order of their locks.
 */
static void set_begun(bool begun)
{
	struct mm_struct *mm, *next;

	WRITE_ONCE(pti_pause_begun, begun);
	for (mm = pti_next_mm(NULL, update_nx); mm; mm = next) {
		cond_resched();
		next = pti_next_mm(mm, update_nx);
		/* The last reference can wait for its owner's I/O. */
		mmput_async(mm);
	}
	flush_tlb_all();
}

static void reload_this_cpu(void *unused)
{
	if (pti_pause_loads)
		pti_exempt_load();
	else if (!pti_exempt_mm(this_cpu_read(cpu_tlbstate.loaded_mm)))
		this_cpu_or(cpu_tlbstate.pti.user_cr3, PTI_CR3_USER_PGD);
}

/*
 * Invariant: on return, all user code runs as @loads says. The interrupt takes each CPU
 * out of user mode, and cannot come in the middle of an exit or an mm switch. A CPU that
 * is not online yet has an mm switch to come.
 */
static void set_loads(bool loads)
{
	WRITE_ONCE(pti_pause_loads, loads);
	on_each_cpu(reload_this_cpu, NULL, 1);
}

static void pause(void)
{
	pr_warn("isolation is paused for all processes, by process %d of user %u\n",
		task_tgid_nr(current), from_kuid(&init_user_ns, current_uid()));
	set_begun(true);
	set_loads(true);
	static_branch_enable(&pti_unfenced_key);
}

static void resume(void)
{
	static_branch_disable(&pti_unfenced_key);
	set_loads(false);
	set_begun(false);
	pr_notice("isolation is in force again\n");
}

static int pause_open(struct inode *inode, struct file *file)
{
	int err;

	if (!(file->f_mode & FMODE_WRITE))
		return 0;
	if (!boot_cpu_has(X86_FEATURE_PTI))
		return -ENODEV;
	if (!pti_exempt_enabled())
		return -EOPNOTSUPP;
	err = pti_may_expose();
	if (err)
		return err;

	guard(mutex)(&pause_lock);
	if (!holders++)
		pause();
	return 0;
}

static int pause_release(struct inode *inode, struct file *file)
{
	guard(mutex)(&pause_lock);
	if ((file->f_mode & FMODE_WRITE) && !--holders)
		resume();
	return 0;
}

/* There is nothing to read or write. */
static const struct file_operations pause_fops = {
	.open		= pause_open,
	.release	= pause_release,
};

static int __init pti_pause_init(void)
{
	debugfs_create_file("pause", 0200, pti_debugfs_dir, NULL, &pause_fops);
	return 0;
}
late_initcall(pti_pause_init);
