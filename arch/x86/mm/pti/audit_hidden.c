// SPDX-License-Identifier: GPL-2.0
/*
 * What the audit asks besides of a hidden entry: that no region is in the kernel
 * image or the direct map, and that nothing in one points there.
 *
 * What user mode chooses can look like anything, and is left out: its registers,
 * its TLS descriptors and its I/O bitmap. So a page that gets its registers must be
 * zero but for their places. The kernel cannot run on a stack and leave it so.
 */
#include <linux/minmax.h>
#include <linux/mm.h>
#include <linux/sizes.h>
#include <linux/string.h>

#include <asm/desc.h>
#include <asm/insn.h>
#include <asm/pti_hidden.h>

#include "audit.h"

/* Wherever KASLR may put them. The vmalloc area moves with the direct map. */
static bool gives_away(unsigned long addr)
{
	return (addr >= __START_KERNEL_map && addr < MODULES_VADDR) ||
	       (addr >= PAGE_OFFSET && addr < VMALLOC_END);
}

static bool words_give_away(const void *start, const void *end)
{
	const u64 *word;

	for (word = start; (void *)(word + 1) <= end; word++) {
		if (gives_away(READ_ONCE(*word)))
			return true;
	}
	return false;
}

/* A field of 32 bits can be an address, or the way to one from the next instruction. */
static bool field_gives_away(const struct insn_field *field, unsigned long next)
{
	return field->nbytes == sizeof(s32) &&
	       (gives_away(field->value) || gives_away(next + field->value));
}

static bool code_gives_away(const u8 *code, const u8 *end)
{
	struct insn insn;

	for (; code < end; code += insn.length) {
		if (insn_decode(&insn, code, min_t(long, end - code, MAX_INSN_SIZE), INSN_MODE_64))
			return true;

		/* The decoder has 64 bits as two immediates. */
		if (field_gives_away(&insn.displacement, (unsigned long)code + insn.length) ||
		    field_gives_away(&insn.immediate1, (unsigned long)code + insn.length) ||
		    gives_away((u64)insn.immediate2.value << 32 | (u32)insn.immediate1.value))
			return true;
	}
	return false;
}

static bool idt_gives_away(const gate_desc *idt)
{
	const gate_desc *gate;

	for (gate = idt; gate < idt + IDT_ENTRIES; gate++) {
		if (gives_away(gate_offset(gate)))
			return true;

		/* With five levels, a proper gate's first word can read as a vmalloc address. */
		if ((gate->segment != __KERNEL_CS || gate->reserved) &&
		    words_give_away(gate, gate + 1))
			return true;
	}
	return false;
}

/* The TSS's and the LDT's descriptors have two entries, for a base of 64 bits. */
static unsigned long system_base(const struct desc_struct *desc)
{
	return get_desc_base(desc) | (u64)((const struct ldttss_desc *)desc)->base3 << 32;
}

static bool gdt_gives_away(const struct desc_struct *gdt)
{
	return gives_away(system_base(&gdt[GDT_ENTRY_TSS])) ||
	       gives_away(system_base(&gdt[GDT_ENTRY_LDT])) ||
	       words_give_away(gdt, &gdt[GDT_ENTRY_TLS_MIN]) ||
	       words_give_away(&gdt[GDT_ENTRY_TLS_MAX + 1], (void *)gdt + PAGE_SIZE);
}

/* The words of the hardware's part start at sp0, which is not aligned. */
static bool tss_gives_away(const void *tss)
{
	return words_give_away(tss + offsetof(struct x86_hw_tss, sp0),
			       tss + offsetof(struct x86_hw_tss, sp2)) ||
	       words_give_away(tss + offsetofend(struct x86_hw_tss, sp2),
			       tss + sizeof(struct x86_hw_tss)) ||
	       words_give_away(tss + offsetof(struct tss_struct, io_bitmap),
			       tss + offsetof(struct tss_struct, io_bitmap.bitmap)) ||
	       words_give_away(tss + offsetofend(struct tss_struct, io_bitmap),
			       tss + sizeof(struct tss_struct));
}

/* It is read where user mode has it. */
static bool content_gives_away(const struct pti_region *region)
{
	const void *start = (void *)region->start;

	switch (region->kind) {
	case PTI_REGION_ALIAS_TEXT:
		return code_gives_away(start, (void *)region->end);
	case PTI_REGION_IDT:
		return idt_gives_away(start);
	case PTI_REGION_GDT:
		return gdt_gives_away(start);
	case PTI_REGION_TSS:
		return tss_gives_away(start);
	default:
		return false;
	}
}

/* Whether each @stride words of the page at @start are zero but for the @first and the @last */
static bool has_only(const void *start, unsigned int stride, unsigned int first, unsigned int last)
{
	const u64 *words;

	for (words = start; (void *)words < start + PAGE_SIZE; words += stride) {
		if (memchr_inv(words + first, 0, (stride - first - last) * sizeof(*words)))
			return false;
	}
	return true;
}

#define PAGE_WORDS	(PAGE_SIZE / sizeof(u64))
#define CELL_WORDS	(PTI_CELL_SIZE / sizeof(u64))
/* Those of the CPU's frame, with an error code or RAX */
#define FRAME_WORDS	6

static bool has_only_registers(const struct pti_region *region, unsigned long addr)
{
	switch (region->kind) {
	case PTI_REGION_ENTRY_STACK:
		return has_only((void *)addr, PAGE_WORDS, PTI_RESUME_WORDS, PTI_ENTRY_STACK_WORDS);
	case PTI_REGION_IST_LANDINGS:
		return has_only(region->backing, PAGE_WORDS, 0, FRAME_WORDS);
	case PTI_REGION_SYSCALL_SLOTS:
		return has_only((void *)addr, CELL_WORDS, 1, 0);
	case PTI_REGION_ESPFIX:
		return has_only((void *)addr, CELL_WORDS, FRAME_WORDS, 0);
	case PTI_REGION_IST_STACKS:
	case PTI_REGION_BTS:
	case PTI_REGION_PEBS:
		return false;
	default:
		return true;
	}
}

/* How @region tells where the kernel is, or NULL. It must have passed the walk. */
const char *pti_check_hidden(const struct pti_region *region)
{
	/* The espfix pages repeat from there on. */
	bool espfix = region->kind == PTI_REGION_ESPFIX;
	unsigned long addr, end = espfix ? region->start + SZ_64K : region->end;

	if (gives_away(region->start))
		return "its address tells where the kernel is";
	if (content_gives_away(region))
		return "it points into the kernel";

	for (addr = region->start; addr < end; addr += PAGE_SIZE) {
		if (pti_region_frame(region, addr) && !has_only_registers(region, addr))
			return "it gets more than user mode's registers";
	}
	return NULL;
}
