// SPDX-License-Identifier: GPL-2.0
/*
 * Who gets an exempt mm.
 *
 * An exempt process can read all memory, as one with /dev/mem can. So that takes
 * CAP_SYS_RAWIO in the initial user namespace. The grant is for a new program, so
 * that no thread, mapping or open /proc/PID/mem of an isolated past comes with it.
 *
 * Invariant: an exec without that capability is exempt only if the caller already is,
 * by a grant with ARCH_PTI_INHERIT, and no exec or request since then has ended that.
 */
#define pr_fmt(fmt) "x86/pti: " fmt

#include <linux/binfmts.h>
#include <linux/capability.h>
#include <linux/cred.h>
#include <linux/fs.h>
#include <linux/printk.h>
#include <linux/pti_grant.h>
#include <linux/ptrace.h>
#include <linux/ratelimit.h>
#include <linux/sched/signal.h>
#include <linux/security.h>
#include <linux/seq_file.h>
#include <linux/slab.h>
#include <linux/string_helpers.h>

#include <asm/prctl.h>
#include <asm/pti_exempt.h>

#define KNOWN_FLAGS	(ARCH_PTI_EXEMPT | ARCH_PTI_INHERIT | ARCH_PTI_NO_VERW)

/* Whether the caller may let a process read all memory, or else why not */
int pti_may_expose(void)
{
	if (!capable(CAP_SYS_RAWIO))
		return -EPERM;
	if (security_locked_down(LOCKDOWN_PTI_EXEMPT))
		return -EACCES;
	return 0;
}

/* ARCH_SET_PTI_EXEMPT. To have the next exec isolated needs no right. */
long pti_exempt_prctl(unsigned long flags)
{
	int err;

	if (flags && (!(flags & ARCH_PTI_EXEMPT) || (flags & ~KNOWN_FLAGS)))
		return -EINVAL;
	if (!boot_cpu_has(X86_FEATURE_PTI))
		return -ENODEV;
	if (!pti_exempt_enabled())
		return -EOPNOTSUPP;

	err = flags ? pti_may_expose() : 0;
	if (err)
		return err;
	if ((flags & ARCH_PTI_NO_VERW) && !pti_may_skip_verw())
		return -ENXIO;

	current->thread.pti_exempt_request = flags;
	if (!flags)
		WRITE_ONCE(current->signal->pti_inherit, false);
	return 0;
}

/* A request is for the exec of the thread that made it, and of no other. */
void __pti_exempt_fork(struct task_struct *child)
{
	child->thread.pti_exempt_request = 0;
	if (child->signal != current->signal)
		child->signal->pti_inherit = READ_ONCE(current->signal->pti_inherit);
}

/* Not before the other threads are gone, or one of them could fork with the mark. */
void pti_exempt_update_inheritance(void)
{
	bool inherit = current->mm->context.pti_exempt & ARCH_PTI_INHERIT;

	WRITE_ONCE(current->signal->pti_inherit, inherit);
}

static bool inherits(const struct task_struct *task)
{
	return pti_exempt_mm(task->mm) && READ_ONCE(task->signal->pti_inherit);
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
static void log_exec(const struct linux_binprm *bprm, const char *verdict, const char *detail)
{
	char *path = kstrdup_quotable_file(bprm->file, GFP_KERNEL);

	pr_notice("process %d of user %u %s%s: \"%s\"\n", task_tgid_nr(current),
		  from_kuid(&init_user_ns, current_uid()), verdict, detail, path ?: "<no_memory>");
	kfree(path);
}

/* A refusal fails the exec and leaves the request, as any other failed exec does. */
static int grant(struct linux_binprm *bprm, unsigned int flags)
{
	int err = pti_may_expose();

	if (err)
		return err;
	if (is_set_id(bprm))
		return -EXDEV;
	if (has_untrusted_tracer())
		return -EBUSY;

	current->thread.pti_exempt_request = 0;
	pti_make_exempt(bprm->mm, flags);
	log_exec(bprm, flags & ARCH_PTI_NO_VERW ? "is exempt from isolation and from VERW" :
						  "is exempt from isolation",
		 flags & ARCH_PTI_INHERIT ? ", with its descendants" : "");
	return 0;
}

/* Lockdown logs each refusal, and is never lifted. So one answer does. */
static bool is_locked_down(void)
{
	static bool locked_down;

	if (!READ_ONCE(locked_down) && security_locked_down(LOCKDOWN_PTI_EXEMPT))
		WRITE_ONCE(locked_down, true);
	return READ_ONCE(locked_down);
}

static const char *why_not_inherited(const struct linux_binprm *bprm)
{
	if (is_set_id(bprm))
		return "as the program or its caller is set-ID";
	if (has_untrusted_tracer())
		return "as its tracer lacks CAP_SYS_RAWIO";
	if (is_locked_down())
		return "as the kernel is locked down";
	return NULL;
}

/* The program has not asked, so it runs in any case. Nor may it fill the log. */
static void inherit(struct linux_binprm *bprm)
{
	static DEFINE_RATELIMIT_STATE(log_limit, 3600 * HZ, 10);
	const char *why = why_not_inherited(bprm);

	if (!why)
		pti_make_exempt(bprm->mm, current->mm->context.pti_exempt);
	else if (__ratelimit(&log_limit))
		log_exec(bprm, "is isolated again, ", why);
}

int __pti_exempt_exec(struct linux_binprm *bprm)
{
	if (current->thread.pti_exempt_request)
		return grant(bprm, current->thread.pti_exempt_request);
	if (inherits(current))
		inherit(bprm);
	return 0;
}

/* Lines for /proc/PID/arch_status */
void pti_exempt_status(struct seq_file *m, struct task_struct *task)
{
	if (!pti_exempt_enabled())
		return;

	task_lock(task);
	if (task->mm && !(task->flags & PF_KTHREAD)) {
		seq_printf(m, "PTI_exempt:\t%s\n", str_yes_no(pti_exempt_mm(task->mm)));
		seq_printf(m, "PTI_inherit:\t%s\n", str_yes_no(inherits(task)));
		seq_printf(m, "PTI_no_verw:\t%s\n", str_yes_no(pti_no_verw_mm(task->mm)));
	}
	task_unlock(task);
}
