// SPDX-License-Identifier: GPL-2.0
#include <math.h>
#include <stdio.h>
#include <time.h>

#include "machine.h"
#include "processes.h"
#include "result.h"

#define FORMAT_NAME	"ptictl"

struct json *result_new(const char *kind)
{
	struct json *result = json_add(NULL, NULL, JSON_OBJECT);
	time_t now = time(NULL);
	char date[32];

	strftime(date, sizeof(date), "%FT%TZ", gmtime(&now));
	json_add_string(result, "format", FORMAT_NAME);
	json_add_number(result, "version", RESULT_VERSION);
	json_add_string(result, "kind", kind);
	json_add_string(result, "date", format("%s", date));
	return result;
}

/* The result is not about ptictl, but about the whole machine or the command @name. */
static void disown_exemption(struct json *result, const char *name)
{
	struct json *exempted = json_member(json_member(result, "machine"), "exempted");

	if (name && inherits_exemption())
		return;
	if (exempted->number && name)
		complain("%s does not inherit ptictl's exemption; for that, put '%s' before it",
			 name, "ptictl exempt --");
	exempted->number = false;
}

struct json *result_here(const char *kind, char **command)
{
	struct json *result = result_new(kind), *words;
	struct machine machine;

	machine_read(&machine);
	machine_record(&machine, result);
	if (command || has_word("stat hist", kind))
		disown_exemption(result, command ? *command : NULL);
	if (command) {
		words = json_add(result, "command", JSON_ARRAY);
		while (*command)
			json_add_string(words, NULL, *command++);
	}
	return result;
}

struct json *result_load(const char *path)
{
	struct json *result = json_load(path), *version = json_get(result, "version", JSON_NUMBER);

	if (!equal(json_get_string(result, "format"), FORMAT_NAME))
		die(STATUS_FAILED, "%s is not a result of ptictl --json", path);
	if (!version || version->number < 1 || version->number != trunc(version->number))
		die(STATUS_FAILED, "%s has no valid \"version\"", path);
	if (version->number > RESULT_VERSION)
		die(STATUS_FAILED, "%s has format version %g; this ptictl reads up to %d",
		    path, version->number, RESULT_VERSION);
	return result;
}

void result_print(const struct json *result)
{
	puts(json_format(result));
}

const char *result_caveat(const struct json *result)
{
	struct json *machine = json_get(result, "machine", JSON_OBJECT);
	struct json *test_cpu = json_get(machine, "test_cpu", JSON_BOOL);
	const char *time = json_get_string(machine, "time");

	if (equal(time, "modelled"))
		return "The times are modelled from an emulated CPU's counts, not measured.";
	if (equal(time, "emulator"))
		return "The times are the emulator's wall time, and mean nothing.";
	if (!time && ((test_cpu && test_cpu->number) ||
		      equal(json_get_string(machine, "hypervisor"), "QEMU")))
		return "The times may be the emulator's wall time, and then mean nothing.";
	return NULL;
}

void result_print_caveat(const struct json *result)
{
	if (result_caveat(result))
		printf("\n%s\n", result_caveat(result));
}

void timing_record(struct json *timing, const struct samples *samples)
{
	struct json *list;
	int i;

	json_add_number(timing, "median_ns", quantile(samples, 0.5));
	json_add_number(timing, "q1_ns", quantile(samples, 0.25));
	json_add_number(timing, "q3_ns", quantile(samples, 0.75));
	list = json_add(timing, "samples_ns", JSON_ARRAY);
	for (i = 0; i < samples->count; i++)
		json_add_number(list, NULL, samples->values[i]);
}

void timing_print(const struct samples *samples)
{
	double median = quantile(samples, 0.5);

	printf(" %12s %6.1f%%", format_time(median),
	       100 * (quantile(samples, 0.75) - quantile(samples, 0.25)) / median);
}

void change_record(struct json *element, const struct change *change)
{
	json_add_string(element, "verdict", verdict(change));
	json_add_number(element, "ratio", change->ratio);
	json_add_number(element, "low", change->low);
	json_add_number(element, "high", change->high);
}

void change_print(const struct change *change)
{
	printf("  %s", verdict(change));
	if (!isnan(change->low))
		printf(": %+.1f%% (%+.1f%% to %+.1f%%)", 100 * (change->ratio - 1),
		       100 * (change->low - 1), 100 * (change->high - 1));
}
