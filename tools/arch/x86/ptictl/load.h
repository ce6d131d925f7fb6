/* SPDX-License-Identifier: GPL-2.0 */
/* How much other work the machine did while ptictl timed something. */
#ifndef PTICTL_LOAD_H
#define PTICTL_LOAD_H

#include "util.h"

struct idle_time {
	int cpus;
	double ns;
};

/* Totals up to one moment */
struct load {
	int64_t now_ns;
	/* The CPU time of ptictl and of the children that it has waited for */
	double own_ns;
	/* Of all CPUs, and of those that ptictl may run on */
	struct idle_time all, allowed;
};

struct load load_read(void);

/*
 * The share of CPU time since @start that went to other work or to the hypervisor:
 * on all CPUs or on the allowed ones, whichever is more. NaN if it is not known.
 *
 * The kernel gives idle time in steps of 10 ms, so a short span tells nothing.
 * With @wait, this sleeps until the span is long enough.
 */
double load_since(const struct load *start, bool wait);

#endif /* PTICTL_LOAD_H */
