// SPDX-License-Identifier: GPL-2.0
/*
 * The user CR3 value, and the uPCID flushes that are still to be done.
 * arch/x86/mm/tlb.c defines ASID, kPCID and uPCID.
 *
 * Short of INVPCID, a uPCID can be flushed only by loading it. So a flush
 * waits for the next exit to user mode in that ASID, in one of two places:
 *
 *   ASID         The flush is pending while
 *   ----------   ---------------------------------------------
 *   loaded       CR3_NOFLUSH is clear in user_cr3
 *   any other    PTI_STALE_UPCID is set in stale[], at its kPCID
 *
 * Both are in cpu_tlbstate.pti. An exit writes user_cr3 to CR3 as it stands.
 * Without PCID, CR3_NOFLUSH is a reserved bit, and stays clear.
 *
 * For an exempt mm, user_cr3 lacks PTI_CR3_USER_PGD, and the exit writes nothing.
 *
 * Invariant: while interrupts are on, user_cr3 has the PGD and the ASID of CR3.
 *
 * Invariant: a uPCID that may hold a stale entry has a flush pending, or the entry
 * is in the range that range.c has queued.
 *
 * Only its own CPU touches this state. An NMI or machine check that asks for a
 * flush can lose the request to the mm switch or the exit that it interrupted.
 * That is harmless: those handlers remap only pages that the user page tables
 * do not map, such as fixmap slots, and no uPCID can have cached those.
 */
#include <linux/build_bug.h>

#include <asm/pti_stats.h>
#include <asm/pti_tlb.h>

#include "policy.h"
#include "range.h"

static_assert(sizeof_field(struct pti_tlb_state, stale) > TLB_NR_DYN_ASIDS);
static_assert(offsetofend(struct tlb_state, pti) <= L1_CACHE_BYTES);

/* Make @cr3 flush its PCID, and count it as @why unless it was going to anyway. */
static unsigned long with_flush(unsigned long cr3, enum pti_stat why)
{
	if (cr3 & CR3_NOFLUSH)
		pti_count(why, 1);
	return cr3 & ~CR3_NOFLUSH;
}

/*
 * The slow path of pti_before_switch(). As on the fast one, the uPCID inherits
 * @cr3's flush: when a kPCID is new to an mm or out of date, so is its uPCID.
 *
 * A flush that is pending for the outgoing ASID must be kept, because tlb_gen
 * already counts it as done:
 *
 *   munmap()      flushes the kPCID, defers the uPCID, advances tlb_gen
 *   schedule()    switches to another mm
 *   schedule()    switches back; tlb_gen is current, so nothing is flushed
 *   exit          loads the uPCID, which still maps the freed page
 */
unsigned long __pti_before_switch(unsigned long cr3)
{
	unsigned long user_cr3 = cr3 | PTI_CR3_USER_BITS;
	u8 prev = pti_kpcid(this_cpu_read(cpu_tlbstate.pti.user_cr3));
	u8 stale;

	/* This comes first, because the range belongs to the outgoing ASID. */
	if (pti_may_invpcid(pti_current_policy()))
		pti_drain_user_range();
	else
		pti_widen_user_range(PTI_WIDENED_BY_SWITCH);

	if (pti_user_flush_pending())
		this_cpu_or(cpu_tlbstate.pti.stale[prev], PTI_STALE_UPCID);

	stale = this_cpu_xchg(cpu_tlbstate.pti.stale[pti_kpcid(cr3)], 0);
	if (stale & PTI_STALE_UPCID)
		user_cr3 = with_flush(user_cr3, PTI_FLUSHES_RESUMED);
	if (stale & PTI_STALE_KPCID)
		cr3 = with_flush(cr3, PTI_KPCIDS_REFRESHED);

	this_cpu_write(cpu_tlbstate.pti.user_cr3, user_cr3);
	return cr3;
}
