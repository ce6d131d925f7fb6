// SPDX-License-Identifier: GPL-2.0
/*
 * Flushes of kernel addresses that spare the uPCIDs.
 *
 * Under PTI most kernel mappings are not Global, so each kPCID has its own
 * entries for them, and no uPCID has any. Flush the loaded kPCID at once and
 * each one when it is next loaded. That covers cached page tables too, as
 * pmd_free_pte_page() needs. ctx_id and tlb_gen are left alone.
 *
 * Invariant: a kPCID that is not loaded, and may hold a stale entry for a kernel
 * address, has PTI_STALE_KPCID set in cpu_tlbstate.pti.stale[].
 *
 * Invariant: a flush removes every Global entry in its range, as stock's does. A
 * driver can make one anywhere. INVLPG removes it, but the CR3 write that serves
 * for a long range does not. So that is used only where vunmap clears the entries
 * and reports the Global ones, and only while all code is the kernel tree's own.
 *
 * KFENCE can flush from NMI, so each update of stale[] is one instruction. Such
 * an NMI can come between the mm switch's test and its CR3 write, and leave the
 * new kPCID stale until the next switch. KFENCE puts up with that, as it does
 * with the other CPUs, which it never flushes.
 */
#include <linux/mm.h>
#include <linux/smp.h>
#include <linux/vmalloc.h>
#include <linux/wordpart.h>

#include <asm/pti_stats.h>
#include <asm/pti_tlb.h>
#include <asm/tlb.h>

#include "foreign.h"

/* How many Global entries vunmap has cleared, and how many of them this CPU has flushed */
static atomic_long_t globals_unmapped;
static DEFINE_PER_CPU(long, globals_flushed);

/*
 * Whether a range is in module space, or from @low to @high. Those must be within
 * the second row of the layout in Documentation/arch/x86/x86_64/mm.rst:
 *
 *   LDT remap                                      user-mapped
 *   direct map, vmalloc, vmemmap, KASAN shadow     kernel only
 *   CPU entry area, espfix, EFI, kernel image      user-mapped or Global in part
 *   modules                                        kernel only
 *   fixmap, vsyscall page, alias area              user-mapped or Global in part
 *
 * The TSS can be user-mapped at its per-CPU address, but by page tables of its own
 * that never change. An out-of-tree module may have mapped any address for user mode.
 */
static bool kernel_only(unsigned long start, unsigned long end, unsigned long low,
			unsigned long high)
{
	if (start < end && !pti_foreign_code() &&
	    ((start >= low && end <= high) || (start >= MODULES_VADDR && end <= MODULES_END)))
		return true;

	pti_count(PTI_KERNEL_SHARED, 1);
	return false;
}

/* The loaded one too: in the middle of an mm switch, an NMI cannot tell which that is. */
static void mark_kpcids_stale(void)
{
	this_cpu_or(cpu_tlbstate.pti.all_stale, REPEAT_BYTE(PTI_STALE_KPCID));
}

bool __pti_flush_kernel_page(unsigned long addr)
{
	if (!kernel_only(addr, addr + 1, PAGE_OFFSET, CPU_ENTRY_AREA_BASE))
		return false;

	/* Interrupts may be on, and one can switch a lazy CPU's mm. So mark first. */
	mark_kpcids_stale();
	invlpg(addr);
	pti_count(PTI_KERNEL_PAGES, 1);
	return true;
}

void pti_vunmapped_global(void)
{
	/* A CPU that sees the new count and flushes must not cache the entry again. */
	smp_mb__before_atomic();
	atomic_long_inc(&globals_unmapped);
}

/*
 * Each CPU keeps its own count. With one flag for all, a flush could take it and
 * still be on its way when a second one, which needed it, has already returned.
 */
static void flush_kpcids(void *unused)
{
	long unmapped = atomic_long_read(&globals_unmapped);

	count_vm_tlb_event(NR_TLB_REMOTE_FLUSH_RECEIVED);
	if (unmapped != this_cpu_read(globals_flushed)) {
		__flush_tlb_all();
		this_cpu_write(globals_flushed, unmapped);
		pti_count(PTI_KERNEL_GLOBAL_RANGES, 1);
		return;
	}

	pti_flush_kpcid();
	mark_kpcids_stale();
	pti_count(PTI_KERNEL_RANGES, 1);
}

bool __pti_flush_kernel_range(unsigned long start, unsigned long end)
{
	if (!kernel_only(start, end, VMALLOC_START, VMALLOC_END))
		return false;

	on_each_cpu(flush_kpcids, NULL, 1);
	return true;
}
