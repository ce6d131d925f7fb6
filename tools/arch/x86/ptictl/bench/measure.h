/* SPDX-License-Identifier: GPL-2.0 */
/* Take the samples of a microbenchmark or a command. */
#ifndef PTICTL_MEASURE_H
#define PTICTL_MEASURE_H

#include "../stats.h"
#include "../testcpu.h"
#include "bench.h"

struct plan {
	long warmup, batches, batch_ns;
};

enum state { FAILED, SKIPPED, MEASURED, NR_STATES };

/* The samples and their events are for one operation. */
struct outcome {
	enum state state;
	char why[200];
	/* Operations in a batch, and 0 until the first has worked */
	long batch;
	struct samples samples;
	double events[MAX_RUNS][NR_EVENTS];
};

/* @count outcomes without samples, for measure_round() to add to. */
struct outcome *new_outcomes(long count);

/* Take the plan's samples in a new process. After a skip or a failure, this does nothing. */
void measure_round(const struct bench *bench, const struct plan *plan, struct outcome *total);

/* The outcome is valid until the next call. A command that fails ends ptictl. */
const struct outcome *measure_command(char **argv, const struct plan *plan);

/* The events of the sample that is nearest to the median. */
const double *median_events(const struct outcome *outcome);

#endif /* PTICTL_MEASURE_H */
