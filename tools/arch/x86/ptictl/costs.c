// SPDX-License-Identifier: GPL-2.0
#include "costs.h"

/*
 * Cycles for the two CR3 writes of an entry, and the instructions around them. Hansen
 * measured 108 and 124 for a write that flushes, and Behrens 191 and 206 with PCID.
 */
#define SWITCHING_PCID		between(340, 500)
#define SWITCHING_NO_PCID	between(220, 430)
/* One LFENCE for a system call, two for other entries, and some tests */
#define SWITCHING_EXEMPT	between(35, 80)
/* Hansen's cycles for one page */
#define INVPCID			350
#define INVLPG			216
/* Above this many pages, the kernel flushes the whole address space. */
#define FLUSH_CEILING		33
/* The cycles to flush all Global entries, and then to load the kernel's again */
#define GLOBAL_FLUSH		between(800, 2000)
/* The fewest that a miss is taken to cost, and the most misses that a flush of a PCID is */
#define CHEAPEST_MISS		15
#define REFILL			300
/* The most misses that PTI causes with PCID, for an entry and for a switch */
#define PCID_MISSES		2
#define SWITCH_MISSES		40
/* The misses of getppid() without PCID */
#define BARE_MISSES		9
/* The fewest for an interrupt without PCID, which may find a loop on one page */
#define TICK_MISSES		10
/* Behrens measured 4,537 and 5,573 cycles. */
#define IBPB			5000

/* Entries for each switch at which pti_user_global=auto surely promotes, and surely does not */
#define PROMOTED_ABOVE		20
#define NEVER_PROMOTED		4
/* Another kernel or setting moves PTI's cost by up to this share, as pages fall elsewhere. */
#define NOISE			0.1
/* And the rest of the CPU time by this share */
#define FINEST			0.0005

struct workload {
	const struct activity *a;
	struct range entries;
	/* The cycles of a TLB miss */
	double miss;
};

static double middle(struct range r)
{
	return (r.low + r.high) / 2;
}

/*
 * Without PCID, each entry is followed by a miss for each page that is used before the next.
 * That grows with the logarithm of the work between the two. But a loop can run for any
 * time on a few pages, so the lower bound soon stops growing.
 */
static double fewest_misses(double work)
{
	return 6 + 9 * log1p(fmin(work, 8000) / 200);
}

static double most_misses(double work)
{
	return BARE_MISSES + 13 * log1p(work / 100);
}

/* The work is the time between two entries, less a bare call and any misses that it has now. */
static double misses_for(const struct workload *w, double (*bound)(double work), double entries,
			 bool as_now)
{
	const struct activity *a = w->a;
	double time = fmax(0, a->cpu_ns / a->probes.cycle_ns / fmax(1, entries) - a->probes.call);
	struct range work = between(as_now ? 0 : time, time);

	while (work.high - work.low > 1) {
		if (middle(work) + (bound(middle(work)) - BARE_MISSES) * w->miss > time)
			work.high = middle(work);
		else
			work.low = middle(work);
	}
	return bound(work.low);
}

/* The hardware counts the misses that PTI does not cause too, so its figure is an upper bound. */
static struct range misses_without_pcid(const struct workload *w, bool as_now)
{
	double ticks = w->a->interrupts.low, others = w->entries.low - ticks;
	struct range misses, counted = w->a->tlb_misses;

	misses.low = others * misses_for(w, fewest_misses, w->entries.low, as_now) +
		     ticks * TICK_MISSES;
	misses.high = w->entries.high * misses_for(w, most_misses, w->entries.high, as_now);
	if (!as_now || isnan(counted.high))
		return misses;
	return between(fmin(misses.low, counted.low / 2), fmin(4 * misses.high, counted.high));
}

/* Each process takes two of the few PCIDs that a TLB holds, and a page can be in it twice. */
static struct range misses_with_pcid(const struct workload *w)
{
	return between(0, fmin(PCID_MISSES * w->entries.high + SWITCH_MISSES * w->a->switches.high,
			       w->a->tlb_misses.high));
}

static double flushed_pages(const struct activity *a)
{
	return a->page_flushes.high + FLUSH_CEILING * a->range_flushes.high;
}

static double refills(const struct workload *w)
{
	return (w->a->page_flushes.high + w->a->range_flushes.high) * REFILL * w->miss;
}

/* The user PCID is flushed page by page, or else whole. */
static struct range flushing(const struct workload *w, const struct machine *m)
{
	if (!m->pcid.used)
		return exactly(0);
	if (!m->invpcid.used || equal(m->policies.current, "deferred"))
		return between(0, refills(w));
	return between(0, flushed_pages(w->a) * INVPCID);
}

/* Without SMEP only data is Global. The kernel's own misses stay in either case. */
static struct range user_misses(struct range misses, const struct machine *m)
{
	return scaled(misses, m->smep ? 2. / 3 : 1. / 3);
}

static struct range global_flushes(const struct activity *a)
{
	return times(plus(a->switches, a->full_flushes), GLOBAL_FLUSH);
}

static void add_causes(struct costs *c, const struct workload *w, const struct machine *m)
{
	struct range switching = m->pcid.used ? SWITCHING_PCID : SWITCHING_NO_PCID;
	struct range misses = m->pcid.used ? misses_with_pcid(w) :
					     misses_without_pcid(w, equal(m->mode, "nopcid"));
	struct range exempt = w->a->exempt, isolated = minus(exactly(1), exempt);
	int i;

	c->causes[BY_FLUSHES] = flushing(w, m);
	if (uses_user_global(m)) {
		misses.low -= user_misses(misses, m).low;
		c->causes[BY_FLUSHES].high += global_flushes(w->a).high;
	}
	c->causes[BY_FLUSHES] = times(c->causes[BY_FLUSHES], isolated);
	c->causes[BY_MISSES] = times(scaled(misses, w->miss), isolated);

	switching = plus(times(switching, isolated),
			 times(SWITCHING_EXEMPT, between(exempt.high, exempt.low)));
	c->causes[BY_CALLS] = times(w->a->calls, switching);
	c->causes[BY_FAULTS] = times(w->a->faults, switching);
	c->causes[BY_INTERRUPTS] = times(w->a->interrupts, switching);
	for (i = 0; i < NR_CAUSES; i++)
		c->total = plus(c->total, c->causes[i]);
}

static void add_user_global(struct costs *c, const struct workload *w, const struct machine *m)
{
	struct range flushes = plus(w->a->switches, w->a->full_flushes);
	struct range gain = minus(user_misses(c->causes[BY_MISSES], m), global_flushes(w->a));
	double noise = NOISE * middle(c->total);

	/* VirtualBox intercepts CR4 writes, so far fewer processes are promoted there. */
	c->promotable = w->entries.low > PROMOTED_ABOVE * flushes.high &&
			!equal(m->hypervisor, "VirtualBox");
	c->user_global = between(c->promotable ? gain.low : -noise, noise);
	if (w->entries.high > NEVER_PROMOTED * flushes.low)
		c->user_global.high = fmax(noise, gain.high);
}

static void add_policies(struct costs *c, const struct workload *w, const struct machine *m)
{
	struct range noise = between(-NOISE * middle(c->total), NOISE * middle(c->total));
	double pages = flushed_pages(w->a);

	if (!m->pcid.used)
		c->default_policy = between(0, (pages - w->a->page_flushes.high) * INVLPG);
	else if (m->invpcid.used && !equal(m->policies.current, "deferred"))
		c->default_policy = between(0, pages * (INVPCID - INVLPG));
	else
		c->default_policy = between(-pages * INVLPG, refills(w));
	c->default_policy = plus(c->default_policy, noise);
	c->deferred_policy = plus(between(-refills(w), pages * INVPCID), noise);
}

/*
 * What goes of @cost, if a step leaves @each cycles for each entry and @more besides. The
 * cost and the entries are high or low together, and such a step cannot lose.
 */
static struct range saving(const struct workload *w, struct range cost, double each, double more)
{
	return between(fmax(0, cost.low - each * w->entries.low - more),
		       fmax(0, cost.high - each * w->entries.low));
}

struct costs work_out_costs(const struct activity *a, const struct machine *m)
{
	struct workload w = {
		.a = a,
		.entries = plus(a->calls, plus(a->faults, a->interrupts)),
		.miss = fmax(CHEAPEST_MISS, a->probes.miss),
	};
	double cycles = a->cpu_ns / a->probes.cycle_ns;
	struct range blur = between(-FINEST * cycles, FINEST * cycles);
	struct costs c = { };

	add_causes(&c, &w, m);
	c.pcid = saving(&w, c.causes[BY_MISSES], w.miss * PCID_MISSES / 2,
			w.miss * SWITCH_MISSES / 2 * a->switches.high);
	c.exemption = saving(&w, c.total, middle(SWITCHING_EXEMPT), 0);
	add_user_global(&c, &w, m);
	add_policies(&c, &w, m);

	c.user_global = plus(c.user_global, blur);
	c.default_policy = plus(c.default_policy, blur);
	c.deferred_policy = plus(c.deferred_policy, blur);
	c.exemption = plus(c.exemption, blur);
	if (has_word(m->flags, "ibpb"))
		c.ibpb_share = fmin(1, a->switches.high * IBPB / cycles);
	return c;
}
