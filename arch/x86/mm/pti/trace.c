// SPDX-License-Identifier: GPL-2.0
/* The pti:pti_flush tracepoint. */
#include <linux/smp.h>

#include <asm/pti_exempt.h>
#include <asm/pti_range.h>
#include <asm/pti_trace.h>

#define CREATE_TRACE_POINTS
#include <asm/trace/pti.h>

DEFINE_PER_CPU(u64, pti_trace_start);

/* Ask the state and not the policy: an earlier flush may have left work too. */
static enum pti_deferred deferred_work(void)
{
	/* Without PCID the exit flushes everything, whether it has to or not. */
	if (!pti_has_user_pcid() || pti_exempt_loaded())
		return PTI_DEFERRED_NONE;
	if (pti_user_flush_pending())
		return PTI_DEFERRED_PCID;
	return this_cpu_read(cpu_tlbstate.pti.user_range) ? PTI_DEFERRED_RANGE : PTI_DEFERRED_NONE;
}

void __pti_trace_flush(const struct flush_tlb_info *f, unsigned long nr)
{
	u64 end = rdtsc_ordered(), start = this_cpu_xchg(pti_trace_start, 0);
	bool full = nr == TLB_FLUSH_ALL;

	/* Without a start, the tracepoint came on in the middle of this flush. */
	if (start)
		trace_pti_flush(full ? -1 : pti_range_pages(f), end - start, deferred_work(),
				f->initiating_cpu != smp_processor_id());
}
