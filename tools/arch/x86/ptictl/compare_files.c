// SPDX-License-Identifier: GPL-2.0
/* ptictl compare A.json B.json: the timings of stored results, one or more on each side. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "differences.h"
#include "stored.h"

/* Other work is worth a word from this share of the CPUs' time on. */
#define NOTABLY_BUSY	0.05
/* The share that is assumed where a machine was not quiet, and nothing says how busy */
#define ASSUMED_BUSY	0.75

/* The files of side A, and from @first_b on those of side B */
static struct stored *files;
static int nr_files, first_b;

/* Whether each file counts as one sample */
static bool ranked;

/* Whether any file has unsteady samples */
static bool unsteady;

static const char *side_of(int file)
{
	return file < first_b ? "A" : "B";
}

/*
 * A load that lasts for a whole run can leave its samples steady. So a file that does
 * not say how busy the machine was passes for quiet only if all the files are steady.
 */
static double busy_of(int file)
{
	if (!isnan(files[file].busy))
		return files[file].busy;
	return unsteady ? ASSUMED_BUSY : 0;
}

/* A run that counted twice would pass for two that agree. */
static void refuse_repeats(void)
{
	struct json_index seen[2] = { };
	struct json *run, *earlier;
	int i;

	for (i = 0; i < nr_files; i++) {
		run = json_add(NULL, json_format(files[i].result), JSON_STRING);
		run->string = files[i].path;
		earlier = json_index_find(&seen[i >= first_b], run->key);
		if (earlier)
			die(STATUS_FAILED, "%s and %s are the same run; give each run once",
			    earlier->string, files[i].path);
		json_index_add(&seen[i >= first_b], run);
	}
}

static void load_files(const struct options *opt)
{
	int i;

	nr_files = opt->nr_args;
	first_b = opt->versus < 0 ? 1 : opt->versus;
	if (first_b < 1 || first_b == nr_files)
		die(STATUS_USAGE, "--vs needs files before it and after it");
	if (first_b > MAX_RUNS || nr_files - first_b > MAX_RUNS)
		die(STATUS_USAGE, "a side has over %d files", MAX_RUNS);

	files = resize(NULL, nr_files, sizeof(*files));
	for (i = 0; i < nr_files; i++) {
		stored_load(&files[i], opt->args[i]);
		unsteady |= !files[i].steady;
	}
	if (nr_files > 2)
		refuse_repeats();
}

/* RFC 3339 in UTC sorts as text. Files of the same date stay in the order given. */
static int compare_dates(const void *a, const void *b)
{
	int i = *(const int *)a, j = *(const int *)b;

	return strcmp(json_get_string(files[i].result, "date") ?: "",
		      json_get_string(files[j].result, "date") ?: "") ?: i - j;
}

/*
 * Runs in a row share a boot and a spell of the machine's load, as the samples of one
 * run do. They are independent only if the sides took turns, such as ABAB or ABBA.
 */
static bool sides_took_turns(void)
{
	int *order = resize(NULL, nr_files, sizeof(*order)), turns = 0, i;

	for (i = 0; i < nr_files; i++)
		order[i] = i;
	qsort(order, nr_files, sizeof(*order), compare_dates);
	for (i = 1; i < nr_files; i++)
		turns += (order[i] < first_b) != (order[i - 1] < first_b);
	free(order);
	return turns >= first_b || turns >= nr_files - first_b;
}

/* Why @name cannot be compared, or NULL if it can. */
static const char *why_missing(const char *name)
{
	const char *why;
	int i;

	for (i = 0; nr_files == 2 && i < 2; i++) {
		if (!json_index_find(&files[i].by_name, name))
			return format("only in %s", files[!i].path);
	}
	for (i = 0; i < nr_files; i++) {
		why = stored_lacks(&files[i], name);
		if (why)
			return format("%s in %s", why, files[i].path);
	}
	return NULL;
}

/* Each name once, in the order of the files, as a key. Its string is why_missing(). */
static struct json *all_names(int *nr_comparable)
{
	struct json *names = json_add(NULL, NULL, JSON_OBJECT), *timing;
	struct json_index seen = { };
	int i;

	*nr_comparable = 0;
	for (i = 0; i < nr_files; i++) {
		for (timing = files[i].timings->first; timing; timing = timing->next) {
			if (!json_index_add(&seen, timing))
				continue;
			json_add_string(names, timing->key, why_missing(timing->key));
			*nr_comparable += !names->last->string;
		}
	}
	return names;
}

/* The first file of B is set against that of A, and any other against the first of its side. */
static int counterpart(int file)
{
	return file > first_b ? first_b : 0;
}

static struct json *differences_of(int file)
{
	return differences_find(files[counterpart(file)].result, files[file].result);
}

static void record_files(struct json *result)
{
	struct json *list = json_add(result, "files", JSON_ARRAY), *element;
	int i;

	for (i = 0; i < nr_files; i++) {
		element = json_add(list, NULL, JSON_OBJECT);
		json_add_string(element, "path", files[i].path);
		json_add_string(element, "side", side_of(i));
		json_add_number(element, "busy", files[i].busy);
		json_add_alias(element, "machine", files[i].machine);
	}
	json_add_alias(result, "differences", differences_of(first_b));
}

static void print_head(void)
{
	int i;

	puts("file");
	for (i = 0; i < nr_files; i++)
		printf("  %s: %s\n", side_of(i), files[i].path);
	differences_print(differences_of(first_b), "A", "B");
	for (i = 1; i < nr_files; i++) {
		if (i != first_b)
			differences_print(differences_of(i), files[counterpart(i)].path,
					  files[i].path);
	}
	printf("\n%-16s %12s %12s  B against A (interval)\n", "name", "A", "B");
}

static void compare_one(const struct json *name, int nr_changes, struct json *element, bool print)
{
	int nr_b = nr_files - first_b, i;
	struct samples samples;
	struct change change;
	struct run *a, *b;

	json_add_string(element, "name", name->key);
	if (name->string) {
		json_add_string(element, "skipped", name->string);
		if (print)
			printf("%-16s %12s %12s  %s\n", name->key, "-", "-", name->string);
		return;
	}

	a = resize(NULL, nr_files, sizeof(*a));
	b = a + first_b;
	for (i = 0; i < nr_files; i++) {
		stored_samples(&files[i], name->key, &samples);
		a[i] = summarize_run(&samples, busy_of(i));
	}
	change = ranked ? change_by_ranks(a, first_b, b, nr_b, nr_changes) :
			  change_by_allowance(a, first_b, b, nr_b);
	json_add_number(element, "a_median_ns", median_of_runs(a, first_b));
	json_add_number(element, "b_median_ns", median_of_runs(b, nr_b));
	change_record(element, &change);
	if (print) {
		printf("%-16s %12s %12s", name->key, format_time(median_of_runs(a, first_b)),
		       format_time(median_of_runs(b, nr_b)));
		change_print(&change);
		putchar('\n');
	}
	free(a);
}

static void print_notes(int nr_changes)
{
	const char *caveat = NULL;
	int i;

	putchar('\n');
	if (ranked)
		printf("Each file is one sample. The intervals hold with %.0f%% confidence.\n",
		       100 * CONFIDENCE);
	else
		printf("The intervals include an allowance for how much runs and boots differ.\n"
		       "To measure that, make %d results a side, with A and B taking turns:\n"
		       "  ptictl compare A... --vs B...\n", runs_needed(nr_changes));

	for (i = 0; i < nr_files; i++) {
		if (files[i].busy >= NOTABLY_BUSY)
			printf("Other work took %.0f%% of the CPU time during %s.\n",
			       100 * files[i].busy, files[i].path);
		else if (isnan(files[i].busy))
			printf("%s does not record the load. The samples suggest a %s machine.\n",
			       files[i].path, unsteady ? "busy" : "quiet");
	}
	for (i = 0; i < nr_files; i++) {
		if (!result_caveat(files[i].result) || result_caveat(files[i].result) == caveat)
			continue;
		caveat = result_caveat(files[i].result);
		putchar('\n');
		print_wrapped("", format("%s: %s", files[i].path, caveat));
	}
}

enum status cmd_compare_files(const struct options *opt)
{
	struct json *result = result_new("compare-files"), *list, *name;
	int nr_changes;

	load_files(opt);
	name = all_names(&nr_changes)->first;
	if (!nr_changes)
		die(STATUS_FAILED, "%s %s %s have no timing in common", files[0].path,
		    nr_files == 2 ? "and" : "to", files[nr_files - 1].path);
	ranked = enough_runs(first_b, nr_files - first_b, nr_changes) && sides_took_turns();

	if (opt->json)
		record_files(result);
	else
		print_head();
	list = json_add(result, "changes", JSON_ARRAY);
	for (; name; name = name->next)
		compare_one(name, nr_changes, json_add(list, NULL, JSON_OBJECT), !opt->json);
	json_add_string(result, "method", ranked ? "ranks" : "allowance");
	json_add_number(result, "confidence", ranked ? CONFIDENCE : ALLOWANCE_CONFIDENCE);

	if (opt->json)
		result_print(result);
	else
		print_notes(nr_changes);
	return STATUS_OK;
}
