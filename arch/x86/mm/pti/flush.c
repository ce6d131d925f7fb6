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
#include <linux/lockdep.h>
#include <linux/types.h>

#include <asm/invpcid.h>
#include <asm/pti_stats.h>
#include <asm/pti_tlb.h>
#include <asm/tlb.h>

#include "foreign.h"
#include "policy.h"

/*
 * To flush the kPCID whole takes a CR3 write, and 12 to 19 TLB misses to refill it.
 * That costs as much as 4 INVLPGs in modelled cycles, or under 8 if a miss is twice
 * as dear as assumed or an INVLPG half as dear.
 */
#define KPCID_CEILING	8

static bool may_queue(enum pti_flush_policy p)
{
	return p != PTI_FLUSH_INVPCID && p != PTI_FLUSH_DEFERRED;
}

/* Invariant: on return, the kPCID has no entry for @f, nor for a table that it freed. */
static void flush_kpcid(const struct flush_tlb_info *f, unsigned long pages,
			enum pti_flush_policy p)
{
	unsigned long addr, stride = BIT(f->stride_shift);

	if (pages > KPCID_CEILING && p == PTI_FLUSH_AUTO && !pti_exempt_loaded() &&
	    !pti_foreign_code()) {
		pti_flush_kpcid();
		pti_count(PTI_KPCIDS_FLUSHED, 1);
		return;
	}

	for (addr = f->start; pages--; addr += stride)
		invlpg(addr);
}

/* Not inline: INVPCID's operand would cost every other flush a stack frame. */
static noinline void invpcid_range(const struct flush_tlb_info *f, unsigned long pages)
{
	unsigned long upcid = this_cpu_read(cpu_tlbstate.pti.user_cr3) & CR3_PCID_MASK;
	unsigned long addr, stride = BIT(f->stride_shift);

	for (addr = f->start; pages--; addr += stride)
		invpcid_flush_one(upcid, addr);
}

/* Invariant: on return, the uPCID has no entry for @f, or the next exit will see to it. */
static void flush_upcid(const struct flush_tlb_info *f, unsigned long pages,
			enum pti_flush_policy p)
{
	/* A queued entry must not outlive its page table: a huge page may take its place. */
	if (f->freed_tables)
		pti_widen_user_range(PTI_WIDENED_BY_FREED_TABLES);

	if (pti_user_flush_pending() && p != PTI_FLUSH_DEFERRED) {
		/* Purely an optimization. "deferred" saves nothing by it, and counts as usual. */
		pti_count(PTI_PAGES_COVERED, pages);
	} else if (may_queue(p) && pti_queue_user_range(f, pages)) {
		pti_count(PTI_PAGES_QUEUED, pages);
	} else if (pti_may_invpcid(p)) {
		invpcid_range(f, pages);
		pti_count(PTI_PAGES_INVPCID, pages);
	} else {
		pti_widen_user_range(PTI_WIDENED_BY_OVERFLOW);
		pti_defer_user_flush();
		pti_count(PTI_PAGES_DEFERRED, pages);
	}
}

/* @f is a partial flush of the loaded mm. Interrupts are off. */
void __pti_flush_range(const struct flush_tlb_info *f)
{
	enum pti_flush_policy now = pti_current_policy();
	unsigned long pages = pti_range_pages(f);

	lockdep_assert_irqs_disabled();
	if (!pages)
		return;

	flush_kpcid(f, pages, now);
	flush_upcid(f, pages, now);
}
