// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Translation with four or five levels: the TLB, then the paging-structure
 * caches, then memory (SDM 4.10.3.2). Whatever may be cached is.
 */
#include "lab.h"

#define ALL_RIGHTS	(PG_RW_MASK | PG_USER_MASK)

/* Guests of an SVM hypervisor, and the 32-bit paging modes, are left to QEMU. */
bool lab_translates(CPUX86State *env)
{
	return (env->hflags & (HF_LMA_MASK | HF_GUEST_MASK)) == HF_LMA_MASK;
}

static bool has_reserved_bit(CPUX86State *env, uint64_t pte, int level)
{
	uint64_t reserved = PG_ADDRESS_MASK & (-1ULL << env_archcpu(env)->phys_bits);
	bool gbpages = env->features[FEAT_8000_0001_EDX] & CPUID_EXT2_PDPE1GB;

	if (!(env->efer & MSR_EFER_NXE))
		reserved |= PG_NX_MASK;
	if (level > (gbpages ? 3 : 2))
		reserved |= PG_PSE_MASK;
	if (level > 1 && is_leaf(pte, level))
		reserved |= MAKE_64BIT_MASK(13, level_shift(level) - 13);
	return pte & reserved;
}

/* SDM 4.10.2.2: R/W and U/S must be set at every level, and XD at any. */
static uint64_t combine_rights(uint64_t rights, uint64_t pte)
{
	return (rights & pte & ALL_RIGHTS) | ((rights | pte) & PG_NX_MASK);
}

/* Start at the deepest table that a paging-structure cache leads to, or at CR3. */
static struct cached walk_start(CPUX86State *env, uint64_t va)
{
	int top = top_level(env), level;
	struct cached *entry;

	for (level = 2; level <= top; level++) {
		entry = cache_find(&env->lab->walks, va, level, current_pcid(env), false);
		if (entry)
			return *entry;
	}
	return (struct cached){
		.pte = env->cr[3], .rights = ALL_RIGHTS, .level = top + 1,
		.pcid = current_pcid(env),
	};
}

/*
 * Walk to the leaf for @va, and cache each entry on the way. Nothing is cached
 * unless it is present, free of reserved bits, and marked accessed (SDM 4.10.2.3
 * and 4.10.3.1). With @write, also mark the leaf dirty if it allows the write.
 */
static enum lab_walk walk(CPUX86State *env, uint64_t va, bool write, struct cached *leaf)
{
	struct cached at = walk_start(env, va);

	for (;;) {
		int level = at.level - 1;
		hwaddr slot = (at.pte & PG_ADDRESS_MASK) + 8 * extract64(va, level_shift(level), 9);
		uint64_t *host, pte, rights, marked;

		/* A table outside RAM, as a freed one may lead to, reads as empty. */
		probe_access_full_mmu(env, slot, 0, MMU_DATA_LOAD, MMU_PHYS_IDX, (void **)&host,
				      NULL);
		pte = host ? qatomic_read(host) : 0;
		if (!(pte & PG_PRESENT_MASK))
			return LAB_NOT_PRESENT;
		if (has_reserved_bit(env, pte, level))
			return LAB_RESERVED_BIT;

		rights = combine_rights(at.rights, pte);
		marked = pte | PG_ACCESSED_MASK;
		if (write && is_leaf(pte, level) &&
		    ((rights & PG_RW_MASK) || !(env->cr[0] & CR0_WP_MASK)))
			marked |= PG_DIRTY_MASK;
		if (marked != pte && qatomic_cmpxchg(host, pte, marked) != pte)
			continue;

		at.va = va & (-1ULL << level_shift(level));
		at.pte = marked;
		at.rights = rights;
		at.level = level;
		if (is_leaf(pte, level))
			break;
		if (options(env)->walk_caches)
			cache_fill(&env->lab->walks, &at);
	}

	/* SDM 4.10.2.4 */
	at.global = (at.pte & PG_GLOBAL_MASK) && (env->cr[4] & CR4_PGE_MASK);
	cache_fill(&env->lab->tlb, &at);
	*leaf = at;
	return LAB_MAPPED;
}

/* SDM 4.10.4.2: if pages of several sizes match, any may be used. Take the oldest. */
static struct cached *tlb_find(CPUX86State *env, uint64_t va)
{
	struct cached *entry, *found = NULL;
	int level;

	for (level = 1; level <= 3; level++) {
		entry = cache_find(&env->lab->tlb, va, level, current_pcid(env), true);
		if (entry && (!found || entry->born < found->born))
			found = entry;
	}
	return found;
}

/* The caller checks the access against cached rights, so spurious faults do happen. */
enum lab_walk lab_translate(CPUX86State *env, uint64_t va, struct lab_leaf *leaf)
{
	struct cached *entry = tlb_find(env, va), walked;
	enum lab_walk result;

	guard_before_translation(env);
	if (entry) {
		cache_use(&env->lab->tlb, entry);
	} else {
		/* Guess first, for a guess may evict an entry of a small TLB. */
		speculate_after_miss(env, va);
		lab_count(env, LAB_TLB_MISSES);
		entry = tlb_find(env, va);
	}
	if (!entry) {
		result = walk(env, va, false, &walked);
		if (result != LAB_MAPPED)
			return result;
		entry = &walked;
	}

	*leaf = (struct lab_leaf){ entry->pte, entry->rights, 1 << level_shift(entry->level) };
	return LAB_MAPPED;
}

/* The first write through a clean entry walks again. The caller then starts over. */
void lab_set_dirty(CPUX86State *env, uint64_t va)
{
	struct cached walked;

	cache_flush_address(&env->lab->tlb, va, current_pcid(env), true);
	walk(env, va, true, &walked);
}

bool is_cached(CPUX86State *env, uint64_t va)
{
	return tlb_find(env, va);
}

/* Translate @va without using it. Returns whether that filled the TLB. */
bool prefetch_translation(CPUX86State *env, uint64_t va)
{
	struct cached walked;

	return lab_translates(env) && is_canonical(env, va) && !is_cached(env, va) &&
	       walk(env, va, false, &walked) == LAB_MAPPED;
}
