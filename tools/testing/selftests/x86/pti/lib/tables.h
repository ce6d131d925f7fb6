/* SPDX-License-Identifier: GPL-2.0 */
/* Walk the real page tables, through /proc/kcore. */
#ifndef PTI_TABLES_H
#define PTI_TABLES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define PTE_PRESENT	0x001
#define PTE_HUGE	0x080
/* In an entry that is not present, it means PROT_NONE. */
#define PTE_GLOBAL	0x100
#define PTE_NX		0x8000000000000000ULL

#define ESPFIX_AREA	0xffffff0000000000ULL
#define ESPFIX_SHIFT	39
#define KERNEL_IMAGE	0xffffffff80000000ULL
#define MODULES		0xffffffffc0000000ULL
#define ALIAS_CODE	0xffffffffffa00000ULL
#define SYSCALL_SLOTS	0xffffffffffb00000ULL
#define GDT_ENTRY_TSS	8

enum tables { KERNEL_TABLES, USER_TABLES };

/*
 * Why the kernel's half cannot be walked, or NULL: in the kernel's tables, and in
 * both. The caller's half needs Lean PTI too.
 */
const char *why_no_kernel_tables(void);
const char *why_no_tables(void);
const char *why_no_own_tables(void);

/*
 * The last entry on the way to @addr, with NX if any level has it. For an
 * address of its own, the caller must be pinned to a CPU.
 */
uint64_t last_entry(enum tables which, uint64_t addr);

/* Where those tables lead @addr, or exit. */
uint64_t physical_address(enum tables which, uint64_t addr);

/* Read what those tables map at @addr, within one page, or exit. */
void read_mapped(enum tables which, uint64_t addr, void *buf, size_t len);

typedef void (*page_visitor_t)(uint64_t addr, uint64_t size, uint64_t entry);

/* Call @visit for each page in the kernel's half of the user tables, but for espfix's. */
void walk_user_tables(page_visitor_t visit);

/*
 * Whether a page that walk_user_tables() visits is code. Without NX every page is
 * executable, so then those of the kernel image and the alias text count.
 */
bool is_code(uint64_t addr, uint64_t entry);

uint64_t direct_map_base(void);

static inline bool is_global(uint64_t entry)
{
	return (entry & PTE_PRESENT) && (entry & PTE_GLOBAL);
}

#endif /* PTI_TABLES_H */
