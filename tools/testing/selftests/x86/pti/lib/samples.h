/* SPDX-License-Identifier: GPL-2.0 */
/* Sample the calling thread with one of perf's software events. */
#ifndef PTI_SAMPLES_H
#define PTI_SAMPLES_H

#include <linux/perf_event.h>
#include <stdbool.h>
#include <stdint.h>

/* The kernel's call chain starts with PERF_CONTEXT_KERNEL, which is no address. */
struct sample {
	uint64_t ip, depth, chain[PERF_MAX_STACK_DEPTH + PERF_MAX_CONTEXTS_PER_STACK];
};

/* Returns false, with errno, if perf refuses. Only the last event is read. */
bool start_sampling(enum perf_sw_ids event, uint64_t period, bool kernel_too);

/* The oldest sample that has not been read, or NULL. Valid until the next call. */
const struct sample *next_sample(void);

#endif /* PTI_SAMPLES_H */
