// SPDX-License-Identifier: GPL-2.0
/*
 * For each operation of SDM 4.10.4.1, which entries stay and which go.
 *
 * Get one entry cached, change memory behind it, do the operation, and see
 * whether the CPU still uses the entry.
 */
#include "metal.h"

/* An operation is aimed at an address and, if it takes a PCID, at OTHER. */
enum { CURRENT = 1, OTHER = 2 };

/* The entries that go, as a set of the four that are tried */
enum {
	CURRENT_HERE = 1, CURRENT_ELSEWHERE = 2, OTHER_HERE = 4, OTHER_ELSEWHERE = 8,
	NONE = 0,
	ALL_CURRENT = CURRENT_HERE | CURRENT_ELSEWHERE,
	ALL_OTHER = OTHER_HERE | OTHER_ELSEWHERE,
	ALL_HERE = CURRENT_HERE | OTHER_HERE,
	ALL = ALL_CURRENT | ALL_OTHER,
};

static uint64_t with_pcid(unsigned int pcid) { return (read_cr(3) & ~0xfffUL) | pcid; }

static void nothing(uint64_t va) { }
static void page_fault(uint64_t va) { try(poke, va); }
static void invpcid_address(uint64_t va) { invpcid(0, OTHER, va); }
static void invpcid_own_address(uint64_t va) { invpcid(0, read_cr(3) & 0xfff, va); }
static void invpcid_pcid(uint64_t va) { invpcid(1, OTHER, 0); }
static void invpcid_all(uint64_t va) { invpcid(2, 0, 0); }
static void invpcid_nonglobal(uint64_t va) { invpcid(3, 0, 0); }
static void invlpg_noncanonical(uint64_t va) { invlpg(va | BIT(60)); }
static void cr3_same(uint64_t va) { write_cr(3, read_cr(3)); }
static void cr3_other(uint64_t va) { write_cr(3, with_pcid(OTHER)); }
static void cr3_noflush(uint64_t va) { write_cr(3, with_pcid(OTHER) | CR3_NOFLUSH); }
static void cr4_same(uint64_t va) { write_cr(4, read_cr(4)); }
static void cr4_pge(uint64_t va) { write_cr(4, read_cr(4) & ~CR4_PGE); }
static void cr4_smep(uint64_t va) { write_cr(4, read_cr(4) | CR4_SMEP); }
static void cr0_pg(uint64_t va) { toggle_paging(); }

static void cr4_pcide(uint64_t va)
{
	switch_to(0);
	write_cr(4, read_cr(4) & ~CR4_PCIDE);
	write_cr(4, read_cr(4) | CR4_PCIDE);
}

enum { NEEDS_PCIDE = 1, NEEDS_NO_PCIDE = 2, NEEDS_INVPCID = 4, NEEDS_SMEP = 8 };

static const struct operation {
	const char *name;
	void (*run)(uint64_t va);
	int needs;
	/* Of the TLB's ordinary and Global entries, and of the paging-structure caches */
	int pages, globals, tables;
} operations[] = {
	{ "nothing",	     nothing,	  0,		  NONE,		NONE,	  NONE },
	{ "INVLPG",	     invlpg,	  0,		  CURRENT_HERE,	ALL_HERE, ALL_CURRENT },
	{ "non-canonical INVLPG", invlpg_noncanonical, 0, NONE,		NONE,	  NONE },
	{ "page fault",	     page_fault,  0,		  CURRENT_HERE,	ALL_HERE, CURRENT_HERE },
	{ "CR3, same PCID",  cr3_same,	  0,		  ALL_CURRENT,	NONE,	  ALL_CURRENT },
	{ "CR3, other PCID", cr3_other,	  NEEDS_PCIDE,	  ALL_OTHER,	NONE,	  ALL_OTHER },
	{ "CR3, bit 63",     cr3_noflush, NEEDS_PCIDE,	  NONE,		NONE,	  NONE },
	{ "CR4, no change",  cr4_same,	  0,		  NONE,		NONE,	  NONE },
	{ "CR4.PGE",	     cr4_pge,	  0,		  ALL,		ALL,	  ALL },
	{ "CR4.PCIDE",	     cr4_pcide,	  NEEDS_PCIDE,	  ALL,		ALL,	  ALL },
	{ "CR4.SMEP",	     cr4_smep,	  NEEDS_SMEP,	  ALL_CURRENT,	NONE,	  ALL_CURRENT },
	{ "CR0.PG",	     cr0_pg,	  NEEDS_NO_PCIDE, ALL,		ALL,	  ALL },
	{ "INVPCID 0, other PCID", invpcid_address, NEEDS_INVPCID | NEEDS_PCIDE,
							  OTHER_HERE,	NONE,	  OTHER_HERE },
	{ "INVPCID 0, same PCID", invpcid_own_address, NEEDS_INVPCID,
							  CURRENT_HERE,	NONE,	  CURRENT_HERE },
	{ "INVPCID 1",	     invpcid_pcid, NEEDS_INVPCID | NEEDS_PCIDE,
							  ALL_OTHER,	NONE,	  ALL_OTHER },
	{ "INVPCID 2",	     invpcid_all, NEEDS_INVPCID,  ALL,		ALL,	  ALL },
	{ "INVPCID 3",	     invpcid_nonglobal, NEEDS_INVPCID, ALL,	NONE,	  ALL },
};

static const struct kind {
	const char *name;
	int level;
	bool is_table;
	uint64_t flags;
} kinds[] = {
	{ "4K page", 1 }, { "2M page", 2 }, { "1G page", 3 },
	{ "Global 4K page", 1, false, GLOBAL },
	{ "Global 2M page", 2, false, GLOBAL },
	{ "Global 1G page", 3, false, GLOBAL },
	{ "PDE", 2, true }, { "PDPTE", 3, true }, { "PML4E", 4, true }, { "PML5E", 5, true },
};

static bool goes(const struct operation *op, const struct kind *kind, bool pcide, int pcid,
		 bool here)
{
	uint64_t va = test_area(), probe = va, elsewhere = va + level_size(kind->level);

	reset_paging(pcide);
	switch_to(pcid);
	if (kind->is_table) {
		/* Only the cached entry at this level leads to the old mapping of the probe. */
		probe += level_size(kind->level - 1);
		map(va, 1, OLD, 0);
		map(probe, 1, OLD, 0);
		peek(va);
		*entry_for(va, kind->level) = 0;
		map(va, 1, NEW, 0);
		map(probe, 1, NEW, 0);
	} else {
		map(va, kind->level, OLD, kind->flags);
		peek(va);
		map(va, kind->level, NEW, kind->flags);
		/* Any address in a large page will do. */
		va += level_size(kind->level) - 4096;
	}

	switch_to(CURRENT);
	op->run(here ? va : elsewhere);
	switch_to(pcid);
	return peek(probe) == NEW;
}

static void test_one(const struct operation *op, const struct kind *kind, bool pcide)
{
	int want = kind->is_table ? op->tables : kind->flags ? op->globals : op->pages;
	int got = 0;

	got |= goes(op, kind, pcide, CURRENT, true) ? CURRENT_HERE : 0;
	got |= goes(op, kind, pcide, CURRENT, false) ? CURRENT_ELSEWHERE : 0;
	if (pcide) {
		got |= goes(op, kind, pcide, OTHER, true) ? OTHER_HERE : 0;
		got |= goes(op, kind, pcide, OTHER, false) ? OTHER_ELSEWHERE : 0;
	} else {
		want &= ALL_CURRENT;
	}

	if (got != want) {
		print("# the set that went is ");
		print_number(got);
		print("\n");
	}
	check(got == want, op->name, "on a", kind->name, pcide ? "with PCID" : "without PCID");
}

static bool can_run(const struct operation *op, const struct kind *kind, bool pcide)
{
	int have = (pcide ? NEEDS_PCIDE : NEEDS_NO_PCIDE) | (has_invpcid ? NEEDS_INVPCID : 0) |
		   (has_smep ? NEEDS_SMEP : 0);

	return !(op->needs & ~have) &&
	       kind->level <= (kind->is_table ? top_level : has_gbpages ? 3 : 2);
}

void test_invalidation(void)
{
	int pcide, i, j;

	for (pcide = 0; pcide <= has_pcid; pcide++) {
		for (i = 0; i < ARRAY_SIZE(operations); i++) {
			for (j = 0; j < ARRAY_SIZE(kinds); j++) {
				if (can_run(&operations[i], &kinds[j], pcide))
					test_one(&operations[i], &kinds[j], pcide);
			}
		}
	}
}
