// SPDX-License-Identifier: GPL-2.0
/*
 * The range of user pages that the next exit to user mode has to flush.
 *
 * INVLPG reaches only the PCID that is loaded. So each CPU can queue one range,
 * which the exit flushes once it has loaded the uPCID; see pti_exit.S.
 *
 * Invariant: a queued range belongs to the loaded ASID, and every stale entry of
 * its uPCID is in the range unless a full flush is pending (see user_cr3.c).
 *
 * Only flush_tlb_func(), the mm switch and the exit touch the range, all on its
 * own CPU and with interrupts off. No NMI handler does.
 */
#include <asm/pti_range.h>

static_assert(!(PTI_RANGE_MAX_PAGES * PTI_RANGE_ONE_PAGE & ~PTI_RANGE_PAGES));

/* Unsharing a hugetlb PMD table does not set freed_tables, but flushes all that it mapped. */
static_assert(PTI_RANGE_MAX_PAGES < PTRS_PER_PMD);

/* Invariant: a range leaves the queue only for an exit, a full flush or a drain. */
void __pti_widen_user_range(enum pti_stat why)
{
	pti_defer_user_flush();
	this_cpu_write(cpu_tlbstate.pti.user_range, 0);
	pti_count(why, 1);
}
