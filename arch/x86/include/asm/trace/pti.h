/* SPDX-License-Identifier: GPL-2.0 */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM pti

#if !defined(_TRACE_PTI_H) || defined(TRACE_HEADER_MULTI_READ)
#define _TRACE_PTI_H

#include <linux/tracepoint.h>

#include <asm/pti_trace.h>

TRACE_DEFINE_ENUM(PTI_DEFERRED_NONE);
TRACE_DEFINE_ENUM(PTI_DEFERRED_PCID);
TRACE_DEFINE_ENUM(PTI_DEFERRED_RANGE);

/*
 * One CPU has flushed @pages of the loaded mm, or all of it if that is -1.
 * @cycles is the immediate work. @deferred is what the next exit to user mode
 * has to do, which no tracepoint can time.
 */
TRACE_EVENT(pti_flush,
	    TP_PROTO(long pages, u64 cycles, enum pti_deferred deferred, bool remote),

	    TP_ARGS(pages, cycles, deferred, remote),

	    TP_STRUCT__entry(__field(long, pages)
			     __field(u64, cycles)
			     __field(u8, deferred)
			     __field(bool, remote)
	    ),

	    TP_fast_assign(__entry->pages = pages;
			   __entry->cycles = cycles;
			   __entry->deferred = deferred;
			   __entry->remote = remote;
	    ),

	    TP_printk("pages=%ld cycles=%llu deferred=%s remote=%d",
		      __entry->pages, __entry->cycles,
		      __print_symbolic(__entry->deferred,
				       { PTI_DEFERRED_NONE, "none" },
				       { PTI_DEFERRED_PCID, "pcid" },
				       { PTI_DEFERRED_RANGE, "range" }),
		      __entry->remote)
);

#endif /* _TRACE_PTI_H */

#undef TRACE_INCLUDE_PATH
#define TRACE_INCLUDE_PATH asm/trace/
#define TRACE_INCLUDE_FILE pti
#include <trace/define_trace.h>
