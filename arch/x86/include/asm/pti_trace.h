/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _ASM_X86_PTI_TRACE_H
#define _ASM_X86_PTI_TRACE_H

#include <linux/percpu.h>
#include <linux/tracepoint-defs.h>

#include <asm/msr.h>

/* What a flush leaves to the exit to user mode. Programs read these values. */
enum pti_deferred {
	PTI_DEFERRED_NONE,
	PTI_DEFERRED_PCID,
	PTI_DEFERRED_RANGE,
};

DECLARE_TRACEPOINT(pti_flush);

/* Not a local variable, which would take a register from every flush. */
DECLARE_PER_CPU(u64, pti_trace_start);

struct flush_tlb_info;

void __pti_trace_flush(const struct flush_tlb_info *f, unsigned long nr);

/*
 * Put a flush between these two, with interrupts off. Each is a NOP while the
 * tracepoint is off. @nr is TLB_FLUSH_ALL if more than @f was flushed.
 */
static __always_inline void pti_trace_flush_start(void)
{
	if (tracepoint_enabled(pti_flush))
		this_cpu_write(pti_trace_start, rdtsc_ordered());
}

static __always_inline void pti_trace_flush_end(const struct flush_tlb_info *f, unsigned long nr)
{
	if (tracepoint_enabled(pti_flush))
		__pti_trace_flush(f, nr);
}

#endif /* _ASM_X86_PTI_TRACE_H */
