/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The test CPU's own state.
 *
 * "SDM" is Intel's Software Developer's Manual, volume 3A, in an edition where
 * "Caching Translation Information" is section 4.10.
 */
#ifndef LAB_H
#define LAB_H

#include "qemu/osdep.h"
#include "cpu.h"
#include "exec/cputlb.h"
#include "exec/exec-all.h"

#include "hooks.h"

#define NR_PCIDS	4096
#define MAX_HELD_PCIDS	64
#define NR_RECENT	64
#define MAX_STEPS	8

/* Level 1 is the page table, and level 5 the PML5. */
static inline int level_shift(int level)
{
	return 12 + 9 * (level - 1);
}

static inline bool is_leaf(uint64_t pte, int level)
{
	return level == 1 || (pte & PG_PSE_MASK);
}

/* What one entry of a paging structure at @level said, for the addresses at @va. */
struct cached {
	uint64_t va, pte, rights;
	/* When it was filled (0 once it is dropped) and when it was last used */
	uint64_t born, used;
	uint16_t pcid;
	uint8_t level;
	bool global;
};

/* A bulk flush only notes the time: entries born before that are dead. */
struct cache {
	CPUX86State *env;
	/* The TLB, as opposed to the paging-structure caches */
	bool is_tlb, lru;
	unsigned int sets, ways;
	/* With @lru: how many of a set's latest entries keep their order when they are used */
	unsigned int recent;
	uint64_t now, all_flushed, nonglobal_flushed, pcid_flushed[NR_PCIDS];
	struct cached *entries;
};

struct step {
	uint64_t address;
	enum lab_action action;
};

struct lab_cpu {
	struct cache tlb, walks;
	uint64_t counts[LAB_NR_EVENTS];

	/* invalidate.c: with lab-tlb-pcids, those that have entries, the latest first */
	uint16_t held[MAX_HELD_PCIDS];
	unsigned int nr_held;

	/* speculate.c */
	GRand *random;
	uint64_t recent[NR_RECENT], last_flushed;
	unsigned int nr_recent;

	/* inject.c */
	struct step steps[MAX_STEPS], recording;
	unsigned int nr_steps, steps_taken;
	GHashTable *recorded;
	uint32_t storm;

	/* guard.c: user mode has been checked since the last CR3 write. */
	bool guarded;

	/* mitigations.c. The first is a count of instructions. */
	uint64_t last_verw, spec_ctrl;
};

static inline const struct lab_options *options(CPUX86State *env)
{
	return &env_archcpu(env)->lab;
}

/* SDM 4.10.1: the PCID is 0 while CR4.PCIDE is clear. */
static inline unsigned int current_pcid(CPUX86State *env)
{
	return env->cr[4] & CR4_PCIDE_MASK ? env->cr[3] & (NR_PCIDS - 1) : 0;
}

static inline int top_level(CPUX86State *env)
{
	return env->cr[4] & CR4_LA57_MASK ? 5 : 4;
}

static inline bool is_canonical(CPUX86State *env, uint64_t va)
{
	return sextract64(va, 0, env->cr[4] & CR4_LA57_MASK ? 57 : 48) == va;
}

/* cpu.c */
void count_and_charge(CPUX86State *env, enum lab_event event);

/* cache.c */
void cache_setup(struct cache *cache, CPUX86State *env, unsigned int sets, unsigned int ways);
struct cached *cache_find(struct cache *cache, uint64_t va, int level, unsigned int pcid,
			  bool globals);
const struct cached *cache_next(const struct cache *cache, const struct cached *entry,
				unsigned int pcid);
void cache_use(struct cache *cache, struct cached *entry);
void cache_fill(struct cache *cache, const struct cached *entry);
void cache_flush_address(struct cache *cache, uint64_t va, unsigned int pcid, bool globals);
void cache_flush_pcid(struct cache *cache, unsigned int pcid);
void cache_flush_all(struct cache *cache, bool globals);

/* walk.c */
bool is_cached(CPUX86State *env, uint64_t va);
bool prefetch_translation(CPUX86State *env, uint64_t va);

/* speculate.c */
void speculate_after_miss(CPUX86State *env, uint64_t va);
void speculate_after_flush(CPUX86State *env, uint64_t va);
void speculate_after_switch(CPUX86State *env);

/* guard.c */
void guard_before_translation(CPUX86State *env);
uint64_t guard_command(enum lab_command command, uint64_t a, uint64_t b);

/* stores.c */
uint64_t stores_command(CPUX86State *env, enum lab_command command, uint64_t a);

/* mitigations.c */
uint64_t mitigation_command(CPUX86State *env, uint64_t which);

/* inject.c */
void inject_after_event(CPUX86State *env);
uint64_t inject_command(CPUX86State *env, enum lab_command command, uint64_t a, uint64_t b);

#endif /* LAB_H */
