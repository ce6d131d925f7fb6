// SPDX-License-Identifier: GPL-2.0
/* ptictl estimate: what PTI costs a running workload, and what each step would save. */
#include <stdio.h>

#include "advice.h"
#include "result.h"
#include "steps.h"

static const struct {
	const char *key, *title;
} causes[NR_CAUSES] = {
	[BY_CALLS]	= { "system_calls",	"system calls" },
	[BY_FAULTS]	= { "faults",		"page faults" },
	[BY_INTERRUPTS]	= { "interrupts",	"interrupts" },
	[BY_MISSES]	= { "tlb_misses",	"TLB misses" },
	[BY_FLUSHES]	= { "flushes",		"TLB flushes" },
};

struct estimate {
	struct machine machine;
	struct activity activity;
	struct costs costs;
	struct step steps[MAX_STEPS];
	int nr_steps;
};

/* PTI cannot take more than all of the time, but it can add more. */
static struct range share_of(const struct estimate *e, struct range cycles)
{
	struct range share = scaled(cycles, e->activity.probes.cycle_ns / e->activity.cpu_ns);

	return equal(e->machine.mode, "off") ? share : at_most(share, 1);
}

static void add_range(struct json *parent, const char *key, struct range range)
{
	struct json *object = json_add(parent, key, isnan(range.low) ? JSON_NULL : JSON_OBJECT);

	if (isnan(range.low))
		return;
	json_add_number(object, "low", range.low);
	json_add_number(object, "high", range.high);
}

static struct json *rates_of(const struct activity *a)
{
	struct json *rates = json_add(NULL, NULL, JSON_OBJECT);
	double each = 1 / a->seconds;

	add_range(rates, "system_calls", scaled(a->calls, each));
	add_range(rates, "faults", scaled(a->faults, each));
	add_range(rates, "interrupts", scaled(a->interrupts, each));
	add_range(rates, "switches", scaled(a->switches, each));
	add_range(rates, "flushes",
		  scaled(plus(a->page_flushes, plus(a->range_flushes, a->full_flushes)), each));
	add_range(rates, "tlb_misses", scaled(a->tlb_misses, each));
	return rates;
}

static void record_steps(const struct estimate *e, struct json *list)
{
	const struct step *step;
	struct json *item;

	for (step = e->steps; step < e->steps + e->nr_steps; step++) {
		item = json_add(list, NULL, JSON_OBJECT);
		json_add_string(item, "id", step->id);
		json_add_string(item, "parameter", step->parameter);
		add_range(item, "saves", share_of(e, step->saves));
		json_add_string(item, "who", who_acts(&e->machine, step->on_host));
		json_add_bool(item, "needs_series", step->needs_series);
		json_add_string(item, "how", step->how);
		json_add_string(item, "gives_up", step->gives_up);
	}
}

static void record(const struct estimate *e, struct json *result)
{
	const struct activity *a = &e->activity;
	struct json *list;
	int i;

	json_add_number(result, "pid", a->pid < 0 ? NAN : a->pid);
	json_add_string(result, "name", a->name);
	json_add_number(result, "seconds", a->seconds);
	json_add_bool(result, "ended", a->ended);
	json_add_number(result, "cpu_seconds", a->cpu_ns / 1e9);
	add_range(result, "cost", is_idle(a) ? exactly(NAN) : share_of(e, e->costs.total));

	list = json_add(result, "causes", JSON_OBJECT);
	for (i = 0; i < NR_CAUSES && !is_idle(a); i++)
		add_range(list, causes[i].key, share_of(e, e->costs.causes[i]));
	if (is_idle(a))
		json_add(result, "per_second", JSON_OBJECT);
	else
		json_add_alias(result, "per_second", rates_of(a));
	record_steps(e, json_add(result, "steps", JSON_ARRAY));
	json_add_alias(result, "assumed", a->assumed);
}

/* Two digits or so, rounded outwards by @round */
static const char *percent(double share, double (*round)(double))
{
	int decimals = fabs(share) < 0.01 ? 2 : fabs(share) < 0.1 ? 1 : 0;
	double unit = pow(10, decimals);

	return format("%.*f%%", decimals, round(100 * share * unit) / unit + 0.0);
}

static const char *percents(const struct estimate *e, struct range cycles)
{
	struct range share = share_of(e, cycles);

	return format("%s to %s", percent(share.low, floor), percent(share.high, ceil));
}

static const char *rate_text(const struct json *rates, const char *key)
{
	const struct json *rate = json_get(rates, key, JSON_OBJECT);
	double low, high;

	if (!rate)
		return "not counted";
	low = round(json_get(rate, "low", JSON_NUMBER)->number);
	high = round(json_get(rate, "high", JSON_NUMBER)->number);
	return low == high ? format("%.0f", low) : format("%.0f to %.0f", low, high);
}

static void print_cost(const struct estimate *e)
{
	const struct json *rates = rates_of(&e->activity);
	const char *total = percents(e, e->costs.total);
	int i;

	if (equal(e->machine.mode, "off"))
		printf("\nPTI is off. To turn it on would add %s to that CPU time.\n", total);
	else if (is_all_exempt(&e->activity))
		printf("\nIt is exempt, and PTI still costs %s of that CPU time.\n", total);
	else
		printf("\nPTI costs %s of that CPU time.\n", total);

	printf("\n%-18s %22s %20s\n", "Where from", "each second", "cost");
	for (i = 0; i < NR_CAUSES; i++)
		printf("%-18s %22s %20s\n", causes[i].title, rate_text(rates, causes[i].key),
		       percents(e, e->costs.causes[i]));
	printf("%-18s %22s %20s\n", "context switches", rate_text(rates, "switches"),
	       "among the misses");
}

static void print_steps(const struct estimate *e)
{
	const struct step *step;

	if (e->nr_steps)
		puts("\nWhat each step would save by itself, as a share of the CPU time");
	for (step = e->steps; step < e->steps + e->nr_steps; step++) {
		printf("\n%s: %s\n", step->parameter, percents(e, step->saves));
		print_wrapped("  ", format("%s, %s: %s", where_to_act(who_acts(&e->machine,
									       step->on_host)),
					   step->needs_series ? "with Lean PTI" : "with any kernel",
					   step->how));
		print_wrapped("  ", format("It gives up: %s", step->gives_up));
	}
}

static void print_estimate(const struct estimate *e)
{
	const struct activity *a = &e->activity;
	const char *what = a->pid < 0 ? "The whole machine" :
			   format("Process %d (%s)%s", a->pid, printable(a->name),
				  a->forked || a->processes > 1 ? " with its descendants" : "");
	const struct json *each;

	print_wrapped("", format("%s used %.2f s of CPU time in %.1f s.", what, a->cpu_ns / 1e9,
				 a->seconds));
	if (is_idle(a)) {
		puts("That is too little for an estimate. Watch it under load, or for longer.");
	} else {
		print_cost(e);
		print_steps(e);
		puts("\nAssumed");
		print_wrapped("- ", "The prices are from published measurements and from probes of "
			      "this CPU. The method has been checked against a model, and not "
			      "against hardware.");
	}
	for (each = a->assumed->first; each; each = each->next)
		print_wrapped("- ", json_get_string(each, "text"));
}

enum status cmd_estimate(const struct options *opt)
{
	struct json *result = result_new("estimate");
	static struct estimate e;
	struct request request;

	refuse_if_paused();
	machine_read(&e.machine);
	machine_record(&e.machine, result);
	request_read(&request, &e.machine);
	activity_watch(&e.activity, opt, equal(e.machine.mode, "nopcid"));

	if (e.activity.ended && is_idle(&e.activity))
		die(STATUS_FAILED, "process %d ended before it had done enough for an estimate",
		    e.activity.pid);
	if (e.activity.ended)
		complain("process %d has ended, so the estimate is for the first %.1f s",
			 e.activity.pid, e.activity.seconds);
	if (!is_idle(&e.activity)) {
		e.costs = work_out_costs(&e.activity, &e.machine);
		e.nr_steps = find_steps(e.steps, &e.costs, &e.machine, &request,
					is_all_exempt(&e.activity));
	}

	if (opt->json) {
		record(&e, result);
		result_print(result);
	} else {
		print_estimate(&e);
		result_print_caveat(result);
	}
	return STATUS_OK;
}
