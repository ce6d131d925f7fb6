// SPDX-License-Identifier: GPL-2.0
/*
 * With a hidden entry, the user page tables have their own view of the CPU entry area.
 *
 * The CPU pushes the kernel's RIP on an IST stack, and the handler runs there. So user mode
 * has none of those, but only a "landing" in place of each one's top page. That is another
 * frame, which gets nothing but what the CPU pushes while the user CR3 is loaded.
 *
 * Invariant: a page of the area is Global only if both sets of page tables map it alike.
 */
#include <linux/gfp.h>
#include <linux/init.h>
#include <linux/mm.h>

#include <asm/cpu_entry_area.h>
#include <asm/pti_hidden.h>
#include <asm/tlbflush.h>

#define AREA_OFFSET(member)	offsetof(struct cpu_entry_area, member)

static_assert(AREA_OFFSET(estacks) + PTI_LANDING_OFFSET == AREA_OFFSET(cpu_debug_buffers));
static_assert(CEA_ESTACK_OFFS(VC) <= sizeof(struct debug_store_buffers));
static_assert(sizeof(struct entry_stack) == PAGE_SIZE);
static_assert(offsetof(struct x86_hw_tss, ist) == offsetof(struct x86_hw_tss, sp2) + 2 * 8);

static pte_t * __init kernel_pte(const void *addr)
{
	unsigned int level;

	return lookup_address((unsigned long)addr, &level);
}

static void __init set_user_pte(const void *addr, pte_t pte)
{
	set_pte(pti_must_have(pti_user_pagetable_walk_pte((unsigned long)addr, false)), pte);
}

static void __init share(const void *start, size_t size)
{
	const void *addr;

	for (addr = start; addr < start + size; addr += PAGE_SIZE)
		set_user_pte(addr, *kernel_pte(addr));
}

static void __init keep_private(const void *start, size_t size)
{
	const void *addr;
	pte_t *pte;

	for (addr = start; addr < start + size; addr += PAGE_SIZE) {
		pte = kernel_pte(addr);
		if (pte && (pte_flags(*pte) & _PAGE_PRESENT))
			set_pte(pte, pte_clrglobal(*pte));
	}
}

static void __init add_landing(unsigned long top)
{
	struct page *page = pti_must_have(alloc_page(GFP_KERNEL | __GFP_ZERO));
	pte_t pte = mk_pte(page, PAGE_KERNEL);

	set_user_pte((void *)top - PAGE_SIZE, pte);
	set_pte_vaddr(top - PAGE_SIZE + PTI_LANDING_OFFSET, pte);
}

/* Call this before the first process is made, and while one CPU runs. */
void __init pti_hidden_map_entry_area(void)
{
	struct cpu_entry_area *cea;
	unsigned int cpu;

	for_each_possible_cpu(cpu) {
		cea = get_cpu_entry_area(cpu);
		share(cea->gdt, sizeof(cea->gdt));
		share(&cea->entry_stack_page, sizeof(cea->entry_stack_page));
		share(&cea->tss, sizeof(cea->tss));
		keep_private(&cea->estacks, sizeof(cea->estacks) + sizeof(cea->cpu_debug_store));

		add_landing(CEA_ESTACK_TOP(&cea->estacks, DF));
		add_landing(CEA_ESTACK_TOP(&cea->estacks, NMI));
		add_landing(CEA_ESTACK_TOP(&cea->estacks, DB));
		add_landing(CEA_ESTACK_TOP(&cea->estacks, MCE));
	}

	/* The stubs need the landings, so the IDT comes last. */
	cea_set_pte(CPU_ENTRY_AREA_RO_IDT_VADDR, __pa(pti_hidden_idt), PAGE_KERNEL_RO);
	share(CPU_ENTRY_AREA_RO_IDT_VADDR, PAGE_SIZE);
	flush_tlb_all();
}
