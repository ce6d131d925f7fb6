/* SPDX-License-Identifier: GPL-2.0 */
/* Medians and confidence intervals. They use ranks, as times have long tails. */
#ifndef PTICTL_STATS_H
#define PTICTL_STATS_H

#include "ptictl.h"

/* All the intervals of one table hold together with this probability. */
#define CONFIDENCE	0.99
/* No theory gives that of change_by_allowance(). The tests hold it to this on recorded runs. */
#define ALLOWANCE_CONFIDENCE	0.95

/* A run with fewer samples says too little about its own noise. */
#define FEWEST_SAMPLES	6

/* Positive times, in the order in which they were taken */
struct samples {
	int count;
	double values[MAX_RUNS];
};

/* A ratio of times and its interval. Too few samples leave the interval NaN. */
struct change {
	double ratio, low, high;
};

/* One timing of one run of ptictl. The middle third of its samples lies from @low to @high. */
struct run {
	int count;
	double median, low, high;
	/* The share of CPU time that went to other work */
	double busy;
};

/* The value that @fraction of the samples lie below. */
double quantile(const struct samples *samples, double fraction);

/* Whether the samples lie as close together as those of a quiet machine do. */
bool is_steady(const struct samples *samples);

struct run summarize_run(const struct samples *samples, double busy);

/* Here and below, a side has 1 to MAX_RUNS runs. */
double median_of_runs(const struct run *runs, int count);

/*
 * @b against @a, as one of @nr_changes in a table. Samples are paired if those
 * of the same index were taken together. Either way, each must be independent of
 * the others on its side, which those of one run are not.
 */
struct change change_paired(const struct samples *a, const struct samples *b, int nr_changes);
struct change change_unpaired(const struct samples *a, const struct samples *b, int nr_changes);

/* Each run is one sample. That takes enough_runs(), and sides that took turns. */
struct change change_by_ranks(const struct run *a, int nr_a, const struct run *b, int nr_b,
			      int nr_changes);

/* For any runs: their own spread, widened for other work and for what they cannot show. */
struct change change_by_allowance(const struct run *a, int nr_a, const struct run *b, int nr_b);

/* The fewest pairs that give an interval. */
int pairs_needed(int nr_changes);

/* Whether the runs are enough to show how much runs differ, and the fewest a side that are. */
bool enough_runs(int nr_a, int nr_b, int nr_changes);
int runs_needed(int nr_changes);

/* "slower", "faster", "no difference", "inconclusive" or "too few samples" */
const char *verdict(const struct change *change);

#endif /* PTICTL_STATS_H */
