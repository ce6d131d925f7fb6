// SPDX-License-Identifier: GPL-2.0
#include <math.h>

#include "stored.h"

#define MAX_TIMINGS	1000

const char *stored_lacks(const struct stored *file, const char *name)
{
	const struct json *timing = json_index_find(&file->by_name, name);

	if (!timing)
		return "not";
	if (json_get_string(timing, "skipped"))
		return "skipped";
	return json_get_string(timing, "failed") ? "failed" : NULL;
}

void stored_samples(const struct stored *file, const char *name, struct samples *samples)
{
	const struct json *timing = json_index_find(&file->by_name, name);
	const struct json *sample = json_first(json_get(timing, "samples_ns", JSON_ARRAY));

	for (samples->count = 0; sample; sample = sample->next) {
		if (sample->type != JSON_NUMBER || sample->number <= 0)
			die(STATUS_FAILED, "%s: sample %d of %s is not a positive number",
			    file->path, samples->count + 1, name);
		if (samples->count == MAX_RUNS)
			die(STATUS_FAILED, "%s: %s has over %d samples",
			    file->path, name, MAX_RUNS);
		samples->values[samples->count++] = sample->number;
	}
	if (!samples->count)
		die(STATUS_FAILED, "%s: %s has no \"samples_ns\"", file->path, name);
}

/* "--flush auto,auto" gives two timings of one name. The first of them counts the repeats. */
static void index_timing(struct stored *file, struct json *timing, const char *name)
{
	struct json *first = json_index_find(&file->by_name, name);

	timing->key = name;
	while (!json_index_add(&file->by_name, timing))
		timing->key = format("%s#%.0f", name, ++first->number + 1);
}

static double load_busy(const struct stored *file)
{
	const struct json *busy = json_member(file->result, "busy");

	if (!busy || busy->type == JSON_NULL)
		return NAN;
	if (busy->type != JSON_NUMBER || busy->number < 0 || busy->number > 1)
		die(STATUS_FAILED, "%s: \"busy\" is not a number from 0 to 1", file->path);
	return busy->number;
}

void stored_load(struct stored *file, const char *path)
{
	struct samples samples;
	struct json *timing;
	const char *name;
	int count = 0, steady = 0, unsteady = 0;

	*file = (struct stored){ .path = path, .result = result_load(path) };
	file->timings = json_get(file->result, "timings", JSON_ARRAY);
	if (!json_first(file->timings))
		die(STATUS_FAILED, "%s has no timings; 'bench' and 'compare --flush' give those",
		    path);
	file->machine = json_get(file->result, "machine", JSON_OBJECT);
	if (!file->machine)
		die(STATUS_FAILED, "%s has no \"machine\"", path);
	file->busy = load_busy(file);

	for (timing = file->timings->first; timing; timing = timing->next) {
		if (++count > MAX_TIMINGS)
			die(STATUS_FAILED, "%s has over %d timings", path, MAX_TIMINGS);
		name = json_get_string(timing, "name");
		if (!name)
			die(STATUS_FAILED, "%s: timing %d has no \"name\"", path, count);
		index_timing(file, timing, name);
		if (stored_lacks(file, timing->key))
			continue;
		stored_samples(file, timing->key, &samples);
		if (is_steady(&samples))
			steady++;
		else
			unsteady++;
	}
	file->steady = steady > unsteady;
}
