// SPDX-License-Identifier: GPL-2.0
/*
 * How a range of user pages leaves the two PCIDs of the loaded ASID.
 *
 * INVLPG reaches only the kPCID that the kernel runs on. The policy says what
 * happens to the uPCID. "Queue" leaves the range to the exit's INVLPGs, if
 * range.c takes it. "All" leaves the exit a flush of the whole uPCID.
 *
 *   Policy     PCID and INVPCID      PCID alone        No PCID, or no PTI
 *   --------   -------------------   ---------------   ------------------
 *   auto       queue, else INVPCID   queue, else all   -
 *   invpcid    INVPCID               -                 -
 *   deferred   all                   all               -
 *   ranged     queue, else all       queue, else all   -
 *   none       -                     -                 there is no uPCID
 *
 * A dash is a policy that cannot be selected. The kPCID gets an INVLPG for each
 * page, except that "auto" flushes all of it for over KPCID_CEILING pages.
 * An exempt mm always gets the INVLPGs, as its kPCID holds its working set too.
 * So does every mm beside an out-of-tree module, which may have made a page Global.
 *
 * Under any policy, tlb.c flushes both whole above tlb_single_page_flush_ceiling.
 */
#include <linux/init.h>
#include <linux/kstrtox.h>
#include <linux/seq_file.h>
#include <linux/string.h>
#include <linux/uaccess.h>

#include <asm/invpcid.h>
#include <asm/pti_exempt.h>
#include <asm/pti_flush.h>
#include <asm/pti_range.h>
#include <asm/tlb.h>

#include "debugfs.h"
#include "foreign.h"
#include "param.h"

/*
 * Flushing the kPCID whole and refilling it costs as much as 4 INVLPGs, in
 * modelled cycles. It is 8 if the INVLPG is half as dear. See performance.rst.
 */
#define KPCID_CEILING	8

enum flush_policy { FLUSH_AUTO, FLUSH_INVPCID, FLUSH_DEFERRED, FLUSH_RANGED, FLUSH_NONE };

static const char * const policy_names[] = {
	[FLUSH_AUTO]		= "auto",
	[FLUSH_INVPCID]		= "invpcid",
	[FLUSH_DEFERRED]	= "deferred",
	[FLUSH_RANGED]		= "ranged",
	[FLUSH_NONE]		= "none",
};

/*
 * Only the producer of a flush reads the policy, once for each range, and the
 * exit does whatever it is left. So one store changes the policy, at any time.
 */
static enum flush_policy policy __read_mostly = FLUSH_AUTO;

/* "none" is a state of the machine, and nothing to ask for. */
static struct pti_param param __initdata = PTI_PARAM("pti_flush", policy_names, FLUSH_NONE);

static DEFINE_PER_CPU(unsigned long, nr_invpcid_pages);
static DEFINE_PER_CPU(unsigned long, nr_deferred_pages);
static DEFINE_PER_CPU(unsigned long, nr_covered_pages);
static DEFINE_PER_CPU(unsigned long, nr_queued_pages);
static DEFINE_PER_CPU(unsigned long, nr_kpcid_flushes);

static bool may_queue(enum flush_policy p)
{
	return p != FLUSH_INVPCID && p != FLUSH_DEFERRED;
}

static bool may_invpcid(enum flush_policy p)
{
	return p == FLUSH_INVPCID || (p == FLUSH_AUTO && cpu_feature_enabled(X86_FEATURE_INVPCID));
}

/* Invariant: on return, the kPCID has no entry for @f, nor for a table that it freed. */
static void flush_kpcid(const struct flush_tlb_info *f, unsigned long pages, enum flush_policy p)
{
	unsigned long addr, stride = BIT(f->stride_shift);

	if (pages > KPCID_CEILING && p == FLUSH_AUTO && !pti_exempt_loaded() &&
	    !pti_foreign_code()) {
		pti_flush_kpcid();
		this_cpu_inc(nr_kpcid_flushes);
		return;
	}

	for (addr = f->start; pages--; addr += stride)
		invlpg(addr);
}

/* Not inline: INVPCID's operand would cost every other flush a stack frame. */
static noinline void invpcid_range(const struct flush_tlb_info *f, unsigned long pages)
{
	unsigned long upcid = this_cpu_read(pti_user_cr3) & CR3_PCID_MASK;
	unsigned long addr, stride = BIT(f->stride_shift);

	for (addr = f->start; pages--; addr += stride)
		invpcid_flush_one(upcid, addr);
}

/* Invariant: on return, the uPCID has no entry for @f, or the next exit will see to it. */
static void flush_upcid(const struct flush_tlb_info *f, unsigned long pages, enum flush_policy p)
{
	/* A queued entry must not outlive its page table: a huge page may take its place. */
	if (f->freed_tables)
		pti_widen_user_range(PTI_RANGE_FREED_TABLES);

	if (pti_user_flush_pending() && p != FLUSH_DEFERRED) {
		/* Purely an optimization: the pages go with all the others. */
		this_cpu_add(nr_covered_pages, pages);
	} else if (may_queue(p) && pti_queue_user_range(f, pages)) {
		this_cpu_add(nr_queued_pages, pages);
	} else if (may_invpcid(p)) {
		invpcid_range(f, pages);
		this_cpu_add(nr_invpcid_pages, pages);
	} else {
		pti_widen_user_range(PTI_RANGE_OVERFLOW);
		pti_defer_user_flush();
		this_cpu_add(nr_deferred_pages, pages);
	}
}

/* @f is a partial flush of the loaded mm. Interrupts are off. */
void pti_flush_user_range(const struct flush_tlb_info *f)
{
	enum flush_policy now = READ_ONCE(policy);
	unsigned long pages = pti_range_pages(f);

	if (!pages)
		return;

	flush_kpcid(f, pages, now);
	flush_upcid(f, pages, now);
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
	pti_param_record(&param, arg);
	return 0;
}
early_param("pti_flush", pti_flush_parse_cmdline);

/* Call after setup_pcid(), which has the last word on PCID. */
void __init pti_flush_init(void)
{
	if (param.requested > FLUSH_AUTO && select_policy(param.requested))
		pti_param_ignore(&param, why_unavailable(param.requested));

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
	seq_puts(m, may_invpcid(READ_ONCE(policy)) ? "Y\n" : "N\n");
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
	pti_add_knob("flush_policy", pti_debugfs_dir, &flush_policy_fops);
	pti_add_knob("use_invpcid_flush_one", arch_debugfs_dir, &use_invpcid_fops);

	pti_add_stat("pages_invpcid", &nr_invpcid_pages);
	pti_add_stat("pages_deferred", &nr_deferred_pages);
	pti_add_stat("pages_covered", &nr_covered_pages);
	pti_add_stat("pages_queued", &nr_queued_pages);
	pti_add_stat("kpcids_flushed", &nr_kpcid_flushes);
	return 0;
}
late_initcall(pti_flush_debugfs_init);
