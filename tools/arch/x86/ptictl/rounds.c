// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "result.h"
#include "rounds.h"

#define DEFAULT_RUNS	15

void rounds_parse(struct rounds *r, const char *option, const char *list, const char *what)
{
	char *rest = format("%s", list), *name;

	while ((name = strsep(&rest, ","))) {
		if (!*name || r->nr_sides == MAX_SIDES)
			break;
		r->sides[r->nr_sides++].name = name;
	}
	if (name || r->nr_sides < 2)
		die(STATUS_USAGE, "%s '%s' is not 2 to %d %s with commas between them", option,
		    list, MAX_SIDES, what);
}

void rounds_check(struct rounds *r, const struct options *opt, const char *option)
{
	r->runs = opt->runs < 0 ? DEFAULT_RUNS : opt->runs;
	if (!opt->command)
		die(STATUS_USAGE, "%s needs a command to time, after '--'", option);
	if (r->runs < pairs_needed(r->nr_sides - 1))
		die(STATUS_USAGE, "--runs %ld is too few for an interval; give %d or more",
		    r->runs, pairs_needed(r->nr_sides - 1));
}

/*
 * The test of the pairs is valid if chance alone decides which side gets which turn.
 * Any fixed order can fall in step with a load that comes and goes.
 */
static void shuffle(const struct rounds *r, int *order)
{
	int i, other;

	for (i = 0; i < r->nr_sides; i++) {
		other = lrand48() % (i + 1);
		order[i] = order[other];
		order[other] = i;
	}
}

void rounds_run(struct rounds *r, const struct options *opt)
{
	int order[MAX_SIDES] = { }, turn, side;
	struct samples *samples;
	long round;
	double ns;

	srand48(now_ns());
	for (round = 0; round < opt->warmup + r->runs; round++) {
		show_progress("round", round + 1, opt->warmup + r->runs);
		shuffle(r, order);
		for (turn = 0; turn < r->nr_sides; turn++) {
			side = order[turn];
			ns = r->run_once(r->sides[side].name, opt->command);
			samples = &r->sides[side].samples;
			if (round >= opt->warmup)
				samples->values[samples->count++] = ns;
		}
	}
	wipe_progress();
}

static struct change change_of(const struct rounds *r, int side)
{
	return change_paired(&r->sides[0].samples, &r->sides[side].samples, r->nr_sides - 1);
}

void rounds_record(const struct rounds *r, struct json *result)
{
	struct json *timings = json_add(result, "timings", JSON_ARRAY), *element;
	struct json *changes = json_add(result, "changes", JSON_ARRAY);
	struct change change;
	int i;

	json_add_number(result, "confidence", CONFIDENCE);
	for (i = 0; i < r->nr_sides; i++) {
		element = json_add(timings, NULL, JSON_OBJECT);
		json_add_string(element, "name", r->sides[i].name);
		timing_record(element, &r->sides[i].samples);
	}
	for (i = 1; i < r->nr_sides; i++) {
		change = change_of(r, i);
		element = json_add(changes, NULL, JSON_OBJECT);
		json_add_string(element, "name", r->sides[i].name);
		change_record(element, &change);
	}
}

void rounds_print(const struct rounds *r, const char *heading)
{
	struct change change;
	int i;

	printf("%-10s %12s %7s  against %s (%.0f%% interval)\n", heading, "median", "spread",
	       r->sides[0].name, 100 * CONFIDENCE);
	for (i = 0; i < r->nr_sides; i++) {
		printf("%-10s", r->sides[i].name);
		timing_print(&r->sides[i].samples);
		if (i) {
			change = change_of(r, i);
			change_print(&change);
		}
		putchar('\n');
	}
}
