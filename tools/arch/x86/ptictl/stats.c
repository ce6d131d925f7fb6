// SPDX-License-Identifier: GPL-2.0
/*
 * A change is the Hodges-Lehmann estimate on the logarithms of the times. Its
 * interval inverts Wilcoxon's signed-rank test for pairs and the Mann-Whitney
 * test otherwise, in the normal approximation, which errs on the wide side.
 * Both need independent samples. Without those there is change_by_allowance().
 */
#include <math.h>
#include <stdlib.h>

#include "stats.h"

/* A quiet machine can resolve less than this, and then it is the layout that shows. */
#define NEGLIGIBLE	0.001
/* "No difference" needs an interval that rules out any change beyond this factor. */
#define SAME		1.1
/* The factor by which two runs on a quiet machine are taken to differ */
#define RUN_TO_RUN	1.03
/* On a quiet machine the samples, less a tenth at each end, lie within this factor. */
#define STEADY		1.1
/* Beyond this share the run says next to nothing, and the bound must stay finite. */
#define MOST_BUSY	0.99

static int compare_doubles(const void *a, const void *b)
{
	double x = *(const double *)a, y = *(const double *)b;

	return (x > y) - (x < y);
}

static double sort_and_pick(double *values, long count, double fraction)
{
	double at = fraction * (count - 1);
	long below = floor(at), above = ceil(at);

	qsort(values, count, sizeof(*values), compare_doubles);
	return values[below] + (at - below) * (values[above] - values[below]);
}

double quantile(const struct samples *samples, double fraction)
{
	struct samples sorted = *samples;

	return sort_and_pick(sorted.values, sorted.count, fraction);
}

/* The two-sided normal quantile, with the risk shared out as Bonferroni does. */
static double critical_z(int nr_changes)
{
	double risk = (1 - CONFIDENCE) / nr_changes, low = 0, high = 10, z;

	while (high - low > 0.000000001) {
		z = (low + high) / 2;
		*(erfc(z / M_SQRT2) > risk ? &low : &high) = z;
	}
	return high;
}

/* The rank from either end, among @count, of an interval's bounds. Below 1 there are none. */
static long bound_rank(long count, double variance, int nr_changes)
{
	return floor(count / 2.0 - critical_z(nr_changes) * sqrt(variance) + 0.5);
}

static long paired_rank(long n, int nr_changes)
{
	return bound_rank(n * (n + 1) / 2, n * (n + 1) * (2 * n + 1) / 24.0, nr_changes);
}

int pairs_needed(int nr_changes)
{
	int n = 1;

	while (paired_rank(n, nr_changes) < 1)
		n++;
	return n;
}

/* Frees @logs. */
static struct change estimate(double *logs, long count, long rank)
{
	struct change change = { exp(sort_and_pick(logs, count, 0.5)), NAN, NAN };

	if (rank >= 1) {
		change.low = exp(logs[rank - 1]);
		change.high = exp(logs[count - rank]);
	}
	free(logs);
	return change;
}

static double log_ratio(const struct samples *a, int i, const struct samples *b, int j)
{
	return log(b->values[j]) - log(a->values[i]);
}

struct change change_paired(const struct samples *a, const struct samples *b, int nr_changes)
{
	long n = a->count, count = 0, i, j;
	double *logs = resize(NULL, n * n, sizeof(*logs));

	for (i = 0; i < n; i++) {
		for (j = i; j < n; j++)
			logs[count++] = (log_ratio(a, i, b, i) + log_ratio(a, j, b, j)) / 2;
	}
	return estimate(logs, count, paired_rank(n, nr_changes));
}

static long unpaired_rank(long n, long m, int nr_changes)
{
	return bound_rank(n * m, n * m * (n + m + 1) / 12.0, nr_changes);
}

struct change change_unpaired(const struct samples *a, const struct samples *b, int nr_changes)
{
	long n = a->count, m = b->count, i;
	double *logs = resize(NULL, n * m, sizeof(*logs));

	for (i = 0; i < n * m; i++)
		logs[i] = log_ratio(a, i / m, b, i % m);
	return estimate(logs, n * m, unpaired_rank(n, m, nr_changes));
}

bool enough_runs(int nr_a, int nr_b, int nr_changes)
{
	return unpaired_rank(nr_a, nr_b, nr_changes) >= 1;
}

int runs_needed(int nr_changes)
{
	int n = 1;

	while (!enough_runs(n, n, nr_changes))
		n++;
	return n;
}

bool is_steady(const struct samples *samples)
{
	return quantile(samples, 0.9) <= STEADY * quantile(samples, 0.1);
}

struct run summarize_run(const struct samples *samples, double busy)
{
	return (struct run){
		.count = samples->count,
		.median = quantile(samples, 0.5),
		.low = quantile(samples, 1 / 3.0),
		.high = quantile(samples, 2 / 3.0),
		.busy = busy,
	};
}

/* Work that takes half of the CPU time can double a time, by sharing the CPU or its core. */
static double slowdown(const struct run *run)
{
	return 1 / (1 - fmin(run->busy, MOST_BUSY));
}

static struct samples medians_of(const struct run *runs, int count)
{
	struct samples medians = { .count = count };

	while (count--)
		medians.values[count] = runs[count].median;
	return medians;
}

double median_of_runs(const struct run *runs, int count)
{
	struct samples medians = medians_of(runs, count);

	return quantile(&medians, 0.5);
}

static double usual_slowdown(const struct run *runs, int count)
{
	struct samples slowdowns = { .count = count };

	while (count--)
		slowdowns.values[count] = slowdown(&runs[count]);
	return quantile(&slowdowns, 0.5);
}

/* If one side was the busier, that may be all that the ranks see. */
struct change change_by_ranks(const struct run *a, int nr_a, const struct run *b, int nr_b,
			      int nr_changes)
{
	struct samples a_medians = medians_of(a, nr_a), b_medians = medians_of(b, nr_b);
	struct change change = change_unpaired(&a_medians, &b_medians, nr_changes);
	double handicap = usual_slowdown(b, nr_b) / usual_slowdown(a, nr_a);

	change.low /= fmax(handicap, 1);
	change.high /= fmin(handicap, 1);
	return change;
}

/*
 * The least and the most that the runs could have taken undisturbed, if they can tell.
 * One run in four may lie outside, or each further file could only widen the bounds.
 */
static bool find_bounds(const struct run *runs, int count, double *least, double *most)
{
	double lows[MAX_RUNS], highs[MAX_RUNS];
	int i;

	for (i = 0; i < count; i++) {
		if (runs[i].count < FEWEST_SAMPLES)
			return false;
		lows[i] = runs[i].low / slowdown(&runs[i]);
		highs[i] = runs[i].high;
	}
	qsort(lows, count, sizeof(*lows), compare_doubles);
	qsort(highs, count, sizeof(*highs), compare_doubles);
	*least = lows[count / 4];
	*most = highs[count - 1 - count / 4];
	return true;
}

struct change change_by_allowance(const struct run *a, int nr_a, const struct run *b, int nr_b)
{
	struct change change = { median_of_runs(b, nr_b) / median_of_runs(a, nr_a), NAN, NAN };
	double a_least, a_most, b_least, b_most;

	if (find_bounds(a, nr_a, &a_least, &a_most) && find_bounds(b, nr_b, &b_least, &b_most)) {
		change.low = b_least / a_most / RUN_TO_RUN;
		change.high = b_most / a_least * RUN_TO_RUN;
	}
	return change;
}

const char *verdict(const struct change *change)
{
	if (isnan(change->low))
		return "too few samples";
	if (change->low > 1 + NEGLIGIBLE)
		return "slower";
	if (change->high < 1 - NEGLIGIBLE)
		return "faster";
	if (change->low >= 1 / SAME && change->high <= SAME)
		return "no difference";
	return "inconclusive";
}
