/* SPDX-License-Identifier: GPL-2.0 */
/* The queue that range.c describes. Inline, as nearly every flush uses it. */
#ifndef _X86_MM_PTI_RANGE_H
#define _X86_MM_PTI_RANGE_H

#include <linux/bitfield.h>
#include <linux/minmax.h>

#include <asm/invpcid.h>
#include <asm/pti_range.h>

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

static inline bool merge(unsigned long old, unsigned long start, unsigned long pages,
			 unsigned int shift)
{
	unsigned long old_start = old & PAGE_MASK;
	unsigned long old_end = old_start + (FIELD_GET(PTI_RANGE_PAGES, old) << shift);
	unsigned long end = start + (pages << shift);

	/* The merged range must step on every address of both. */
	if (FIELD_GET(PTI_RANGE_STRIDE, old) != shift || !IS_ALIGNED(start ^ old_start, BIT(shift)))
		return refuse(PTI_REFUSED_APART);

	/* Purely an optimization: a page in a gap would cost an INVLPG too. */
	if (start > old_end || end < old_start)
		return refuse(PTI_REFUSED_APART);

	start = min(start, old_start);
	end = max(end, old_end);
	return enqueue(start, (end - start) >> shift, shift, PTI_RANGES_MERGED);
}

/* Whether @f is a kind of flush that can wait for the exit */
static __always_inline bool pti_can_queue(const struct flush_tlb_info *f)
{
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
	return true;
}

/*
 * Leave the @pages of such a flush, at least one, to the exit. If there is no
 * room, return false and keep what was queued before.
 */
static inline bool pti_queue_user_range(const struct flush_tlb_info *f, unsigned long pages)
{
	unsigned long old = this_cpu_read(cpu_tlbstate.pti.user_range);
	unsigned long start = f->start & PAGE_MASK;

	if (old)
		return merge(old, start, pages, f->stride_shift);
	return enqueue(start, pages, f->stride_shift, PTI_RANGES_QUEUED);
}

/* Flush @pages, at least one, from the uPCID of the loaded ASID. */
static inline void pti_invpcid_pages(unsigned long addr, unsigned long pages, unsigned int shift)
{
	unsigned long upcid = this_cpu_read(cpu_tlbstate.pti.user_cr3) & CR3_PCID_MASK;

	/* Most ranges are one page, and need no stride. */
	invpcid_flush_one(upcid, addr);
	while (--pages) {
		addr += BIT(shift);
		invpcid_flush_one(upcid, addr);
	}
}

/* Flush the queued range, if any, at once. It takes INVPCID, and interrupts are off. */
static __always_inline void pti_drain_user_range(void)
{
	unsigned long range = this_cpu_read(cpu_tlbstate.pti.user_range);

	if (!range)
		return;

	this_cpu_write(cpu_tlbstate.pti.user_range, 0);
	pti_invpcid_pages(range & PAGE_MASK, FIELD_GET(PTI_RANGE_PAGES, range),
			  FIELD_GET(PTI_RANGE_STRIDE, range));
	pti_count(PTI_RANGES_DRAINED, 1);
}

#endif /* _X86_MM_PTI_RANGE_H */
