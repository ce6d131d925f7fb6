/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _X86_MM_PTI_AUDIT_H
#define _X86_MM_PTI_AUDIT_H

#include <linux/mm_types.h>

#include <asm/pti_global.h>

/* audit_regions.c: what the user page tables should map */

enum pti_region_kind {
	PTI_REGION_PROCESS,
	PTI_REGION_LDT,
	PTI_REGION_TSS_SCRATCH,
	PTI_REGION_IDT,
	PTI_REGION_GDT,
	PTI_REGION_ENTRY_STACK,
	PTI_REGION_TSS,
	PTI_REGION_IST_STACKS,
	PTI_REGION_IST_LANDINGS,
	PTI_REGION_DEBUG_STORE,
	PTI_REGION_BTS,
	PTI_REGION_PEBS,
	PTI_REGION_ESPFIX,
	PTI_REGION_TEXT,
	PTI_REGION_ENTRY_TEXT,
	PTI_REGION_RODATA,
	PTI_REGION_VSYSCALL,
	PTI_REGION_ALIAS_TEXT,
	PTI_REGION_SYSCALL_SLOTS,
	PTI_NR_REGION_KINDS
};

struct pti_region_rules {
	const char		*name;
	/* Of _PAGE_RW, _PAGE_USER and _PAGE_NX, over all levels */
	u64			rights;
	/* The least level at which it may be Global */
	enum pti_global_level	global;
	/* It is required only where the kernel's page tables have it. */
	bool			optional;
};

struct pti_region {
	enum pti_region_kind	kind;
	unsigned long		start, end;
	/* For pti_region_frame() */
	const void		*backing;
};

extern const struct pti_region_rules pti_region_rules[PTI_NR_REGION_KINDS];

struct pti_region *pti_list_regions(struct mm_struct *mm, unsigned int *nr);
phys_addr_t pti_region_frame(const struct pti_region *region, unsigned long addr);

/* The espfix stacks repeat for each value of these bits. */
#define PTI_ESPFIX_ALIAS_BITS	GENMASK(31, 16)

/* audit_hidden.c: what they should not tell */

const char *pti_check_hidden(const struct pti_region *region);

/* audit_walk.c: what they do map */

/* A PTE is at level 0. */
#define PTI_NR_LEVELS		5
#define PTI_LEVEL_SHIFT(level)	(PAGE_SHIFT + (level) * ilog2(PTRS_PER_PTE))

struct pti_translation {
	/* The entries on the way without their A and D bits, and 0 below the last */
	u64		entries[PTI_NR_LEVELS];
	/* Where they were read */
	const u64	*slots[PTI_NR_LEVELS];
	/* From the address to the end of the last entry */
	unsigned long	size;
	bool		present, global;
	phys_addr_t	phys;
	u64		rights;
};

struct pti_translations {
	struct pti_translation kernel, user;
	/* Whether the flushes allow for a Global user page in this mm */
	bool may_be_global;
};

void pti_translate(struct mm_struct *mm, unsigned long addr, struct pti_translations *both);
unsigned long pti_repeated_size(unsigned long addr, const struct pti_translations *here,
				const struct pti_translations *before);

#endif /* _X86_MM_PTI_AUDIT_H */
