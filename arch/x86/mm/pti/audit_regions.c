// SPDX-License-Identifier: GPL-2.0
/*
 * All that the user page tables should map, for the audit.
 *
 * The list comes from the objects that the CPU and the entry code need: from
 * their symbols and types. It shares no code with what maps them, so whoever maps
 * something new has to say so here too.
 */
#include <linux/cc_platform.h>
#include <linux/mm.h>
#include <linux/mmu_context.h>
#include <linux/sizes.h>
#include <linux/slab.h>
#include <linux/sort.h>

#include <asm/desc.h>
#include <asm/espfix.h>
#include <asm/pti_audit.h>
#include <asm/pti_hidden.h>
#include <asm/sections.h>
#include <asm/vsyscall.h>

#include "../../events/perf_event.h"
#include "audit.h"

#define R	_PAGE_NX
#define RW	(_PAGE_NX | _PAGE_RW)
#define RX	0
#define NEVER	PTI_GLOBAL_ALL

const struct pti_region_rules pti_region_rules[PTI_NR_REGION_KINDS] = {
	/* audit.c has the rules for these pages. */
	[PTI_REGION_PROCESS]	 = { "process", .optional = true },
	[PTI_REGION_LDT]	 = { "ldt",		R,  NEVER },
	[PTI_REGION_TSS_SCRATCH] = { "tss_scratch",	RW, NEVER },
	[PTI_REGION_IDT]	 = { "idt",		R,  PTI_GLOBAL_ENTRY },
	[PTI_REGION_GDT]	 = { "gdt",		R,  PTI_GLOBAL_ENTRY },
	[PTI_REGION_ENTRY_STACK] = { "entry_stack",	RW, PTI_GLOBAL_ENTRY },
	[PTI_REGION_TSS]	 = { "tss",		R,  PTI_GLOBAL_ENTRY },
	[PTI_REGION_IST_STACKS]	 = { "ist_stacks",	RW, PTI_GLOBAL_ENTRY },
	[PTI_REGION_IST_LANDINGS] = { "ist_landings",	RW, NEVER },
	[PTI_REGION_DEBUG_STORE] = { "debug_store",	RW, PTI_GLOBAL_ENTRY },
	[PTI_REGION_BTS]	 = { "bts_buffer",	RW, PTI_GLOBAL_ENTRY, .optional = true },
	[PTI_REGION_PEBS]	 = { "pebs_buffer",	RW, PTI_GLOBAL_ENTRY, .optional = true },
	[PTI_REGION_ESPFIX]	 = { "espfix",		R,  PTI_GLOBAL_ENTRY },
	[PTI_REGION_TEXT]	 = { "text",		RX, PTI_GLOBAL_TEXT },
	[PTI_REGION_ENTRY_TEXT]	 = { "entry_text",	RX, PTI_GLOBAL_ENTRY },
	[PTI_REGION_RODATA]	 = { "rodata",		R,  PTI_GLOBAL_TEXT },
	[PTI_REGION_VSYSCALL]	 = { "vsyscall",	R | _PAGE_USER, NEVER, .optional = true },
	[PTI_REGION_ALIAS_TEXT]	 = { "alias_text",	RX, PTI_GLOBAL_ENTRY },
	[PTI_REGION_SYSCALL_SLOTS] = { "syscall_slots",	RW, PTI_GLOBAL_ENTRY },
};

/* Without @regions, it only counts. */
struct region_list {
	struct pti_region	*regions;
	unsigned int		nr;
};

static void add(struct region_list *list, enum pti_region_kind kind, unsigned long start,
		unsigned long size, const void *backing)
{
	if (list->regions)
		list->regions[list->nr] = (struct pti_region){ kind, start, start + size, backing };
	list->nr++;
}

/* A member of the CPU entry area, which is an alias of @backing */
#define add_alias(list, kind, member, backing) \
	add(list, kind, (unsigned long)&(member), sizeof(member), backing)

/* A part of the kernel image, at its own address */
static void add_image(struct region_list *list, enum pti_region_kind kind, unsigned long start,
		      unsigned long end)
{
	if (start < end)
		add(list, kind, start, end - start, (void *)start);
}

static void add_ist_stacks(struct region_list *list, unsigned int cpu)
{
	struct cea_exception_stacks *alias = &get_cpu_entry_area(cpu)->estacks;
	struct exception_stacks *stacks = per_cpu_ptr(&exception_stacks, cpu);

	add_alias(list, PTI_REGION_IST_STACKS, alias->DF_stack, stacks->DF_stack);
	add_alias(list, PTI_REGION_IST_STACKS, alias->NMI_stack, stacks->NMI_stack);
	add_alias(list, PTI_REGION_IST_STACKS, alias->DB_stack, stacks->DB_stack);
	add_alias(list, PTI_REGION_IST_STACKS, alias->MCE_stack, stacks->MCE_stack);
	if (sizeof(stacks->VC_stack) && cc_platform_has(CC_ATTR_GUEST_STATE_ENCRYPT)) {
		add_alias(list, PTI_REGION_IST_STACKS, alias->VC_stack, stacks->VC_stack);
		add_alias(list, PTI_REGION_IST_STACKS, alias->VC2_stack, stacks->VC2_stack);
	}
}

/* With a hidden entry, they stand in for the top page of each IST stack. */
static void add_ist_landings(struct region_list *list, unsigned int cpu)
{
	struct cea_exception_stacks *alias = &get_cpu_entry_area(cpu)->estacks;
	const unsigned long tops[] = {
		CEA_ESTACK_TOP(alias, DF), CEA_ESTACK_TOP(alias, NMI), CEA_ESTACK_TOP(alias, DB),
		CEA_ESTACK_TOP(alias, MCE),
	};
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(tops); i++)
		add(list, PTI_REGION_IST_LANDINGS, tops[i] - PAGE_SIZE, PAGE_SIZE,
		    (void *)tops[i] - PAGE_SIZE + PTI_LANDING_OFFSET);
}

/* The CPU writes to these in user mode too. perf maps the buffers while it uses them. */
static void add_debug_store(struct region_list *list, unsigned int cpu)
{
#ifdef CONFIG_CPU_SUP_INTEL
	struct cpu_hw_events *events = per_cpu_ptr(&cpu_hw_events, cpu);
	struct cpu_entry_area *cea = get_cpu_entry_area(cpu);

	if (boot_cpu_data.x86_vendor != X86_VENDOR_INTEL)
		return;

	add_alias(list, PTI_REGION_DEBUG_STORE, cea->cpu_debug_store,
		  per_cpu_ptr(&cpu_debug_store, cpu));
	add_alias(list, PTI_REGION_BTS, cea->cpu_debug_buffers.bts_buffer, &events->ds_bts_vaddr);
	if (x86_pmu.pebs_buffer_size)
		add(list, PTI_REGION_PEBS, (unsigned long)cea->cpu_debug_buffers.pebs_buffer,
		    x86_pmu.pebs_buffer_size, &events->ds_pebs_vaddr);
#endif
}

#ifdef CONFIG_X86_ESPFIX64
/* Many CPUs have the same region. One that has never been online has none. */
static void add_espfix(struct region_list *list, unsigned int cpu)
{
	unsigned long stack = per_cpu(espfix_stack, cpu);

	if (stack)
		add(list, PTI_REGION_ESPFIX, round_down(stack, SZ_4G), SZ_4G, NULL);
}

static phys_addr_t espfix_frame(unsigned long addr)
{
	unsigned int cpu;

	for_each_possible_cpu(cpu) {
		if ((per_cpu(espfix_stack, cpu) & PAGE_MASK) == (addr & ~PTI_ESPFIX_ALIAS_BITS))
			return __pa(per_cpu(espfix_waddr, cpu) & PAGE_MASK);
	}
	return 0;
}
#else
static void add_espfix(struct region_list *list, unsigned int cpu) { }
static phys_addr_t espfix_frame(unsigned long addr) { return 0; }
#endif

static void add_per_cpu(struct region_list *list, unsigned int cpu)
{
	struct tss_struct *tss = per_cpu_ptr(&cpu_tss_rw, cpu);
	struct cpu_entry_area *cea = get_cpu_entry_area(cpu);

	add_alias(list, PTI_REGION_GDT, cea->gdt, get_cpu_gdt_rw(cpu));
	add_alias(list, PTI_REGION_ENTRY_STACK, cea->entry_stack_page,
		  per_cpu_ptr(&entry_stack_storage, cpu));
	add_alias(list, PTI_REGION_TSS, cea->tss, tss);
	if (pti_hidden()) {
		add_ist_landings(list, cpu);
	} else {
		add_ist_stacks(list, cpu);
		add_debug_store(list, cpu);
	}
	add_espfix(list, cpu);

	/* SYSCALL has no stack, and saves RSP in the TSS at its per-CPU address. */
	if (!pti_trampoline())
		add(list, PTI_REGION_TSS_SCRATCH, (unsigned long)tss, PAGE_SIZE, tss);
}

/* Not the hops, which have the kernel's address in them */
static void add_alias_area(struct region_list *list)
{
	unsigned long start = pti_hidden() ? PTI_VECTOR_STUBS : PTI_SYSCALL_STUBS;
	unsigned long for_cpus = PAGE_ALIGN(nr_cpu_ids * PTI_CELL_SIZE);

	add(list, PTI_REGION_ALIAS_TEXT, start, PTI_SYSCALL_STUBS + for_cpus - start,
	    pti_alias_backing(start));
	add(list, PTI_REGION_SYSCALL_SLOTS, PTI_ALIAS_DATA, for_cpus,
	    pti_alias_backing(PTI_ALIAS_DATA));
}

static void add_kernel_image(struct region_list *list)
{
	/* The entry text should start a large page, which it shares only with some thunks. */
	unsigned long entry_start = (unsigned long)__entry_text_start & PAGE_MASK;
	unsigned long entry_end = round_up((unsigned long)__entry_text_end, PMD_SIZE);

	add_image(list, PTI_REGION_ENTRY_TEXT, entry_start, entry_end);
	if (pti_global_covers(PTI_GLOBAL_TEXT)) {
		add_image(list, PTI_REGION_TEXT, PFN_ALIGN(_text), entry_start);
		add_image(list, PTI_REGION_TEXT, entry_end, PFN_ALIGN(_etext));
		add_image(list, PTI_REGION_RODATA, PFN_ALIGN(__start_rodata),
			  PFN_ALIGN(__end_rodata));
	}
}

static void add_process(struct region_list *list, struct mm_struct *mm)
{
#ifdef CONFIG_MODIFY_LDT_SYSCALL
	struct ldt_struct *ldt = mm->context.ldt;

	if (ldt)
		add(list, PTI_REGION_LDT, LDT_BASE_ADDR + ldt->slot * LDT_ENTRIES * LDT_ENTRY_SIZE,
		    PAGE_ALIGN(ldt->nr_entries * LDT_ENTRY_SIZE), ldt->entries);
#endif
	add(list, PTI_REGION_PROCESS, 0, TASK_SIZE_MAX, NULL);
}

static void add_all(struct region_list *list, struct mm_struct *mm)
{
	unsigned int cpu;

	add_process(list, mm);
	if (!pti_hidden())
		add_kernel_image(list);
	if (pti_trampoline())
		add_alias_area(list);
	add(list, PTI_REGION_IDT, CPU_ENTRY_AREA_RO_IDT, PAGE_SIZE,
	    pti_hidden() ? pti_hidden_idt : idt_table);
#ifdef CONFIG_X86_VSYSCALL_EMULATION
	add(list, PTI_REGION_VSYSCALL, VSYSCALL_ADDR, PAGE_SIZE, &__vsyscall_page);
#endif
	/* Offline ones too: the tables are copied into each new process only once. */
	for_each_possible_cpu(cpu)
		add_per_cpu(list, cpu);
}

static int compare_regions(const void *a, const void *b)
{
	const struct pti_region *x = a, *y = b;

	return (x->start > y->start) - (x->start < y->start);
}

/*
 * Return the regions of @mm by address, for kvfree(), or NULL. Two are either the
 * same or apart. The caller keeps CPUs from coming online and the LDT from changing.
 */
struct pti_region *pti_list_regions(struct mm_struct *mm, unsigned int *nr)
{
	struct region_list counted = { }, list = { };

	add_all(&counted, mm);
	list.regions = kvcalloc(counted.nr, sizeof(*list.regions), GFP_KERNEL);
	if (!list.regions)
		return NULL;

	add_all(&list, mm);
	sort(list.regions, list.nr, sizeof(*list.regions), compare_regions, NULL);
	*nr = list.nr;
	return list.regions;
}

/*
 * Where the page at @addr should lead, or 0 if it should not be mapped.
 *
 * perf forgets a buffer only after it has flushed the alias on every CPU. So the
 * answer fits a translation that was read since interrupts were last on.
 */
phys_addr_t pti_region_frame(const struct pti_region *region, unsigned long addr)
{
	const void *backing = region->backing;

	if (region->kind == PTI_REGION_ESPFIX)
		return espfix_frame(addr);
	if (region->kind == PTI_REGION_IST_LANDINGS)
		return slow_virt_to_phys((void *)backing);
	if (region->kind == PTI_REGION_BTS || region->kind == PTI_REGION_PEBS)
		backing = READ_ONCE(*(void * const *)backing);
	if (!backing)
		return 0;

	backing += addr - region->start;
	return is_vmalloc_addr(backing) ? PFN_PHYS(vmalloc_to_pfn(backing)) : __pa(backing);
}
