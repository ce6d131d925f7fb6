// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The guard: user mode has no translation for the kernel's half, in its page
 * tables or cached, beyond the ranges that the guest has allowed.
 *
 * A CR3 write empties QEMU's soft TLB, so the first instruction in user mode after
 * it comes here. Until the next write, that check stays true unless the tables change.
 *
 * A process that may use an I/O port is trusted, and only counted. That mark is in
 * the TSS, is inherited, and owes nothing to the code under test. So is every process
 * between two commands, which the guest sends around a pause of PTI.
 */
#include "lab.h"

#define MAX_ALLOWED	512
#define NR_ENTRIES	512
#define TSS_IO_BITMAP	0x66

/* All CPUs share these. The ranges do not change once the guard is on. */
static struct { uint64_t first, last; } allowed[MAX_ALLOWED];
static unsigned int nr_allowed;
static bool guarding, trusting_all;
static uint64_t findings[LAB_NR_FINDINGS];

static bool is_allowed(uint64_t va, int level)
{
	uint64_t last = va + MAKE_64BIT_MASK(0, level_shift(level));
	unsigned int i;

	for (i = 0; i < nr_allowed; i++) {
		if (allowed[i].first <= va && last <= allowed[i].last)
			return true;
	}
	return false;
}

static uint64_t breach_in_entry(uint64_t pte, int level, uint64_t va);

/* Each of these returns the first address in reach that is not allowed, or 0. */
static uint64_t breach_in_table(uint64_t pte, int level, uint64_t va, int first)
{
	uint64_t entries[NR_ENTRIES], found = 0, i;

	cpu_physical_memory_read(pte & PG_ADDRESS_MASK, entries, sizeof(entries));
	for (i = first; i < NR_ENTRIES && !found; i++) {
		if (entries[i] & PG_PRESENT_MASK)
			found = breach_in_entry(entries[i], level, va + (i << level_shift(level)));
	}
	return found;
}

static uint64_t breach_in_entry(uint64_t pte, int level, uint64_t va)
{
	if ((int64_t)va >= 0 || is_allowed(va, level))
		return 0;
	return is_leaf(pte, level) ? va : breach_in_table(pte, level - 1, va, 0);
}

static uint64_t breach_in_cache(CPUX86State *env, struct cache *cache)
{
	const struct cached *entry = NULL;
	uint64_t found = 0;

	while (!found && (entry = cache_next(cache, entry, current_pcid(env))))
		found = breach_in_entry(entry->pte, entry->level, entry->va);
	return found;
}

static uint64_t find_breach(CPUX86State *env)
{
	int top = top_level(env);

	return breach_in_table(env->cr[3], top, -1ULL << level_shift(top + 1), NR_ENTRIES / 2) ?:
	       breach_in_cache(env, &env->lab->tlb) ?: breach_in_cache(env, &env->lab->walks);
}

static bool is_trusted(CPUX86State *env)
{
	uint16_t bitmap;

	return !cpu_memory_rw_debug(env_cpu(env), env->tr.base + TSS_IO_BITMAP, &bitmap,
				    sizeof(bitmap), false) && bitmap < env->tr.limit;
}

void guard_before_translation(CPUX86State *env)
{
	uint64_t breach;

	if (env->lab->guarded || (env->hflags & HF_CPL_MASK) != 3 ||
	    !qatomic_load_acquire(&guarding))
		return;
	env->lab->guarded = true;

	breach = find_breach(env);
	if (!breach) {
		qatomic_inc(&findings[LAB_ISOLATED_RUNS]);
	} else if (qatomic_read(&trusting_all) || is_trusted(env)) {
		qatomic_inc(&findings[LAB_TRUSTED_RUNS]);
	} else {
		qatomic_inc(&findings[LAB_BREACHES]);
		qatomic_cmpxchg(&findings[LAB_FIRST_BREACH], 0, breach);
	}
}

static bool allow(uint64_t start, uint64_t pages)
{
	if (guarding || !pages || nr_allowed == MAX_ALLOWED)
		return false;
	if (!nr_allowed || allowed[nr_allowed - 1].last + 1 != start)
		allowed[nr_allowed++].first = start;
	allowed[nr_allowed - 1].last = start + pages * TARGET_PAGE_SIZE - 1;
	return true;
}

/* Before the CPU's next instruction. With an empty soft TLB, that one comes here. */
static void check_again(CPUState *cpu, run_on_cpu_data unused)
{
	cpu_env(cpu)->lab->guarded = false;
	tlb_flush(cpu);
}

static void trust_all(bool on)
{
	CPUState *cpu;

	qatomic_set(&trusting_all, on);
	CPU_FOREACH(cpu)
		async_run_on_cpu(cpu, check_again, RUN_ON_CPU_NULL);
}

uint64_t guard_command(enum lab_command command, uint64_t a, uint64_t b)
{
	switch (command) {
	case LAB_ALLOW:
		return allow(a, b);
	case LAB_GUARD:
		qatomic_store_release(&guarding, true);
		return 1;
	case LAB_TRUST_ALL:
		trust_all(a);
		return 1;
	default:
		return a < LAB_NR_FINDINGS ? qatomic_read(&findings[a]) : 0;
	}
}
