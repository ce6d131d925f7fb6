// SPDX-License-Identifier: GPL-2.0
/* ptictl stat: how far the counters of pti/stats advance. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "knobs.h"
#include "result.h"
#include "watch.h"

static struct json *read_counters(void)
{
	struct json *counters = json_add(NULL, NULL, JSON_OBJECT);
	struct problem problem;
	char *text = knob_read("pti/stats", &problem), *line, *name;

	if (!text)
		die_of(&problem);
	while ((line = strsep(&text, "\n"))) {
		name = strsep(&line, " ");
		if (line)
			json_add_number(counters, name, atof(line));
	}
	return counters;
}

enum status cmd_stat(const struct options *opt)
{
	struct json *result = result_here("stat", opt->command), *before, *counters, *each, *old;
	struct watch watch;

	watch_prepare(&watch, opt);
	before = read_counters();
	watch_run(&watch, NULL, NULL);
	counters = read_counters();
	for (each = counters->first; each; each = each->next) {
		old = json_get(before, each->key, JSON_NUMBER);
		each->number -= old ? old->number : 0;
	}

	watch_record(&watch, result);
	json_add_alias(result, "counters", counters);
	if (opt->json) {
		result_print(result);
	} else {
		printf("%-24s %14s %14s\n", "counter", "count", "per second");
		for (each = counters->first; each; each = each->next)
			printf("%-24s %14.0f %14.1f\n", each->key, each->number,
			       each->number / watch.seconds);
		printf("\nOver %.3f seconds, for the whole machine.\n", watch.seconds);
		result_print_caveat(result);
	}
	return watch_finish(&watch);
}
