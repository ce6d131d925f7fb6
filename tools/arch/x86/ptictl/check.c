// SPDX-License-Identifier: GPL-2.0
/* ptictl check: whether the machine is safe from Meltdown and set up as asked, for a monitor. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "health.h"
#include "isolation.h"
#include "processes.h"
#include "ptictl.h"
#include "request.h"
#include "result.h"

/* NRPE passes on no more than 1024 bytes of a plugin's line. */
#define MAX_TEXT	900

static const struct {
	const char *name, *word;
	/* The state of highest rank is the machine's. What is known to be bad comes first. */
	int rank;
} states[] = {
	[STATE_FINE]	= { "fine",	"OK",		0 },
	[STATE_WARNING]	= { "warning",	"WARNING",	1 },
	[STATE_UNKNOWN]	= { "unknown",	"UNKNOWN",	2 },
	[STATE_EXPOSED]	= { "exposed",	"CRITICAL",	3 },
};

static const struct options *options;

static void find(struct health *h, enum check_state state, const char *id, const char *text)
{
	struct json *finding = json_add(h->findings, NULL, JSON_OBJECT);

	json_add_string(finding, "id", id);
	json_add_string(finding, "state", states[state].name);
	json_add_string(finding, "text", text);
	if (states[state].rank > states[h->state].rank)
		h->state = state;
}

static void check_meltdown(struct health *h)
{
	const char *meltdown = json_get_string(h->machine.vulnerabilities, "meltdown");

	if (h->machine.paused)
		find(h, STATE_EXPOSED, "paused", "PTI is paused for all processes");
	else if (equal(meltdown, "Mitigation: PTI"))
		find(h, STATE_FINE, "isolated", "PTI guards against Meltdown");
	else if (equal(meltdown, "Not affected"))
		find(h, STATE_FINE, "not-affected", "the CPU does not have Meltdown");
	else if (equal(meltdown, "Vulnerable"))
		find(h, STATE_EXPOSED, "exposed", "the CPU has Meltdown, and PTI is off");
	else if (meltdown)
		find(h, STATE_UNKNOWN, "meltdown",
		     format("of Meltdown the kernel says: %s", meltdown));
	else
		find(h, STATE_UNKNOWN, "meltdown",
		     "cannot read " SYS_CPU "vulnerabilities/meltdown");
}

/* A kernel with Lean PTI knows which valid choices it has refused. */
static void add_refused(struct json *ignored)
{
	static const char * const names[] = {
		"mode", "flush_policy", "global", "user_global", "entry", "exempt", "extra_cr3",
	};
	const char *reason;
	size_t i;

	for (i = 0; i < ARRAY_SIZE(names); i++) {
		reason = setting_reason(names[i]);
		if (strstr(reason, " ignored: "))
			json_add_string(ignored, NULL, reason);
	}
}

static void check_settings(struct health *h)
{
	const struct machine *m = &h->machine;
	const struct json *each;
	struct request request;

	request_read(&request, m);
	for (each = request.ignored->first; each; each = each->next)
		json_add_string(h->ignored, NULL,
				format("%.*s", (int)strlen(each->string) - 1, each->string));
	if (m->lean > 0)
		add_refused(h->ignored);
	else if (!request_is_auto(&request) && equal(request.pti, "off") != equal(m->mode, "off"))
		json_add_string(h->ignored, NULL, format("pti=%s is not in force", request.pti));

	for (each = h->ignored->first; each; each = each->next)
		find(h, STATE_WARNING, "ignored", each->string);
	if (!m->cmdline)
		find(h, STATE_UNKNOWN, "cmdline", "cannot read /proc/cmdline");
}

/* The kernel's count has those too that /proc hides, or that are in another PID namespace. */
static void check_exemptions(struct health *h)
{
	const char *count = setting_read("exempt_processes");

	if (equal(count, "0") || (!count && !equal(h->machine.exempt, "on")))
		return;
	list_exempt_processes(h->exempt);
	h->nr_exempt = count ? atol(count) : json_count(h->exempt);
	if (h->nr_exempt)
		find(h, STATE_WARNING, "exempt",
		     format("%ld process(es) are exempt from isolation", h->nr_exempt));
}

static void check_isolation(struct health *h)
{
	struct problem problem;
	const char *failure;

	if (!audit_isolation(&failure, &problem)) {
		find(h, STATE_UNKNOWN, "audit", format("cannot audit: %s", problem.why));
		return;
	}
	h->audit = !failure;
	if (failure)
		find(h, STATE_EXPOSED, "audit", format("the audit fails: %s", failure));
	else
		find(h, STATE_FINE, "audit", "the audit passes");
}

/* The findings that decide the state come first. To Nagios, a '|' starts the figures. */
static char *summary_of(const struct health *h)
{
	char text[MAX_TEXT] = "", *line, *bar;
	const char *state = states[h->state].name;
	const struct json *each;
	size_t used = 0;
	int deciding;

	for (deciding = 1; deciding >= 0; deciding--) {
		for (each = h->findings->first; each && used < sizeof(text); each = each->next) {
			if (equal(json_get_string(each, "state"), state) == deciding)
				used += snprintf(text + used, sizeof(text) - used, "%s%s",
						 used ? "; " : "", json_get_string(each, "text"));
		}
	}
	line = printable(format("PTI %s: %s%s", states[h->state].word, text,
				used < sizeof(text) ? "" : "..."));
	while ((bar = strchr(line, '|')))
		*bar = '?';
	return line;
}

static void record_state(struct json *result, const struct health *h)
{
	json_add_number(result, "status", h->state);
	json_add_string(result, "state", states[h->state].name);
	json_add_string(result, "summary", summary_of(h));
	json_add_alias(result, "findings", h->findings);
}

static void give_up(const char *message)
{
	struct health h = { .findings = json_add(NULL, NULL, JSON_ARRAY) };
	struct json *result = result_new("check");

	last_words = NULL;
	find(&h, STATE_UNKNOWN, "error", message);
	record_state(result, &h);
	if (options->prometheus)
		print_state_metric(h.state);
	else if (options->json)
		result_print(result);
	else
		puts(summary_of(&h));

	/* A monitor reads the standard output. Where that lacks the message, give it here. */
	if (options->prometheus || fflush(stdout) || ferror(stdout))
		complain("%s", message);
	exit(h.state);
}

void check_take_errors(const struct options *opt)
{
	options = opt;
	last_words = give_up;
}

enum status cmd_check(const struct options *opt)
{
	struct json *result = result_new("check");
	struct health h = {
		.findings = json_add(NULL, NULL, JSON_ARRAY),
		.ignored = json_add(NULL, NULL, JSON_ARRAY),
		.exempt = json_add(NULL, NULL, JSON_ARRAY),
		.audit = -1,
	};

	if (opt->json && opt->prometheus)
		die(STATUS_USAGE, "give either --json or --prometheus, not both");
	machine_read(&h.machine);
	check_meltdown(&h);
	check_settings(&h);
	check_exemptions(&h);
	if (opt->audit)
		check_isolation(&h);

	if (opt->prometheus) {
		print_metrics(&h);
	} else if (opt->json) {
		machine_record(&h.machine, result);
		record_state(result, &h);
		json_add_alias(result, "exempt_processes", h.exempt);
		result_print(result);
	} else {
		printf("%s | ignored=%ld exempt=%ld\n", summary_of(&h), json_count(h.ignored),
		       h.nr_exempt);
	}
	return (enum status)h.state;
}
