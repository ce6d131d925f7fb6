// SPDX-License-Identifier: GPL-2.0
/* Map pages to one of two frames, and see which of them the CPU uses. */
#include <stdalign.h>

#include "metal.h"

#define NR_TABLES	32
#define ADDRESS		0x000ffffffffff000UL

/*
 * A page of any size can map either frame, whose first word tells them apart.
 * The guest has 2 GiB for this.
 */
static const uint64_t frames[] = { [OLD] = 0, [NEW] = BIT(30) };

static alignas(4096) uint64_t tables[NR_TABLES][512];
static int nr_tables;

static uint64_t *root(void)
{
	return top_level == 5 ? pml5 : pml4;
}

/* It shares no entry with the identity map, at any level. */
uint64_t test_area(void)
{
	return level_size(top_level);
}

uint64_t *entry_for(uint64_t va, int level)
{
	uint64_t *table = root(), *entry;
	int at, i;

	for (at = top_level;; at--) {
		entry = &table[va / level_size(at) % 512];
		if (at == level)
			return entry;
		if (!*entry) {
			if (nr_tables == NR_TABLES)
				__builtin_trap();
			for (i = 0; i < 512; i++)
				tables[nr_tables][i] = 0;
			*entry = (uint64_t)tables[nr_tables++] | PRESENT | WRITABLE;
		}
		table = (uint64_t *)(*entry & ADDRESS);
	}
}

/* Read-only, unless @flags say otherwise. No flush. */
void map(uint64_t va, int level, enum frame frame, uint64_t flags)
{
	*entry_for(va, level) = frames[frame] | PRESENT | (level > 1 ? LARGE : 0) | flags;
	asm volatile("" : : : "memory");
}

enum frame peek(uint64_t va)
{
	uint64_t value;

	asm volatile("mov (%1), %0" : "=r" (value) : "r" (va) : "memory");
	return value;
}

/* Write beside the word that peek() reads. */
void poke(uint64_t va)
{
	asm volatile("movq $0, 8(%0)" : : "r" (va) : "memory");
}

void switch_to(unsigned int pcid)
{
	if (read_cr(4) & CR4_PCIDE)
		write_cr(3, (uint64_t)root() | pcid | CR3_NOFLUSH);
}

static void start_afresh(bool pcide)
{
	uint64_t cr4 = read_cr(4) & ~(CR4_PCIDE | CR4_SMEP | CR4_PGE);

	root()[1] = 0;
	root()[2] = 0;
	nr_tables = 0;
	write_cr(3, root());
	write_cr(4, cr4);
	write_cr(4, cr4 | CR4_PGE | (pcide ? CR4_PCIDE : 0));
}

/* Empty the test area and all caches, and go to PCID 0. */
void reset_paging(bool pcide)
{
	static bool frames_marked;
	enum frame frame;

	for (frame = OLD; frame <= NEW && !frames_marked; frame++) {
		start_afresh(false);
		map(test_area(), 1, frame, WRITABLE);
		*(uint64_t *)test_area() = frame;
	}
	frames_marked = true;
	start_afresh(pcide);
}
