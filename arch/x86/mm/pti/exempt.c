// SPDX-License-Identifier: GPL-2.0
/*
 * pti_exempt=on lets an mm be exempt: its user code runs on the kernel's page
 * tables and in its kPCID, with no CR3 write on the way in or out.
 *
 * Invariant: an mm is exempt, or is not, from before it is first loaded. So no CPU
 * has to be told of a change. dup_mm() copies the mark before any page table.
 *
 * Invariant: an exempt mm leaves no kernel entry where an isolated process can use
 * it. No more is Global than before, and a kPCID is never a uPCID. Without PCID,
 * the next CR3 write flushes them.
 *
 * The mm's user page tables are kept up too. So where CR3 is reloaded without
 * pti_after_switch(), as to enable LAM, it is merely isolated until the next switch.
 */
#include <linux/mm.h>
#include <linux/sched/task.h>

#include <asm/pti_exempt.h>
#include <asm/pti_tables.h>

/* @pgdp is to get an entry with _PAGE_USER, which only a PGD from pgd_alloc() has. */
bool pti_exempt_pgd(pgd_t *pgdp)
{
	return pti_exempt_mm(virt_to_ptdesc(pgdp)->pt_mm);
}

/*
 * Give @mm's PGD entries for user addresses the NX bit that a new one would get. The
 * lock is the one under which those are made. But they are cleared without it, and
 * the CPU sets their Accessed bit. The caller flushes.
 */
void pti_update_nx(struct mm_struct *mm)
{
	pgdval_t nx, old;
	pgd_t *pgdp;

	spin_lock(&mm->page_table_lock);
	nx = pti_pgd_omits_nx(mm->pgd) ? 0 : __supported_pte_mask & _PAGE_NX;
	for (pgdp = mm->pgd; pgdp < mm->pgd + KERNEL_PGD_BOUNDARY; pgdp++) {
		old = READ_ONCE(pgdp->pgd);
		while ((old & _PAGE_USER) && !try_cmpxchg(&pgdp->pgd, &old, (old & ~_PAGE_NX) | nx))
			cpu_relax();
	}
	spin_unlock(&mm->page_table_lock);
}

/*
 * The arguments of the exec are in @mm already, behind PGD entries with PTI's NX bit.
 * No CPU has loaded it yet, so there is nothing to flush.
 */
void pti_make_exempt(struct mm_struct *mm, unsigned int flags)
{
	mm->context.pti_exempt = flags;
	pti_update_nx(mm);
}

bool __pti_exempt_task(struct task_struct *task)
{
	bool exempt;

	task_lock(task);
	exempt = pti_exempt_mm(task->mm);
	task_unlock(task);
	return exempt;
}
