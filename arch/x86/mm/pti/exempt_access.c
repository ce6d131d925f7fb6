// SPDX-License-Identifier: GPL-2.0
/*
 * Who may reach into an exempt process. Whoever steers one can read all memory.
 *
 * Invariant: being its user is never enough. To others it is like a process that is
 * not dumpable, whatever PR_SET_DUMPABLE says. To attach takes CAP_SYS_RAWIO too.
 *
 * The dumpable flag itself is left alone. Clearing it would give the files of
 * /proc/self to root, and a program that reads its own would then fail.
 */
#include <linux/binfmts.h>
#include <linux/capability.h>
#include <linux/pti_grant.h>
#include <linux/ptrace.h>
#include <linux/sched/coredump.h>
#include <linux/user_namespace.h>

bool __pti_exempt_bars(struct task_struct *tracer)
{
	/* Only capable() sees credentials that are overridden. */
	if (tracer == current)
		return !capable(CAP_SYS_RAWIO);
	return !has_ns_capability(tracer, &init_user_ns, CAP_SYS_RAWIO);
}

/* PTRACE_MODE_READ is more than it says: through /proc/PID/fd it opens files for writing. */
bool __pti_exempt_denies(unsigned int mode)
{
	if (mode & PTRACE_MODE_ATTACH)
		return __pti_exempt_bars(current);

	return !pti_exempt_mm(current->mm) && !ns_capable_noaudit(&init_user_ns, CAP_SYS_PTRACE) &&
	       !ns_capable_noaudit(&init_user_ns, CAP_SYS_RAWIO);
}

/*
 * To attach an event, its owner needed every capability of the target. If the target
 * may sample any process, then so may the owner, as when root runs it under perf stat.
 * With fs.suid_dumpable=1 the target may have gained the capability since.
 */
bool __pti_exempt_ends_perf(void)
{
	return suid_dumpable == SUID_DUMP_USER || !perfmon_capable();
}
