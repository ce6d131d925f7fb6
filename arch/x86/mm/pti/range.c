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
#include <linux/bitfield.h>
#include <linux/minmax.h>

#include <asm/pti_range.h>

static_assert(!(PTI_RANGE_MAX_PAGES * PTI_RANGE_ONE_PAGE & ~PTI_RANGE_PAGES));

/* Unsharing a hugetlb PMD table does not set freed_tables, but flushes all that it mapped. */
static_assert(PTI_RANGE_MAX_PAGES < PTRS_PER_PMD);

static __always_inline bool refuse(enum pti_stat why)
{
	pti_count(why, 1);
	return false;
}

static __always_inline bool enqueue(unsigned long start, unsigned long pages, unsigned int shift,
				    enum pti_stat how)
{
	if (pages > PTI_RANGE_MAX_PAGES)
		return refuse(PTI_REFUSED_TOO_LONG);

	this_cpu_write(cpu_tlbstate.pti.user_range, start | pages * PTI_RANGE_ONE_PAGE | shift);
	pti_count(how, 1);
	return true;
}

static bool merge(unsigned long old, unsigned long start, unsigned long pages, unsigned int shift)
{
	unsigned long old_start = old & PAGE_MASK;
	unsigned long old_end = old_start + (FIELD_GET(PTI_RANGE_PAGES, old) << shift);
	unsigned long end = start + (pages << shift);

	/* The merged range must step on every address of both. */
	if (FIELD_GET(PTI_RANGE_STRIDE, old) != shift || !IS_ALIGNED(start - old_start, BIT(shift)))
		return refuse(PTI_REFUSED_APART);

	/* Purely an optimization: a page in a gap would cost an INVLPG too. */
	if (start > old_end || end < old_start)
		return refuse(PTI_REFUSED_APART);

	start = min(start, old_start);
	end = max(end, old_end);
	return enqueue(start, (end - start) >> shift, shift, PTI_RANGES_MERGED);
}

/*
 * Leave the @pages of @f, at least one, to the exit. If that cannot be done,
 * return false and keep what was queued before.
 */
bool pti_queue_user_range(const struct flush_tlb_info *f, unsigned long pages)
{
	unsigned long old = this_cpu_read(cpu_tlbstate.pti.user_range);
	unsigned long start = f->start & PAGE_MASK;

	/*
	 * The uPCID is live from the CR3 write on. Before the first INVLPG the
	 * CPU could follow a cached entry into a table that is no table any more,
	 * and cache whatever it finds there, for addresses outside the range.
	 */
	if (f->freed_tables)
		return refuse(PTI_REFUSED_FREED_TABLES);

	/* The LDT's alias. No exit loads a segment before its loop, but do not count on that. */
	if (f->end > TASK_SIZE_MAX)
		return refuse(PTI_REFUSED_KERNEL_ADDRESS);

	if (old)
		return merge(old, start, pages, f->stride_shift);
	return enqueue(start, pages, f->stride_shift, PTI_RANGES_QUEUED);
}

/* Invariant: a range leaves the queue only for an exit or for a full flush. */
void __pti_widen_user_range(enum pti_stat why)
{
	pti_defer_user_flush();
	this_cpu_write(cpu_tlbstate.pti.user_range, 0);
	pti_count(why, 1);
}
