/* SPDX-License-Identifier: GPL-2.0 */
/* Time a command in several ways that take turns, and compare the others with the first. */
#ifndef PTICTL_ROUNDS_H
#define PTICTL_ROUNDS_H

#include "json.h"
#include "stats.h"

#define MAX_SIDES	8

struct rounds {
	struct {
		const char *name;
		struct samples samples;
	} sides[MAX_SIDES];
	int nr_sides;
	long runs;
	/* Run @argv once in the way that @name says, and return its nanoseconds, or exit. */
	double (*run_once)(const char *name, char **argv);
};

/* Name the sides after the @list that @option has, of @what, or exit. */
void rounds_parse(struct rounds *rounds, const char *option, const char *list, const char *what);

/* Call this once the sides have their names. Exits if @opt lacks a command or has too few runs. */
void rounds_check(struct rounds *rounds, const struct options *opt, const char *option);

void rounds_run(struct rounds *rounds, const struct options *opt);

/* Add "confidence", "timings" and "changes", or print them under the @heading of the names. */
void rounds_record(const struct rounds *rounds, struct json *result);
void rounds_print(const struct rounds *rounds, const char *heading);

#endif /* PTICTL_ROUNDS_H */
