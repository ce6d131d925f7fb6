// SPDX-License-Identifier: GPL-2.0
/*
 * Who gets an exempt mm.
 *
 * An exempt process can read all memory, as one with /dev/mem can. So that takes
 * CAP_SYS_RAWIO in the initial user namespace. The grant is for a new program, so
 * that no thread, mapping or open /proc/PID/mem of an isolated past comes with it.
 */
#define pr_fmt(fmt) "x86/pti: " fmt

#include <linux/binfmts.h>
#include <linux/capability.h>
#include <linux/cred.h>
#include <linux/fs.h>
#include <linux/printk.h>
#include <linux/pti_grant.h>
#include <linux/ptrace.h>
#include <linux/security.h>
#include <linux/seq_file.h>
#include <linux/slab.h>
#include <linux/string_helpers.h>

#include <asm/pti_exempt.h>

static int may_be_exempt(void)
{
	if (!capable(CAP_SYS_RAWIO))
		return -EPERM;
	if (security_locked_down(LOCKDOWN_PTI_EXEMPT))
		return -EACCES;
	return 0;
}

/* ARCH_SET_PTI_EXEMPT. Taking a request back needs no right. */
long pti_exempt_prctl(unsigned long on)
{
	int err;

	if (on > 1)
		return -EINVAL;
	if (!boot_cpu_has(X86_FEATURE_PTI))
		return -ENODEV;
	if (!pti_exempt_enabled())
		return -EOPNOTSUPP;

	err = on ? may_be_exempt() : 0;
	if (!err)
		current->thread.pti_exempt_request = on;
	return err;
}

/*
 * The mode counts even where it changes no ID, as for root. The IDs cover a mode
 * that has changed since bprm_fill_uid(), and a caller that is itself set-ID.
 */
static bool is_set_id(const struct linux_binprm *bprm)
{
	const struct file *file = bprm->execfd_creds ? bprm->executable : bprm->file;
	const struct cred *cred = bprm->cred;

	return is_sxid(READ_ONCE(file_inode(file)->i_mode)) ||
	       !uid_eq(cred->euid, cred->uid) || !gid_eq(cred->egid, cred->gid);
}

/*
 * Ask for the capability at the attach and now. A tracer can borrow it for a while
 * by running a set-user-ID program. But PTRACE_TRACEME records the credentials of
 * the child, and a child that calls it has chosen to trust its parent that far.
 * cred_guard_mutex keeps a new tracer away until the exec is over.
 */
static bool has_untrusted_tracer(void)
{
	const struct cred *attached_with;
	struct task_struct *tracer;
	bool untrusted = false;

	rcu_read_lock();
	tracer = ptrace_parent(current);
	attached_with = rcu_dereference(current->ptracer_cred);
	if (tracer && attached_with)
		untrusted = !has_capability_noaudit(tracer, CAP_SYS_RAWIO) ||
			    security_capable(attached_with, &init_user_ns, CAP_SYS_RAWIO,
					     CAP_OPT_NOAUDIT);
	rcu_read_unlock();
	return untrusted;
}

/* Name the file that runs, which for a script is its interpreter. */
static void log_grant(const struct linux_binprm *bprm)
{
	char *path = kstrdup_quotable_file(bprm->file, GFP_KERNEL);

	pr_notice("process %d of user %u is exempt from isolation: \"%s\"\n", task_tgid_nr(current),
		  from_kuid(&init_user_ns, current_uid()), path ?: "<no_memory>");
	kfree(path);
}

/* A refusal fails the exec and leaves the request, as any other failed exec does. */
int __pti_exempt_exec(struct linux_binprm *bprm)
{
	int err = may_be_exempt();

	if (err)
		return err;
	if (is_set_id(bprm))
		return -EXDEV;
	if (has_untrusted_tracer())
		return -EBUSY;

	current->thread.pti_exempt_request = false;
	pti_make_exempt(bprm->mm);
	log_grant(bprm);
	return 0;
}

/* A line for /proc/PID/arch_status */
void pti_exempt_status(struct seq_file *m, struct task_struct *task)
{
	if (!pti_exempt_enabled())
		return;

	task_lock(task);
	if (task->mm && !(task->flags & PF_KTHREAD))
		seq_printf(m, "PTI_exempt:\t%s\n", str_yes_no(pti_exempt_mm(task->mm)));
	task_unlock(task);
}
