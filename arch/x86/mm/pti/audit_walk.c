// SPDX-License-Identifier: GPL-2.0
/*
 * Read both sets of page tables as the CPU does, for the audit.
 *
 * lookup_address() does not tell which tables it went through, and ptdump visits
 * every alias of the espfix stacks, so neither will do.
 */
#include <linux/mm.h>
#include <linux/pgtable.h>
#include <linux/string.h>

#include <asm/pti_user_global.h>

#include "audit.h"

static int top_level(void)
{
	return PTI_NR_LEVELS - (pgtable_l5_enabled() ? 1 : 2);
}

/*
 * An entry that @seen has read is not read again. Bit 8 means Global only in a
 * present leaf. Elsewhere it is ignored, or means PROT_NONE.
 */
static void translate(pgd_t *pgd, unsigned long addr, struct pti_translation *t,
		      const struct pti_translation *seen)
{
	u64 *table = (u64 *)pgd, entry, allowed = _PAGE_RW | _PAGE_USER, nx = 0;
	unsigned long size;
	int level;

	memset(t, 0, sizeof(*t));
	for (level = top_level(); ; level--) {
		size = BIT(PTI_LEVEL_SHIFT(level));
		t->size = size - addr % size;
		t->slots[level] = &table[addr / size % PTRS_PER_PTE];
		if (seen && seen->slots[level] == t->slots[level])
			entry = seen->entries[level];
		else
			entry = READ_ONCE(*t->slots[level]);
		if (!(entry & _PAGE_PRESENT))
			return;

		t->entries[level] = entry & ~(_PAGE_ACCESSED | _PAGE_DIRTY);
		allowed &= entry;
		nx |= entry & _PAGE_NX;
		if (!level || (entry & _PAGE_PSE))
			break;
		table = __va(entry & PTE_PFN_MASK);
	}

	t->present = true;
	t->global = entry & _PAGE_GLOBAL;
	t->phys = round_down(entry & PTE_PFN_MASK, size) + addr % size;
	t->rights = allowed | nx;
}

/*
 * Interrupts must be off, which keeps page tables from being freed, as it does for
 * GUP-fast. Their entries can still change. The two sets share a process's tables
 * below the PGD, so read those once, and start over if the PGD entry has changed.
 */
void pti_translate(struct mm_struct *mm, unsigned long addr, struct pti_translations *both)
{
	const u64 *pgd_entry = (u64 *)pgd_offset(mm, addr);
	u64 old;

	lockdep_assert_irqs_disabled();
	do {
		old = READ_ONCE(*pgd_entry);
		translate(mm->pgd, addr, &both->kernel, NULL);
		translate(kernel_to_user_pgdp(mm->pgd), addr, &both->user, &both->kernel);
	} while (READ_ONCE(*pgd_entry) != old);

	/* For the loaded mm this is exact, as a demotion cannot end with interrupts off here. */
	both->may_be_global = pti_user_global() && pti_mm_has_globals(mm);
}

static bool repeats(const struct pti_translation *here, const struct pti_translation *before,
		    int level)
{
	/* An entry above or at @level that is a leaf has other frames here. */
	if (here->present && here->size >= BIT(PTI_LEVEL_SHIFT(level)))
		return false;
	return here->entries[level] == before->entries[level];
}

/*
 * If in both sets the entry that starts at @addr leads to the same table as its
 * neighbour, which has the address @before, return how much it maps. Else 0.
 * The espfix stacks and KASAN's shadow have many thousands of those.
 */
unsigned long pti_repeated_size(unsigned long addr, const struct pti_translations *here,
				const struct pti_translations *before)
{
	int level = top_level();

	while (level && !IS_ALIGNED(addr, BIT(PTI_LEVEL_SHIFT(level))))
		level--;

	if (level && repeats(&here->kernel, &before->kernel, level) &&
	    repeats(&here->user, &before->user, level))
		return BIT(PTI_LEVEL_SHIFT(level));
	return 0;
}
