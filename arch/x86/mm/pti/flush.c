// SPDX-License-Identifier: GPL-2.0
/*
 * How a page leaves the user PCID.
 *
 * INVLPG reaches only the kPCID that the kernel runs on. The policy says what
 * happens to the uPCID:
 *
 *   Policy     PCID and INVPCID         PCID alone            No PCID, or no PTI
 *   --------   ----------------------   -------------------   ------------------
 *   auto       as invpcid               as deferred           -
 *   invpcid    INVPCID the page now     -                     -
 *   deferred   flush it all at exit     flush it all at exit  -
 *   none       -                        -                     there is no uPCID
 *
 * A dash is a policy that cannot be selected.
 */
#define pr_fmt(fmt) "x86/pti: " fmt

#include <linux/init.h>
#include <linux/kstrtox.h>
#include <linux/printk.h>
#include <linux/seq_file.h>
#include <linux/string.h>
#include <linux/uaccess.h>

#include <asm/invpcid.h>
#include <asm/pti_cr3.h>
#include <asm/pti_flush.h>

#include "debugfs.h"

enum flush_policy { FLUSH_AUTO, FLUSH_INVPCID, FLUSH_DEFERRED, FLUSH_NONE };

static const char * const policy_names[] = {
	[FLUSH_AUTO]		= "auto",
	[FLUSH_INVPCID]		= "invpcid",
	[FLUSH_DEFERRED]	= "deferred",
	[FLUSH_NONE]		= "none",
};

/*
 * Only the producer of a flush reads the policy, once for each page, and every
 * policy finishes what it starts. So one store changes it, at any time: a range
 * that straddles the change is partly gone and partly covered by a pending flush.
 */
static enum flush_policy policy __read_mostly = FLUSH_AUTO;

/* The last valid pti_flush=, or negative if there was none. */
static int requested __initdata = -1;

static DEFINE_PER_CPU(unsigned long, nr_invpcid_pages);
static DEFINE_PER_CPU(unsigned long, nr_deferred_pages);
static DEFINE_PER_CPU(unsigned long, nr_covered_pages);

static bool uses_invpcid(void)
{
	enum flush_policy now = READ_ONCE(policy);

	if (now == FLUSH_AUTO)
		return cpu_feature_enabled(X86_FEATURE_INVPCID);

	return now == FLUSH_INVPCID;
}

/*
 * @upcid belongs to the loaded ASID, and CR4.PCIDE is set on this CPU.
 *
 * Invariant: on return, @upcid has no entry for @addr or has a flush pending.
 */
void pti_flush_user_page(u16 upcid, unsigned long addr)
{
	if (!uses_invpcid()) {
		pti_defer_user_flush();
		this_cpu_inc(nr_deferred_pages);
	} else if (pti_user_flush_pending()) {
		/* Purely an optimization: the page goes with all the others. */
		this_cpu_inc(nr_covered_pages);
	} else {
		invpcid_flush_one(upcid, addr);
		this_cpu_inc(nr_invpcid_pages);
	}
}

/* Return why @p cannot be selected on this machine, or NULL if it can. */
static const char *why_unavailable(enum flush_policy p)
{
	if (!boot_cpu_has(X86_FEATURE_PTI))
		return p == FLUSH_NONE ? NULL : "PTI is off";
	if (!boot_cpu_has(X86_FEATURE_PCID))
		return p == FLUSH_NONE ? NULL : "there is no PCID";
	if (p == FLUSH_NONE)
		return "the user PCID must be flushed";
	if (p == FLUSH_INVPCID && !boot_cpu_has(X86_FEATURE_INVPCID))
		return "there is no INVPCID";
	return NULL;
}

static int select_policy(enum flush_policy p)
{
	if (why_unavailable(p))
		return -EOPNOTSUPP;

	WRITE_ONCE(policy, p);
	return 0;
}

const char *pti_flush_policy_name(void)
{
	return policy_names[READ_ONCE(policy)];
}

static int __init pti_flush_parse_cmdline(char *arg)
{
	/* "none" is a state of the machine, and nothing to ask for. */
	int p = match_string(policy_names, FLUSH_NONE, arg ?: "");

	if (p < 0) {
		pr_err("pti_flush=%s ignored: not auto, invpcid or deferred\n", arg ?: "");
		return 0;
	}

	if (requested >= 0 && requested != p)
		pr_warn("pti_flush=%s ignored: a later pti_flush=%s wins\n",
			policy_names[requested], arg);
	requested = p;
	return 0;
}
early_param("pti_flush", pti_flush_parse_cmdline);

/* Call after setup_pcid(), which has the last word on PCID. */
void __init pti_flush_init(void)
{
	if (requested > FLUSH_AUTO && select_policy(requested))
		pr_warn("pti_flush=%s ignored: %s\n", policy_names[requested],
			why_unavailable(requested));

	if (!why_unavailable(FLUSH_NONE))
		policy = FLUSH_NONE;
}

static int flush_policy_show(struct seq_file *m, void *unused)
{
	enum flush_policy p, now = READ_ONCE(policy);
	const char *space = "";

	for (p = 0; p < ARRAY_SIZE(policy_names); p++) {
		if (why_unavailable(p))
			continue;
		seq_printf(m, p == now ? "%s[%s]" : "%s%s", space, policy_names[p]);
		space = " ";
	}
	seq_putc(m, '\n');
	return 0;
}

static ssize_t flush_policy_write(struct file *file, const char __user *ubuf,
				  size_t count, loff_t *ppos)
{
	char buf[16] = "";
	int p;

	if (count >= sizeof(buf))
		return -EINVAL;
	if (copy_from_user(buf, ubuf, count))
		return -EFAULT;

	p = sysfs_match_string(policy_names, buf);
	if (p < 0)
		return p;

	return select_policy(p) ?: count;
}
DEFINE_SHOW_STORE_ATTRIBUTE(flush_policy);

static int use_invpcid_show(struct seq_file *m, void *unused)
{
	seq_puts(m, uses_invpcid() ? "Y\n" : "N\n");
	return 0;
}

static ssize_t use_invpcid_write(struct file *file, const char __user *ubuf,
				 size_t count, loff_t *ppos)
{
	bool yes;
	int err = kstrtobool_from_user(ubuf, count, &yes);

	if (err)
		return err;

	return select_policy(yes ? FLUSH_INVPCID : FLUSH_DEFERRED) ?: count;
}
DEFINE_SHOW_STORE_ATTRIBUTE(use_invpcid);

static int __init pti_flush_debugfs_init(void)
{
	debugfs_create_file("flush_policy", 0600, pti_debugfs_dir, NULL, &flush_policy_fops);
	debugfs_create_file("use_invpcid_flush_one", 0600, arch_debugfs_dir, NULL,
			    &use_invpcid_fops);

	pti_add_stat("pages_invpcid", &nr_invpcid_pages);
	pti_add_stat("pages_deferred", &nr_deferred_pages);
	pti_add_stat("pages_covered", &nr_covered_pages);
	return 0;
}
late_initcall(pti_flush_debugfs_init);
