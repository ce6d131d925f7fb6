/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _ASM_X86_PTI_RANGE_H
#define _ASM_X86_PTI_RANGE_H

#include <linux/const.h>

/*
 * A queued range is one word, so that an exit can keep it in one register:
 *
 *   63                       12 11        6 5             0
 *   | first address, in pages  | pages left | log2(stride) |
 *
 * FIELD_GET() has the type of its mask, and an int would not hold 2 GiB.
 */
#define PTI_RANGE_STRIDE	UL(0x03f)
#define PTI_RANGE_PAGES		UL(0xfc0)
#define PTI_RANGE_ONE_PAGE	UL(0x040)

/*
 * The most INVLPGs that an exit runs, with interrupts off. This is the default
 * of tlb_single_page_flush_ceiling, but does not follow it.
 */
#define PTI_RANGE_MAX_PAGES	33

#ifndef __ASSEMBLER__

#include <linux/bits.h>

#include <asm/pti_cr3.h>
#include <asm/pti_stats.h>

void __pti_widen_user_range(enum pti_stat why);

/*
 * Turn the queued range, if any, into a flush of the whole uPCID, and count that
 * as @why. Interrupts are off.
 */
static __always_inline void pti_widen_user_range(enum pti_stat why)
{
	if (this_cpu_read(cpu_tlbstate.pti.user_range))
		__pti_widen_user_range(why);
}

/* Round up: when page tables were freed, the range can end in mid-stride. */
static inline unsigned long pti_range_pages(const struct flush_tlb_info *f)
{
	return (f->end - f->start + BIT(f->stride_shift) - 1) >> f->stride_shift;
}

#endif /* __ASSEMBLER__ */
#endif /* _ASM_X86_PTI_RANGE_H */
