// SPDX-License-Identifier: GPL-2.0
#include <err.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>

#include "kcore.h"
#include "system.h"
#include "tables.h"

#define FIXED_DIRECT_MAP	0xffff888000000000ULL
#define NR_ENTRIES		512

static struct {
	uint64_t direct_map, init_top_pgt, user_cr3, frame_mask;
	int top_shift;
	bool has_nx;
} kernel;

static uint64_t word_at(uint64_t addr)
{
	uint64_t word;

	if (!kernel_read(addr, &word, sizeof(word)))
		errx(1, "cannot read a page table");
	return word;
}

/* Looking a symbol up is slow, so do it once. */
static void find_layout(void)
{
	uint64_t base = kernel_symbol("page_offset_base");
	const char *sizes = strstr(read_text("/proc/cpuinfo"), "address sizes");

	kernel.frame_mask = (1ULL << atoi(strchr(sizes, ':') + 1)) - PAGE_SIZE;
	kernel.top_shift = cpuinfo_has("la57") ? 48 : 39;
	kernel.has_nx = cpuinfo_has("nx");
	kernel.direct_map = base ? word_at(base) : FIXED_DIRECT_MAP;
	kernel.init_top_pgt = kernel_symbol("init_top_pgt");
	/* The value for the next exit is its first word. */
	kernel.user_cr3 = kernel_symbol("cpu_tlbstate");
}

const char *why_no_kernel_tables(void)
{
	if (!kernel.top_shift && why_no_kcore())
		return why_no_kcore();
	if (!kernel.top_shift)
		find_layout();
	return kernel.init_top_pgt ? NULL : "needs CONFIG_KALLSYMS_ALL";
}

const char *why_no_tables(void)
{
	return cpuinfo_has("pti") ? why_no_kernel_tables() : "PTI is off";
}

const char *why_no_own_tables(void)
{
	return why_no_tables() ?: why_not_lean();
}

/* The kernel's PGD for @addr. The user's is the next page. */
static uint64_t kernel_pgd(uint64_t addr)
{
	uint64_t cr3;

	if ((int64_t)addr < 0)
		return kernel.init_top_pgt;
	cr3 = word_at(per_cpu_address(kernel.user_cr3, sched_getcpu()));
	return kernel.direct_map + (cr3 & kernel.frame_mask) - PAGE_SIZE;
}

static uint64_t find_entry(enum tables which, uint64_t addr, uint64_t *size)
{
	uint64_t table = kernel_pgd(addr) + (which == USER_TABLES ? PAGE_SIZE : 0), entry, nx = 0;
	int shift;

	for (shift = kernel.top_shift; ; shift -= 9) {
		*size = 1ULL << shift;
		entry = word_at(table + sizeof(entry) * ((addr >> shift) % NR_ENTRIES));
		if (!(entry & PTE_PRESENT))
			return entry;
		nx |= entry & PTE_NX;
		if (*size == PAGE_SIZE || (entry & PTE_HUGE))
			return entry | nx;
		table = kernel.direct_map + (entry & kernel.frame_mask);
	}
}

uint64_t last_entry(enum tables which, uint64_t addr)
{
	uint64_t size;

	return find_entry(which, addr, &size);
}

bool is_code(uint64_t addr, uint64_t entry)
{
	if (kernel.has_nx)
		return !(entry & PTE_NX);
	return (addr >= KERNEL_IMAGE && addr < MODULES) ||
	       (addr >= ALIAS_CODE && addr < SYSCALL_SLOTS);
}

uint64_t direct_map_base(void)
{
	return kernel.direct_map;
}

uint64_t physical_address(enum tables which, uint64_t addr)
{
	uint64_t size, entry = find_entry(which, addr, &size);

	if (!(entry & PTE_PRESENT))
		errx(1, "a page that should be mapped is not");
	return (entry & kernel.frame_mask & -size) + addr % size;
}

void read_mapped(enum tables which, uint64_t addr, void *buf, size_t len)
{
	if (!kernel_read(kernel.direct_map + physical_address(which, addr), buf, len))
		errx(1, "cannot read a mapped page");
}

static void walk(uint64_t table, int shift, uint64_t start, uint64_t nx, page_visitor_t visit)
{
	uint64_t entries[NR_ENTRIES], size = 1ULL << shift, addr, entry;
	int i;

	if (!kernel_read(table, entries, sizeof(entries)))
		errx(1, "cannot read a page table");

	for (i = shift == kernel.top_shift ? NR_ENTRIES / 2 : 0; i < NR_ENTRIES; i++) {
		addr = start + i * size;
		entry = entries[i] | nx;
		if (!(entry & PTE_PRESENT) || (shift == ESPFIX_SHIFT && addr == ESPFIX_AREA))
			continue;
		if (size == PAGE_SIZE || (entry & PTE_HUGE))
			visit(addr, size, entry);
		else
			walk(kernel.direct_map + (entry & kernel.frame_mask), shift - 9, addr,
			     entry & PTE_NX, visit);
	}
}

void walk_user_tables(page_visitor_t visit)
{
	walk(kernel.init_top_pgt + PAGE_SIZE, kernel.top_shift,
	     -((uint64_t)NR_ENTRIES << kernel.top_shift), 0, visit);
}
