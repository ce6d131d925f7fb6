// SPDX-License-Identifier: GPL-2.0
/*
 * Fill and map the alias area, and remember where each part of it came from.
 * asm/pti_alias.h has its layout.
 *
 * Invariant: no byte that user mode has mapped here depends on where the kernel
 * is. Only the hops do, and they are in the kernel's page tables alone. A stub
 * that is wrongly predicted to skip its CR3 write thus gets no further.
 */
#include <linux/gfp.h>
#include <linux/init.h>
#include <linux/kallsyms.h>
#include <linux/kcore.h>
#include <linux/mm.h>
#include <linux/set_memory.h>
#include <linux/slab.h>
#include <linux/text_alias.h>

#include <asm/cpu_entry_area.h>
#include <asm/ibt.h>
#include <asm/pti_alias.h>
#include <asm/text-patching.h>

#define MAX_SYMBOLS	48

/* Whole pages of the area, and their address in the direct map */
struct part {
	unsigned long	start, size;
	void		*backing;
};

static struct part hops __ro_after_init, text __ro_after_init, data __ro_after_init;

/* For each cell of the text: what it is a copy of, and for a stub where its hop leads */
static struct cell {
	const void	*code;
	const void	*target;
} *cells __ro_after_init;

static unsigned long symbols[MAX_SYMBOLS] __ro_after_init;
static unsigned int nr_symbols __ro_after_init;

static void *backing_in(const struct part *part, unsigned long addr)
{
	return addr - part->start < part->size ? part->backing + (addr - part->start) : NULL;
}

void *pti_alias_backing(unsigned long addr)
{
	return backing_in(&text, addr) ?: backing_in(&data, addr);
}

static struct cell *cell_at(unsigned long addr)
{
	return addr - text.start < text.size ? &cells[(addr - text.start) / PTI_CELL_SIZE] : NULL;
}

/* The alternatives are in place by now, so there is no way back to the direct entry. */
void * __init pti_must_have(void *memory)
{
	if (!memory)
		panic("x86/pti: no memory for the entry stubs");
	return memory;
}

static void __init allocate(struct part *part, unsigned long start, unsigned long end, int fill)
{
	unsigned long size = PAGE_ALIGN(end) - (start & PAGE_MASK);

	part->backing = memset(pti_must_have(alloc_pages_exact(size, GFP_KERNEL)), fill, size);
	part->start = start & PAGE_MASK;
	part->size = size;
}

void __init pti_alias_begin(unsigned long text_start, unsigned long text_end,
			    unsigned long data_size)
{
	cells = pti_must_have(kcalloc((PAGE_ALIGN(text_end) - text_start) / PTI_CELL_SIZE,
				      sizeof(*cells), GFP_KERNEL));
	allocate(&text, text_start, text_end, INT3_INSN_OPCODE);
	allocate(&hops, pti_hop_of(text_start), pti_hop_of(text_end), INT3_INSN_OPCODE);
	allocate(&data, PTI_ALIAS_DATA, PTI_ALIAS_DATA + data_size, 0);
}

static void __init add_symbols(unsigned long addr, const struct pti_template *template)
{
	unsigned long i, offset;

	for (i = 0; i < template->size; i++) {
		if (kallsyms_lookup_size_offset((unsigned long)template->code + i, NULL, &offset) &&
		    !offset && !WARN_ON_ONCE(nr_symbols == MAX_SYMBOLS))
			symbols[nr_symbols++] = addr + i;
	}
}

/* @addr is the start of a cell. */
void __init pti_alias_copy(unsigned long addr, const struct pti_template *template)
{
	struct cell *before = cell_at(addr - PTI_CELL_SIZE);
	unsigned long i;

	memcpy(backing_in(&text, addr), template->code, template->size);
	for (i = 0; i < template->size; i += PTI_CELL_SIZE)
		cell_at(addr + i)->code = template->code + i;

	/* A row of stubs that are alike gets one name. */
	if (!before || before->code != template->code)
		add_symbols(addr, template);
}

static void __init put_jump(const struct part *part, unsigned long from, const void *to)
{
	memcpy(backing_in(part, from), text_gen_insn(JMP32_INSN_OPCODE, (void *)from, to),
	       JMP32_INSN_SIZE);
}

/* Make the cell at @addr a copy of @template that goes on to @target, an entry point. */
void __init pti_alias_stub(unsigned long addr, const struct pti_template *template,
			   const void *target)
{
	/* The stub has had its own. */
	target += ENDBR_INSN_SIZE;

	pti_alias_copy(addr, template);
	put_jump(&text, addr + template->jump, (void *)pti_hop_of(addr));
	put_jump(&hops, pti_hop_of(addr), target);
	cell_at(addr)->target = target;
}

static void __init map(const struct part *part, pgprot_t prot)
{
	unsigned long i;

	for (i = 0; i < part->size; i += PAGE_SIZE) {
		phys_addr_t frame = __pa(part->backing + i);

		/* What user mode shares is Global by the rule of the CPU entry area. */
		if (part == &hops)
			set_pte_vaddr(part->start + i, pfn_pte(PHYS_PFN(frame), prot));
		else
			cea_set_pte((void *)part->start + i, frame, prot);
	}

	if (!(pgprot_val(prot) & _PAGE_RW))
		WARN_ON(set_memory_ro((unsigned long)part->backing, part->size / PAGE_SIZE));
}

/* A decoder of branch traces reads the code from there. */
static void __init add_to_kcore(void)
{
	static struct kcore_list hops_entry, text_entry;

	kclist_add(&hops_entry, (void *)hops.start, hops.size, KCORE_USER);
	kclist_add(&text_entry, (void *)text.start, text.size, KCORE_USER);
}

/* The code is complete before it is mapped, so no CPU can have fetched an older one. */
void __init pti_alias_publish(void)
{
	map(&data, PAGE_KERNEL);
	map(&hops, PAGE_KERNEL_ROX);
	map(&text, PAGE_KERNEL_ROX);
	add_to_kcore();
}

/* At a hop, all is as it will be at the first instruction of its target. */
unsigned long __text_alias_origin(unsigned long addr)
{
	const struct cell *cell;

	if (addr - hops.start < hops.size) {
		unsigned long index = (addr - PTI_ALIAS_HOPS) / PTI_HOP_SIZE;

		cell = cell_at(PTI_ALIAS_TEXT + index * PTI_CELL_SIZE);
		return cell && cell->target ? (unsigned long)cell->target : addr;
	}

	cell = cell_at(addr);
	return cell && cell->code ? (unsigned long)cell->code + addr % PTI_CELL_SIZE : addr;
}

int text_alias_get_kallsym(unsigned int nr, unsigned long *value, char *name)
{
	if (nr < nr_symbols) {
		*value = symbols[nr];
		return lookup_symbol_name(*value, name);
	}

	if (nr > nr_symbols || !hops.size)
		return -ERANGE;
	*value = pti_hop_of(text.start);
	strscpy(name, "pti_hops", KSYM_NAME_LEN);
	return 0;
}
