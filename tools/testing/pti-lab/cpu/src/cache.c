// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A set-associative cache tagged by PCID, for the TLB and for the
 * paging-structure caches. It drops an entry only when told to or when a set
 * is full.
 *
 * QEMU's own soft TLB sits in front of the TLB, and must hold nothing that the
 * TLB does not. Every CR3 write empties it, so it has only the current PCID's
 * entries and Global ones.
 */
#include "lab.h"

void cache_setup(struct cache *cache, CPUX86State *env, unsigned int sets, unsigned int ways)
{
	cache->env = env;
	cache->sets = sets;
	cache->ways = ways;
	cache->entries = g_new0(struct cached, (size_t)sets * ways);
}

static bool is_live(const struct cache *cache, const struct cached *entry)
{
	if (entry->born <= cache->all_flushed)
		return false;
	return entry->global || (entry->born > cache->nonglobal_flushed &&
				 entry->born > cache->pcid_flushed[entry->pcid]);
}

static struct cached *set_of(const struct cache *cache, uint64_t va, int level)
{
	return &cache->entries[((va >> level_shift(level)) & (cache->sets - 1)) * cache->ways];
}

/* Of several matches, return the oldest: it is the likeliest to be stale. */
struct cached *cache_find(struct cache *cache, uint64_t va, int level, unsigned int pcid,
			  bool globals)
{
	struct cached *entry = set_of(cache, va, level), *found = NULL;
	unsigned int way;

	va &= -1ULL << level_shift(level);
	/* Ways fill in order, so one that was never used ends the set. */
	for (way = 0; way < cache->ways && entry->level; way++, entry++) {
		if (entry->va == va && entry->level == level &&
		    (entry->global ? globals : entry->pcid == pcid) && is_live(cache, entry) &&
		    (!found || entry->born < found->born))
			found = entry;
	}
	return found;
}

/* The next entry that @pcid can use after @entry, which is NULL at first and at last */
const struct cached *cache_next(const struct cache *cache, const struct cached *entry,
				unsigned int pcid)
{
	size_t i = entry ? entry - cache->entries + 1 : 0;

	for (; i < (size_t)cache->sets * cache->ways; i++) {
		entry = &cache->entries[i];
		if (!entry->level)
			i += cache->ways - 1 - i % cache->ways;
		else if ((entry->global || entry->pcid == pcid) && is_live(cache, entry))
			return entry;
	}
	return NULL;
}

static void drop_from_soft_tlb(struct cache *cache, const struct cached *entry)
{
	if (!cache->is_tlb || (!entry->global && entry->pcid != current_pcid(cache->env)))
		return;
	if (entry->level == 1)
		tlb_flush_page(env_cpu(cache->env), entry->va);
	else
		tlb_flush(env_cpu(cache->env));
}

/* The entry of @set that was used last before @time, or NULL */
static struct cached *latest_before(const struct cache *cache, struct cached *set, uint64_t time)
{
	struct cached *entry, *latest = NULL;

	for (entry = set; entry < set + cache->ways; entry++) {
		if (entry->used < time && (!latest || entry->used > latest->used))
			latest = entry;
	}
	return latest;
}

/*
 * The soft TLB holds only each set's recent entries, whose use does not change the
 * order. So it does not matter which hits it hides. With one, the order is exact LRU.
 */
void cache_use(struct cache *cache, struct cached *entry)
{
	struct cached *set = set_of(cache, entry->va, entry->level), *last = NULL;
	unsigned int n;

	if (!cache->lru)
		return;
	for (n = 0; n < cache->recent; n++) {
		last = latest_before(cache, set, last ? last->used : UINT64_MAX);
		if (!last || last == entry)
			return;
	}
	if (is_live(cache, last))
		drop_from_soft_tlb(cache, last);
	entry->used = ++cache->now;
}

void cache_fill(struct cache *cache, const struct cached *entry)
{
	struct cached *set = set_of(cache, entry->va, entry->level), *victim = set;
	unsigned int way;

	for (way = 1; way < cache->ways && is_live(cache, victim); way++) {
		if (!is_live(cache, &set[way]) || set[way].used < victim->used)
			victim = &set[way];
	}
	if (cache->is_tlb && is_live(cache, victim)) {
		lab_count(cache->env, LAB_TLB_EVICTIONS);
		drop_from_soft_tlb(cache, victim);
	}

	*victim = *entry;
	victim->used = 0;
	cache_use(cache, victim);
	victim->born = ++cache->now;
	victim->used = victim->born;
}

/* Drop whatever would be used to translate @va, at any level. */
void cache_flush_address(struct cache *cache, uint64_t va, unsigned int pcid, bool globals)
{
	struct cached *entry;
	int level;

	for (level = 1; level <= 5; level++) {
		while ((entry = cache_find(cache, va, level, pcid, globals))) {
			drop_from_soft_tlb(cache, entry);
			entry->born = 0;
		}
	}
}

/* Global entries stay. */
void cache_flush_pcid(struct cache *cache, unsigned int pcid)
{
	cache->pcid_flushed[pcid] = cache->now;
	if (cache->is_tlb && pcid == current_pcid(cache->env))
		tlb_flush(env_cpu(cache->env));
}

void cache_flush_all(struct cache *cache, bool globals)
{
	if (globals)
		cache->all_flushed = cache->now;
	else
		cache->nonglobal_flushed = cache->now;
	if (cache->is_tlb)
		tlb_flush(env_cpu(cache->env));
}
