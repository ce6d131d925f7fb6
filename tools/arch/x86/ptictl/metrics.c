// SPDX-License-Identifier: GPL-2.0
/* ptictl check --prometheus: the text format that node_exporter's textfile collector reads. */
#include <stdio.h>

#include "health.h"

static void describe(const char *name, const char *help)
{
	printf("# HELP %s %s\n# TYPE %s gauge\n", name, help, name);
}

static void print_gauge(const char *name, const char *help, long value)
{
	describe(name, help);
	printf("%s %ld\n", name, value);
}

/* One byte that is not UTF-8 would make the collector drop the whole file. */
static void print_label(const char *before, const char *name, const char *value)
{
	const char *at;

	printf("%s%s=\"", before, name);
	for (at = printable(value ?: ""); *at; at++)
		printf("%s%c", *at == '"' || *at == '\\' ? "\\" : "", *at);
	putchar('"');
}

/*
 * How many of @list have each text, which is the element or else its @member. No two
 * lines may have the same label, so texts that print alike count as one.
 */
static void print_counts(const char *name, const char *help, const char *label,
			 const struct json *list, const char *member)
{
	struct json *counts = json_add(NULL, NULL, JSON_OBJECT), *count;
	struct json_index index = { };
	const struct json *each;
	const char *text;

	for (each = list->first; each; each = each->next) {
		text = printable((member ? json_get_string(each, member) : each->string) ?: "");
		count = json_index_find(&index, text) ?: json_add(counts, text, JSON_NUMBER);
		json_index_add(&index, count);
		count->number++;
	}
	if (counts->first)
		describe(name, help);
	for (count = counts->first; count; count = count->next) {
		print_label(format("%s{", name), label, count->key);
		printf("} %.0f\n", count->number);
	}
}

void print_state_metric(enum check_state state)
{
	print_gauge("pti_check_status", "0 fine, 1 warning, 2 exposed, 3 unknown.", state);
}

void print_metrics(const struct health *h)
{
	const struct machine *m = &h->machine;

	print_state_metric(h->state);
	print_gauge("pti_enabled", "Whether page table isolation is on.",
		    !equal(m->mode, "off") && !m->paused);
	print_gauge("pti_pcid_enabled", "Whether the kernel uses PCID.", m->pcid.used);

	describe("pti_info", "The kernel, and its settings for page table isolation.");
	print_label("pti_info{", "kernel", m->kernel);
	print_label(",", "meltdown", json_get_string(m->vulnerabilities, "meltdown"));
	print_label(",", "mode", m->mode);
	print_label(",", "flush", m->policies.current);
	print_label(",", "global", m->global);
	print_label(",", "user_global", m->user_global);
	print_label(",", "entry", m->entry);
	print_label(",", "exempt", m->exempt);
	puts("} 1");

	print_gauge("pti_ignored_settings", "Boot parameters that had no effect.",
		    json_count(h->ignored));
	print_counts("pti_ignored_settings_by_reason", "The same for each reason.", "reason",
		     h->ignored, NULL);
	print_gauge("pti_exempt_processes", "Processes that are not isolated.", h->nr_exempt);
	print_counts("pti_exempt_processes_by_name", "Those of them that ptictl could see.", "name",
		     h->exempt, "name");
	if (h->audit >= 0)
		print_gauge("pti_audit_ok", "Whether the audit passed.", h->audit);
}
