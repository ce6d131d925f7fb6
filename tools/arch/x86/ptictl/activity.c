// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "activity.h"
#include "knobs.h"
#include "processes.h"
#include "slices.h"
#include "watch.h"

/*
 * What watching may cost, as shares of the workload's CPU time: tracing, and each of ptictl's
 * two jobs. Those may always have that much of one CPU. Tracing can slow a process that only
 * makes system calls by a third.
 */
#define TRACING_SHARE	0.012
#define OWN_SHARE	0.007
/* How much of the time tracing is on */
#define LEAST_DUTY	0.03
#define MOST_DUTY	0.5
#define ENOUGH_SLICES	4
#define PERIOD_NS	250e6
/* How long ptictl looks at a workload before it traces it */
#define FIRST_LOOK_NS	30e6
#define NAP_NS		100e6

/* The cycles that tracing adds to a system call, and to a switch of what is watched */
#define TRACED_CALL	300
#define TRACED_SWITCH	2000
/* Once an event for a thread has been open, each switch takes this much more for a second. */
#define HOOKED_SWITCH	350
#define HOOKED_NS	1e9
/* The TLB misses that tracing adds to a call, where each entry empties the TLB */
#define TRACED_MISSES	10
/* The most system time that a call is taken to need, in cycles, where nothing counts them */
#define LONGEST_CALL	50000

struct watcher {
	struct watch watch;
	struct usage usage;
	struct slices slices;
	struct probes probes;
	double traced_call, period, last_slice, next_slice, next_update, last_update;
};

static double own_cpu_ns(void)
{
	struct timespec used;

	clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &used);
	return used.tv_sec * 1e9 + used.tv_nsec;
}

static double cpu_ns_of(const struct usage *usage)
{
	return usage->counted[USER_NS] + usage->counted[SYSTEM_NS];
}

static void update(struct watcher *w)
{
	if (usage_update(&w->usage))
		w->last_update = now_ns();
	else
		w->watch.cut_short = true;
}

/* The share of the time for which tracing can be afforded, going by the slices so far */
static double duty(const struct watcher *w)
{
	double elapsed = w->last_update - w->watch.start, cycles, affordable;

	if (!w->slices.ns)
		return LEAST_DUTY;
	cycles = w->slices.counters[CALLS].sum * w->traced_call * elapsed / w->slices.ns;
	cycles += w->usage.counted[SWITCHES] * TRACED_SWITCH;
	affordable = TRACING_SHARE * cpu_ns_of(&w->usage) / (cycles * w->probes.cycle_ns);
	return fmin(MOST_DUTY, fmax(LEAST_DUTY, affordable));
}

/* The time in which ptictl can afford the CPU time that it has used @since */
static double time_to_afford(const struct watcher *w, double since)
{
	double cpus = cpu_ns_of(&w->usage) / (w->last_update - w->watch.start);

	return (own_cpu_ns() - since) / OWN_SHARE / fmax(1, cpus);
}

/* A process that does little but switch needs slices so far apart that the hook goes again. */
static bool switches_too_often(const struct watcher *w, double now)
{
	double share = w->usage.counted[SWITCHES] * HOOKED_SWITCH * w->probes.cycle_ns /
		       fmax(FIRST_LOOK_NS, cpu_ns_of(&w->usage));

	return w->usage.pid >= 0 && share > TRACING_SHARE &&
	       now - (w->last_slice ?: w->watch.start) < HOOKED_NS * share / TRACING_SHARE;
}

/* The periods vary, so that they cannot fall in step with the workload. */
static void step(void *data)
{
	struct watcher *w = data;
	double start = now_ns(), left = w->watch.start + watch_seconds(&w->watch) * 1e9 - start;
	double used = own_cpu_ns();

	if (start < w->next_slice) {
		usleep(fmax(0, fmin(fmin(w->next_slice - start, left), NAP_NS)) / 1000);
		return;
	}
	/* Many processes take long to look at, so some slices have to do with an older list. */
	if (start >= w->next_update) {
		update(w);
		w->next_update = start + time_to_afford(w, used);
		used = own_cpu_ns();
	}
	w->next_slice = start + w->period;
	if (w->watch.cut_short || switches_too_often(w, start))
		return;
	w->last_slice = start;
	slices_take(&w->slices, &w->usage, fmax(0, fmin(duty(w) * w->period, left)));
	/* To close the events can take long, as the kernel waits for a grace period. */
	w->period = fmax(fmax(PERIOD_NS, now_ns() - start), time_to_afford(w, used));
	w->next_slice = start + w->period * (0.75 + drand48() / 2);
}

static void assume(struct activity *a, const char *id, const char *text)
{
	struct json *item = json_add(a->assumed, NULL, JSON_OBJECT);

	json_add_string(item, "id", id);
	json_add_string(item, "text", text);
}

static const char *why_lacking(const struct slices *s, enum counter event)
{
	const char *why = s->counters[event].lacking ?: s->counters[CLOCK].lacking;

	if (why)
		return why;
	if (!s->ns)
		return "to trace a workload that switches so often takes more --seconds";
	return s->count ? "the hardware's counters did not move" :
			  "the workload did not run while they were counted";
}

static struct range total_of(const struct activity *a, const struct watcher *w, enum counter event)
{
	double clock = a->pid < 0 ? a->seconds * 1e9 * sysconf(_SC_NPROCESSORS_ONLN) : a->cpu_ns;

	return scaled(slices_rate(&w->slices, event, a->seconds * 1e9), clock);
}

/* A tick that comes as a call ends counts as user time, so up to half may be missing. */
static void guess_calls(struct activity *a, const struct watcher *w)
{
	double system = w->usage.counted[SYSTEM_NS] / a->probes.cycle_ns;
	double most = fmin(2 * w->usage.counted[SYSTEM_NS] + LEAST_CPU_NS / 2, a->cpu_ns) /
		      a->probes.cycle_ns / a->probes.call;
	double least = fmax(w->usage.counted[IO_CALLS], system / LONGEST_CALL - a->faults.high);

	a->calls = between(fmin(fmax(0, least), most), most);
	assume(a, "calls",
	       format("System calls were not counted: %s. Their number is guessed from the system "
		      "time, which makes the ranges wide.", why_lacking(&w->slices, CALLS)));
}

/* A workload that is slowed in the slices makes fewer calls in them. */
static void count_calls(struct activity *a, const struct watcher *w)
{
	double cycles = a->cpu_ns / a->probes.cycle_ns;

	a->calls = total_of(a, w, CALLS);
	if (w->slices.count < ENOUGH_SLICES)
		assume(a, "sample",
		       format("Only %ld sample(s) of the system calls stand for the whole time, "
			      "which makes the ranges wide. Give more --seconds.",
			      w->slices.count));
	a->calls.high /= fmax(0.5, 1 - a->calls.high * w->traced_call / cycles);
}

static void count_flushes(struct activity *a, const struct watcher *w)
{
	if (slices_have(&w->slices, PAGE_FLUSHES)) {
		a->page_flushes = total_of(a, w, PAGE_FLUSHES);
		a->range_flushes = total_of(a, w, RANGE_FLUSHES);
		a->full_flushes = total_of(a, w, FULL_FLUSHES);
		return;
	}
	a->page_flushes = between(0, a->faults.high);
	a->range_flushes = between(0, a->faults.high / 8);
	a->full_flushes = between(0, a->faults.high / 32);
	assume(a, "flushes",
	       format("TLB flushes were not counted: %s. Up to one is assumed for each fault.",
		      why_lacking(&w->slices, PAGE_FLUSHES)));
}

static void count_misses(struct activity *a, const struct watcher *w)
{
	a->tlb_misses = exactly(NAN);
	if (slices_have(&w->slices, DATA_MISSES) && slices_have(&w->slices, CODE_MISSES))
		a->tlb_misses = plus(total_of(a, w, DATA_MISSES), total_of(a, w, CODE_MISSES));
	else
		assume(a, "misses",
		       format("TLB misses were not counted: %s. They are estimated from the time "
			      "between two entries into the kernel.",
			      why_lacking(&w->slices, DATA_MISSES)));
}

/* Only an interrupt that finds user mode pays. Nothing says which CPU or process it found. */
static struct range count_interrupts(const struct activity *a, const struct usage *u)
{
	double all = a->seconds * 1e9 * sysconf(_SC_NPROCESSORS_ONLN);
	double busy = fmax(a->cpu_ns, u->machine[USER_NS] + u->machine[SYSTEM_NS]);

	return scaled(between(1 / fmax(all, busy), 1 / busy), u->machine[INTERRUPTS] * a->user_ns);
}

static void work_out(struct activity *a, const struct watcher *w)
{
	struct range cycles;

	/* The workload's CPUs may have another clock rate than the one that ran the probes. */
	if (slices_have(&w->slices, CYCLES)) {
		cycles = total_of(a, w, CYCLES);
		a->probes.cycle_ns = 2 * a->cpu_ns / (cycles.low + cycles.high);
	}

	/* Some faults are the kernel's own, on behalf of the process. */
	a->faults = between(0.8 * w->usage.counted[FAULTS], w->usage.counted[FAULTS]);
	if (w->usage.ignores_children && slices_have(&w->slices, PAGE_FAULTS))
		a->faults.high = fmax(a->faults.high, total_of(a, w, PAGE_FAULTS).high);
	a->switches = exactly(w->usage.counted[SWITCHES]);
	/* A thread that ends takes its count of switches along. */
	if (a->forked && slices_have(&w->slices, TASK_SWITCHES))
		a->switches.high = fmax(a->switches.high, total_of(a, w, TASK_SWITCHES).high);
	a->interrupts = count_interrupts(a, &w->usage);
	if (slices_have(&w->slices, CALLS))
		count_calls(a, w);
	else
		guess_calls(a, w);
	count_flushes(a, w);
	count_misses(a, w);
}

/* The slices have seen the children that /proc has forgotten. */
static void add_forgotten(struct activity *a, const struct watcher *w)
{
	double seen = w->slices.counters[CLOCK].sum / w->slices.ns * a->seconds * 1e9;

	if (seen > a->cpu_ns) {
		a->user_ns += (seen - a->cpu_ns) / 2;
		a->cpu_ns = seen;
	}
	assume(a, "children",
	       "A process ignores SIGCHLD, so the kernel keeps no counts of its children once they "
	       "end. Short-lived ones may be missing; the whole machine's estimate has them.");
}

/* How much of the workload is exempt. Nothing says how much the exempt processes run. */
static struct range exempt_share(const struct usage *u)
{
	size_t exempt = 0, i;

	if (equal(setting_read("exempt_processes") ?: "0", "0"))
		return exactly(0);
	if (u->pid < 0)
		return between(0, 1);
	for (i = 0; i < u->tree.nr_processes; i++)
		exempt += process_is_exempt(u->tree.processes[i].pid);
	return between(exempt == u->tree.nr_processes, exempt > 0);
}

void activity_watch(struct activity *a, const struct options *opt, bool empties_tlb)
{
	struct watcher w = { .probes = probe_cpu(), .period = PERIOD_NS };
	struct range exempt;

	w.traced_call = TRACED_CALL + empties_tlb * TRACED_MISSES * w.probes.miss;
	slices_start(&w.slices);
	usage_start(&w.usage, opt->pid);
	exempt = exempt_share(&w.usage);
	srand48(now_ns());
	watch_prepare(&w.watch, opt);
	w.next_slice = now_ns() + FIRST_LOOK_NS;
	watch_run(&w.watch, step, &w);
	update(&w);

	*a = (struct activity){
		.pid = w.usage.pid,
		.name = w.usage.name,
		.processes = w.usage.most_processes,
		.forked = w.usage.forked,
		.ended = w.watch.cut_short,
		.seconds = fmax(0, w.last_update - w.watch.start) / 1e9,
		.cpu_ns = cpu_ns_of(&w.usage),
		.exempt = exempt,
		.user_ns = w.usage.counted[USER_NS],
		.probes = w.probes,
		.assumed = json_add(NULL, NULL, JSON_ARRAY),
	};
	if (w.usage.ignores_children)
		add_forgotten(a, &w);
	/* A child may have run a program of its own, which need not be exempt. */
	if (a->forked)
		a->exempt.low = 0;
	if (a->exempt.low < a->exempt.high)
		assume(a, "exempt",
		       "Some of the processes are exempt, and may do any share of the work.");
	if (!is_idle(a))
		work_out(a, &w);
}
