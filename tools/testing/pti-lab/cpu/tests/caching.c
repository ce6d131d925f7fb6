// SPDX-License-Identifier: GPL-2.0
/* What gets cached and when: walks, speculation, replacement, and what they cost. */
#include "metal.h"

#define NO_EXECUTE	BIT(63)
#define NR_GUESSABLE	64

static void read_page(uint64_t va)
{
	peek(va);
}

static void call_page(uint64_t va)
{
	((void (*)(void))va)();
}

static void test_rights(uint64_t va)
{
	reset_paging(false);
	map(va, 1, OLD, WRITABLE);
	peek(va);
	check((*entry_for(va, 1) & (ACCESSED | DIRTY)) == ACCESSED &&
	      (*entry_for(va, top_level) & ACCESSED), "a read sets only the accessed flags");
	poke(va);
	check(*entry_for(va, 1) & DIRTY, "a write through a clean entry sets the dirty flag");
	map(va, 1, OLD, 0);
	check(try(poke, va) == NO_EXCEPTION && !(*entry_for(va, 1) & DIRTY),
	      "a stale entry keeps its write access");

	reset_paging(false);
	map(va, 1, OLD, 0);
	peek(va);
	map(va, 1, OLD, WRITABLE);
	check(try(poke, va) == PF && try(poke, va) == NO_EXCEPTION,
	      "a stale read-only entry faults once");

	reset_paging(false);
	map(va, 1, OLD, WRITABLE);
	map(va + 4096, 1, OLD, WRITABLE);
	*entry_for(va, 2) &= ~WRITABLE;
	peek(va);
	*entry_for(va, 2) |= WRITABLE;
	check(try(poke, va + 4096) == PF && try(poke, va + 4096) == NO_EXCEPTION,
	      "a stale read-only PDE faults once");

	reset_paging(false);
	map(va, 1, OLD, 0);
	*entry_for(va, top_level) |= NO_EXECUTE;
	check(try(call_page, va) == PF && read_cr(2) == va, "XD at the top level covers a page");
}

void test_walks(void)
{
	uint64_t va = test_area();

	test_rights(va);

	reset_paging(false);
	try(read_page, va);
	map(va, 1, NEW, 0);
	check(try(read_page, va) == NO_EXCEPTION, "a missing page is not cached");

	reset_paging(false);
	map(va, 2, OLD, BIT(13));
	check(try(read_page, va) == PF, "a reserved bit faults");
	check(error_code == (PF_PRESENT | PF_RESERVED), "that fault has P and RSVD set");

	reset_paging(false);
	map(va, 3, OLD, 0);
	check(try(read_page, va) == (has_gbpages ? NO_EXCEPTION : PF), "1G pages need the feature");

	reset_paging(false);
	write_cr(4, read_cr(4) & ~CR4_PGE);
	map(va, 1, OLD, GLOBAL);
	peek(va);
	map(va, 1, NEW, GLOBAL);
	write_cr(3, read_cr(3));
	check(peek(va) == NEW, "G means nothing without CR4.PGE");

	reset_paging(false);
	map(va, 1, OLD, 0);
	map(va + 4096, 1, OLD, 0);
	peek(va);
	map(va + 4096, 1, NEW, 0);
	check(peek(va + 4096) == NEW, "without speculation an untouched page is not cached");

	if (!has_pcid)
		return;
	reset_paging(true);
	map(va, 1, OLD, 0);
	map(va + 4096, 1, OLD, GLOBAL);
	peek(va);
	peek(va + 4096);
	map(va, 1, NEW, 0);
	map(va + 4096, 1, NEW, GLOBAL);
	switch_to(1);
	check(peek(va) == NEW, "one PCID does not see another's entry");
	check(peek(va + 4096) == OLD, "every PCID sees a Global entry");
}

/* For lab-speculate=8. The set that it prints depends on the seed. */
void test_speculation(void)
{
	uint64_t va = test_area(), middle = va + NR_GUESSABLE / 2 * 4096, stale = 0;
	int i;

	reset_paging(true);
	for (i = 0; i < NR_GUESSABLE; i++)
		map(va + i * 4096, 1, OLD, 0);
	peek(middle);
	for (i = 0; i < NR_GUESSABLE; i++) {
		/* A fill leaves the accessed flag. */
		if (*entry_for(va + i * 4096, 1) & ACCESSED)
			stale |= BIT(i);
		map(va + i * 4096, 1, NEW, 0);
	}
	print("# cached: ");
	print_number(stale);
	print("\n");
	check(stale & ~BIT(NR_GUESSABLE / 2), "a miss caches untouched neighbours");
	for (i = 0; i < NR_GUESSABLE; i++) {
		if (peek(va + i * 4096) == OLD)
			stale ^= BIT(i);
	}
	check(!stale, "those pages go stale, and no others");

	reset_paging(true);
	map(va, 1, OLD, 0);
	invlpg(va);
	map(va, 1, NEW, 0);
	check(peek(va) == OLD, "a flush before the change does not help");

	reset_paging(true);
	entry_for(va, 1);
	invpcid(0, 1, va);
	switch_to(1);
	/* The new table has the page. The old, which only a cached PDE leads to, has not. */
	*entry_for(va, 2) = 0;
	map(va, 1, NEW, 0);
	check(try(read_page, va) == PF && try(read_page, va) == NO_EXCEPTION,
	      "a CR3 write alone caches a PDE");
}

/* For 16 sets of 4 ways. This program's own page is in set 0. */
void test_replacement(bool lru)
{
	uint64_t va = test_area() + 5 * 4096, stride = 16 * 4096;
	uint64_t evictions;
	int i;

	reset_paging(false);
	for (i = 0; i < 5; i++)
		map(va + i * stride, 1, OLD, 0);
	evictions = lab_command(LAB_COUNT, LAB_TLB_EVICTIONS, 0);
	for (i = 0; i < 4; i++)
		peek(va + i * stride);
	peek(va);
	peek(va + 4 * stride);
	check(lab_command(LAB_COUNT, LAB_TLB_EVICTIONS, 0) == evictions + 1, "a full set evicts");

	for (i = 0; i < 5; i++)
		map(va + i * stride, 1, NEW, 0);
	check(peek(va + !lru * stride) == OLD && peek(va + lru * stride) == NEW,
	      lru ? "the entry used longest ago goes" : "the entry filled first goes");
}

/* For 16 sets of 4 ways, of which the latest 2 are recent */
void test_recent(void)
{
	uint64_t va = test_area() + 5 * 4096, stride = 16 * 4096;
	int i;

	reset_paging(false);
	for (i = 0; i < 6; i++)
		map(va + i * stride, 1, OLD, 0);
	for (i = 0; i < 4; i++)
		peek(va + i * stride);
	/* From the oldest, the order is then 1, 2, 3, 0. Two more push out 1 and 2. */
	peek(va + 2 * stride);
	peek(va);
	for (i = 4; i < 6; i++)
		peek(va + i * stride);

	for (i = 0; i < 4; i++)
		map(va + i * stride, 1, NEW, 0);
	check(peek(va) == OLD, "a hit on an older entry makes it the latest");
	check(peek(va + 3 * stride) == OLD && peek(va + 2 * stride) == NEW,
	      "a hit on a recent entry changes no order");
}

/* For a TLB that holds 4 PCIDs */
void test_pcids(void)
{
	uint64_t va = test_area(), global = va + 4096;
	int pcid;

	reset_paging(true);
	map(va, 1, OLD, 0);
	map(global, 1, OLD, GLOBAL);
	for (pcid = 1; pcid <= 4; pcid++) {
		switch_to(pcid);
		peek(global);
		peek(va);
	}
	map(va, 1, NEW, 0);
	map(global, 1, NEW, GLOBAL);

	switch_to(1);
	check(peek(va) == OLD, "four PCIDs keep their entries");
	switch_to(5);
	switch_to(3);
	check(peek(va) == OLD, "a fifth spares the three that were loaded last");
	switch_to(2);
	check(peek(va) == NEW, "and takes the place of the other");
	switch_to(6);
	check(peek(global) == OLD, "a Global entry outlasts its PCID");
}

static void two_invlpgs(void)
{
	invlpg(test_area());
	invlpg(test_area());
}

static void two_lfences(void)
{
	asm volatile("lfence; mfence; lfence");
}

static void two_verws(void)
{
	asm volatile("verw %w0; verr %w0; verw %w0" : : "r" (0) : "cc");
}

static void two_ibpbs(void)
{
	const uint32_t pred_cmd = 0x49;

	asm volatile("wrmsr; wrmsr" : : "c" (pred_cmd), "a" (1), "d" (0));
	asm volatile("wrmsr" : : "c" (pred_cmd), "a" (0), "d" (0));
}

static void check_cost(const char *name, enum lab_event event, void (*twice)(void), uint64_t cost)
{
	uint64_t count = lab_command(LAB_COUNT, event, 0), start, ticks;

	start = __builtin_ia32_rdtsc();
	twice();
	ticks = __builtin_ia32_rdtsc() - start;
	check(lab_command(LAB_COUNT, event, 0) == count + 2, name, "is counted");
	check(lab_command(LAB_TOTAL, event, 0) == count + 2, name, "is in the total");
	check(ticks >= 2 * cost && ticks < 2 * cost + 100, name, "advances the clock by its cost");
}

/* For -icount with these costs, where an instruction takes one tick */
void test_costs(void)
{
	check_cost("INVLPG", LAB_INVLPGS, two_invlpgs, 1000);
	check_cost("LFENCE", LAB_LFENCES, two_lfences, 2000);
	check_cost("VERW", LAB_VERWS, two_verws, 3000);
	check_cost("IBPB", LAB_IBPBS, two_ibpbs, 4000);
}
