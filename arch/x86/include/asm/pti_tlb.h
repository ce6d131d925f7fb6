/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The events that arch/x86/mm/tlb.c reports to CONFIG_LEAN_PTI. They are inline
 * only as far as it takes to see that there is little or nothing to do.
 *
 * A pti_flush_*() that returns true has done the flush in the caller's place.
 */
#ifndef _ASM_X86_PTI_TLB_H
#define _ASM_X86_PTI_TLB_H

#include <asm/pti_exempt.h>
#include <asm/tlbflush.h>

#ifdef CONFIG_LEAN_PTI

#include <asm/pti_cr3.h>
#include <asm/pti_range.h>
#include <asm/pti_trace.h>
#include <asm/pti_user_global.h>

unsigned long __pti_before_switch(unsigned long cr3);
void __pti_flush_range(const struct flush_tlb_info *f);
void __pti_flush_range_nopcid(const struct flush_tlb_info *f);
bool __pti_flush_kernel_page(unsigned long addr);
bool __pti_flush_kernel_range(unsigned long start, unsigned long end);

/* Whether a flush waits for the loaded ASID, or for the one in @cr3 */
static __always_inline bool pti_switch_has_work(unsigned long cr3)
{
	unsigned long work = raw_cpu_read(cpu_tlbstate.pti.stale[pti_kpcid(cr3)]);

	work |= raw_cpu_read(cpu_tlbstate.pti.user_range);
	return unlikely(work) || unlikely(pti_user_flush_pending());
}

/*
 * CR3 is about to get another PGD, ASID or LAM mode, and interrupts are off. @cr3 is
 * the new value, without CR3_NOFLUSH if the ASID starts over. Returns what to write.
 */
static __always_inline unsigned long pti_before_switch(unsigned long cr3)
{
	if (!cpu_feature_enabled(X86_FEATURE_PTI))
		return cr3;

	/* The user bits are clear in @cr3, and to add them takes fewer instructions. */
	if (!cpu_feature_enabled(X86_FEATURE_PCID))
		this_cpu_write(cpu_tlbstate.pti.user_cr3, cr3 + PTI_CR3_USER_PGD);
	else if (!pti_switch_has_work(cr3))
		this_cpu_write(cpu_tlbstate.pti.user_cr3, cr3 + PTI_CR3_USER_BITS);
	else
		return __pti_before_switch(cr3);
	return cr3;
}

/* CR3 has gone from @prev to @next, which may be the same. Interrupts are still off. */
static __always_inline void pti_after_switch(struct mm_struct *prev, struct mm_struct *next)
{
	if (unlikely(pti_exempt_enabled()))
		pti_exempt_switch(next);

	if (!pti_user_global())
		return;

	/* The CR3 write has spared Global user pages. */
	if (pti_mm_has_globals(prev))
		pti_flush_user_globals();
	if (pti_promotes())
		pti_credit_switch(prev);
}

/* Flush the loaded ASID's uPCID, if it has one, by the next exit to user mode. */
static __always_inline bool pti_flush_upcid(void)
{
	if (pti_has_user_pcid())
		pti_defer_user_flush();
	return true;
}

/* Flush the range @f of the loaded mm. Interrupts are off. */
static __always_inline bool pti_flush_range(const struct flush_tlb_info *f)
{
	pti_trace_flush_start();
	if (!cpu_feature_enabled(X86_FEATURE_PTI))
		return false;

	if (cpu_feature_enabled(X86_FEATURE_PCID))
		__pti_flush_range(f);
	else
		__pti_flush_range_nopcid(f);
	return true;
}

/* Flush all of the loaded mm. Interrupts are off. */
static __always_inline bool pti_flush_mm(void)
{
	pti_trace_flush_start();
	if (pti_has_user_pcid())
		pti_widen_user_range(PTI_WIDENED_BY_FULL_FLUSH);
	if (!pti_user_global())
		return false;

	if (pti_promotes())
		pti_credit_full_flush();
	if (!pti_mm_has_globals(this_cpu_read(cpu_tlbstate.loaded_mm)))
		return false;

	pti_flush_user_globals();
	return true;
}

/* A flush of the loaded mm is over. @nr is TLB_FLUSH_ALL if all of it was flushed. */
static __always_inline void pti_after_flush(const struct flush_tlb_info *f, unsigned long nr)
{
	pti_trace_flush_end(f, nr);
}

/* Flush one kernel page on this CPU. */
static __always_inline bool pti_flush_kernel_page(unsigned long addr)
{
	return pti_has_user_pcid() && __pti_flush_kernel_page(addr);
}

/* Flush a long range of kernel addresses on all CPUs. */
static __always_inline bool pti_flush_kernel_range(unsigned long start, unsigned long end)
{
	return pti_has_user_pcid() && __pti_flush_kernel_range(start, end);
}

#else /* !CONFIG_LEAN_PTI: */

static inline unsigned long pti_before_switch(unsigned long cr3) { return cr3; }
static inline void pti_after_switch(struct mm_struct *prev, struct mm_struct *next) { }
static inline bool pti_flush_upcid(void) { return false; }
static inline bool pti_flush_range(const struct flush_tlb_info *f) { return false; }
static inline bool pti_flush_mm(void) { return false; }
static inline void pti_after_flush(const struct flush_tlb_info *f, unsigned long nr) { }
static inline bool pti_flush_kernel_page(unsigned long addr) { return false; }
static inline bool pti_flush_kernel_range(unsigned long start, unsigned long end) { return false; }

#endif /* CONFIG_LEAN_PTI */
#endif /* _ASM_X86_PTI_TLB_H */
