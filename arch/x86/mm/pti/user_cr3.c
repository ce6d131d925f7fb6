// SPDX-License-Identifier: GPL-2.0
/*
 * The user CR3 value, and the uPCID flushes that are still to be done.
 * arch/x86/mm/tlb.c defines ASID, kPCID and uPCID.
 *
 * Short of INVPCID, a uPCID can be flushed only by loading it. So a flush
 * waits for the next exit to user mode in that ASID, in one of two places:
 *
 *   ASID         The flush is pending while
 *   ----------   ---------------------------------------
 *   loaded       CR3_NOFLUSH is clear in pti_user_cr3
 *   any other    its kPCID's bit is set in parked_flushes
 *
 * Invariant: a uPCID that may hold a stale entry has a flush pending, or the entry
 * is in the range that range.c has queued.
 *
 * Only its own CPU touches this state. An NMI or machine check that asks for a
 * flush can lose the request to the mm switch or the exit that it interrupted.
 * That is harmless: those handlers remap only pages that the user page tables
 * do not map, such as fixmap slots, and no uPCID can have cached those.
 */
#include <linux/bits.h>
#include <linux/init.h>

#include <asm/pti_cr3.h>
#include <asm/tlbflush.h>

#include "debugfs.h"

#define KPCID_MASK	(CR3_PCID_MASK & ~PTI_CR3_USER_PCID)

/*
 * What the next exit to user mode writes to CR3, as it stands. Without PCID,
 * CR3_NOFLUSH is a reserved bit, and stays clear. For an exempt mm the value
 * lacks PTI_CR3_USER_PGD, and the exit writes nothing.
 */
DEFINE_PER_CPU(unsigned long, pti_user_cr3);

static DEFINE_PER_CPU(unsigned long, parked_flushes);
static_assert(TLB_NR_DYN_ASIDS < BITS_PER_LONG);

static DEFINE_PER_CPU(unsigned long, nr_resumed_flushes);

/*
 * The uPCID inherits @kernel_cr3's flush: when a kPCID is new to an mm or out
 * of date, so is its uPCID.
 *
 * A flush that is pending for the outgoing ASID must be kept, because tlb_gen
 * already counts it as done:
 *
 *   munmap()      flushes the kPCID, defers the uPCID, advances tlb_gen
 *   schedule()    switches to another mm
 *   schedule()    switches back; tlb_gen is current, so nothing is flushed
 *   exit          loads the uPCID, which still maps the freed page
 */
void __pti_switch_user_cr3(unsigned long kernel_cr3)
{
	unsigned long next = kernel_cr3 | PTI_CR3_USER_PGD;

	if (cpu_feature_enabled(X86_FEATURE_PCID)) {
		unsigned long prev = this_cpu_read(pti_user_cr3);
		unsigned int kpcid = kernel_cr3 & KPCID_MASK;

		if (!(prev & CR3_NOFLUSH))
			this_cpu_or(parked_flushes, BIT(prev & KPCID_MASK));

		if (x86_this_cpu_test_bit(kpcid, parked_flushes)) {
			this_cpu_and(parked_flushes, ~BIT(kpcid));
			if (next & CR3_NOFLUSH)
				this_cpu_inc(nr_resumed_flushes);
			next &= ~CR3_NOFLUSH;
		}

		next |= PTI_CR3_USER_PCID;
	}

	this_cpu_write(pti_user_cr3, next);
}

static int __init pti_user_cr3_debugfs_init(void)
{
	pti_add_stat("flushes_resumed", &nr_resumed_flushes);
	return 0;
}
late_initcall(pti_user_cr3_debugfs_init);
