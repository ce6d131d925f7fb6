// SPDX-License-Identifier: GPL-2.0
/*
 * How a range of user pages leaves the two PCIDs of the loaded ASID.
 *
 * INVLPG reaches only the kPCID that the kernel runs on. The policy says what
 * happens to the uPCID. "Queue" leaves the range to the exit's INVLPGs, if
 * range.h takes it. "All" leaves the exit a flush of the whole uPCID.
 *
 *   Policy     PCID and INVPCID      PCID alone          No PCID, or no PTI
 *   --------   -------------------   -----------------   ------------------
 *   auto       queue, else INVPCID   queue 1, else all   -
 *   invpcid    INVPCID               -                   -
 *   deferred   all                   all                 -
 *   ranged     queue, else all       queue, else all     -
 *   none       -                     -                   there is no uPCID
 *
 * A dash is a policy that cannot be selected. The kPCID gets an INVLPG for each
 * page. It also holds each user buffer that the kernel has copied, so to flush it
 * whole can cost any amount. Without PCID that is different; see the end of the file.
 *
 * Under any policy, tlb.c flushes both whole above tlb_single_page_flush_ceiling.
 */
#include <linux/lockdep.h>
#include <linux/sched.h>
#include <linux/types.h>

#include <asm/pti_stats.h>
#include <asm/pti_tlb.h>
#include <asm/tlb.h>

#include "foreign.h"
#include "policy.h"
#include "range.h"

/*
 * Without PCID a CR3 write costs, besides itself, the misses for what the kernel uses
 * again before the exit. In modelled cycles, 8 INVLPGs pay for over 30 of those.
 */
#define NOPCID_CEILING	8

/*
 * "auto" queues only what cannot cost much more than it saves. To try to join a
 * queued range is a loss each time that it fails. Without INVPCID, each queued page
 * is a bet that the process has entries worth an INVLPG to keep, and nothing tells
 * whether it has. Most flushes are of one page, and to lose that bet costs little.
 */
static bool may_queue(enum pti_flush_policy p, unsigned long pages)
{
	if (p != PTI_FLUSH_AUTO)
		return p == PTI_FLUSH_RANGED;
	if (this_cpu_read(cpu_tlbstate.pti.user_range))
		return false;
	return cpu_feature_enabled(X86_FEATURE_INVPCID) || pages == 1;
}

/*
 * Returns how many pages @f has. When page tables were freed, it can end in mid-stride.
 *
 * Invariant: on return, the kPCID has no entry for @f, nor for a table that it freed.
 */
static __always_inline unsigned long flush_kpcid(const struct flush_tlb_info *f)
{
	unsigned long addr, start = f->start, end = f->end;
	unsigned int shift = f->stride_shift;

	for (addr = start; addr < end; addr += BIT(shift))
		invlpg(addr);
	return (addr - start) >> shift;
}

/* The three ways are not inline, or each would pay for the stack frame of the others. */
static noinline void invpcid_range(const struct flush_tlb_info *f, unsigned long pages)
{
	pti_count(PTI_PAGES_INVPCID, pages);
	pti_invpcid_pages(f->start, pages, f->stride_shift);

	/* A queued entry must not outlive its page table: a huge page may take its place. */
	if (f->freed_tables)
		pti_drain_user_range();
}

static noinline void defer_range(const struct flush_tlb_info *f, unsigned long pages)
{
	pti_defer_user_flush();
	pti_count(PTI_PAGES_DEFERRED, pages);
	pti_widen_user_range(f->freed_tables ? PTI_WIDENED_BY_FREED_TABLES :
					       PTI_WIDENED_BY_OVERFLOW);
}

static __always_inline void flush_unqueued(const struct flush_tlb_info *f, unsigned long pages,
					   enum pti_flush_policy p)
{
	if (pti_may_invpcid(p))
		invpcid_range(f, pages);
	else
		defer_range(f, pages);
}

static noinline void queue_range(const struct flush_tlb_info *f, unsigned long pages,
				 enum pti_flush_policy p)
{
	if (pti_queue_user_range(f, pages))
		pti_count(PTI_PAGES_QUEUED, pages);
	else
		flush_unqueued(f, pages, p);
}

/* Invariant: on return, the uPCID has no entry for @f, or the next exit will see to it. */
static void flush_upcid(const struct flush_tlb_info *f, unsigned long pages,
			enum pti_flush_policy p)
{
	/*
	 * Purely an optimization: a pending flush takes care of @f, and of any queued
	 * range. "deferred" saves nothing by it, and counts as usual.
	 */
	if (pti_user_flush_pending() && p != PTI_FLUSH_DEFERRED)
		pti_count(PTI_PAGES_COVERED, pages);
	else if (may_queue(p, pages) && pti_can_queue(f))
		queue_range(f, pages, p);
	else
		flush_unqueued(f, pages, p);
}

/* @f is a partial flush of the loaded mm. Interrupts are off. */
void __pti_flush_range(const struct flush_tlb_info *f)
{
	enum pti_flush_policy now = pti_current_policy();
	unsigned long pages;

	lockdep_assert_irqs_disabled();
	if (f->start >= f->end)
		return;

	pages = flush_kpcid(f);
	flush_upcid(f, pages, now);
}

/*
 * Without PCID, a CR3 write drops only what the exit is about to drop anyway. But the
 * kernel's threads and workers, and virtual CPUs, keep their entries for long.
 * So does an exempt mm, whose exit writes no CR3.
 *
 * Invariant: if this is true, no user page is Global. A CR3 write would spare it.
 */
static bool may_write_cr3(void)
{
	if (pti_user_global() && pti_mm_has_globals(this_cpu_read(cpu_tlbstate.loaded_mm)))
		return false;
	if (pti_exempt_loaded() || pti_foreign_code())
		return false;
	return !(current->flags & (PF_KTHREAD | PF_USER_WORKER | PF_VCPU));
}

/*
 * The same with PTI but without PCID. The flush cannot be left to the exit, as the
 * kernel may touch user memory before that, and the CPU may walk a freed table.
 */
void __pti_flush_range_nopcid(const struct flush_tlb_info *f)
{
	lockdep_assert_irqs_disabled();
	if (pti_range_pages(f) > NOPCID_CEILING && may_write_cr3()) {
		pti_flush_kpcid();
		pti_count(PTI_KPCIDS_FLUSHED, 1);
	} else {
		flush_kpcid(f);
	}
}
