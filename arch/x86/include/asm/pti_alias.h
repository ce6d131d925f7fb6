/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _ASM_X86_PTI_ALIAS_H
#define _ASM_X86_PTI_ALIAS_H

#include <linux/const.h>

/*
 * The alias area has entry code at addresses that KASLR does not move:
 *
 *   PTI_ALIAS_HOPS   2 MiB   a jump into the kernel image for each stub
 *   PTI_ALIAS_TEXT   1 MiB   the stubs, and other code for the user CR3
 *   PTI_ALIAS_DATA   1 MiB   what they write
 *
 * The user page tables share the last two, which have one page table. A stub is
 * one cell of the text, and its hop is at the same index.
 */
#define PTI_ALIAS_HOPS		UL(0xffffffffff800000)
#define PTI_ALIAS_TEXT		UL(0xffffffffffa00000)
#define PTI_ALIAS_DATA		UL(0xffffffffffb00000)
#define PTI_ALIAS_END		UL(0xffffffffffc00000)

/* A cache line */
#define PTI_CELL_SIZE		64
#define PTI_HOP_SIZE		8

#if defined(__ASSEMBLER__) && !defined(LINKER_SCRIPT)

/*
 * A template is code in .entry.text that runs only as a copy in the alias area.
 * It must not refer to anything outside itself; pti_relocs.awk checks that.
 * This describes the one from \start to here as \name, for C. pti_alias.lds.h
 * has the linker check its size.
 */
.macro PTI_TEMPLATE name:req start:req jump=0
.Lend_\@:
	.pushsection .init.rodata, "a"
	.balign 8
SYM_DATA(\name, .quad \start, .Lend_\@ - \start, \jump)
	.popsection
	.globl	\name\()_size
	.set	\name\()_size, .Lend_\@ - \start
.endm

/* In each copy of a stub, the jump to its hop takes the place of these five bytes. */
.macro PTI_STUB_END stub:req
.Ljump_\@:
	ud2
	int3
	int3
	int3
	PTI_PLACE_CHECKS
	PTI_TEMPLATE \stub\()_template, \stub, (.Ljump_\@-\stub)
SYM_CODE_END(\stub)
.endm

#elif !defined(__ASSEMBLER__) && defined(CONFIG_LEAN_PTI)

#include <linux/types.h>

struct pti_template {
	const void	*code;
	unsigned long	size;
	/* In a stub, the offset of the jump to its hop */
	unsigned long	jump;
};

static __always_inline bool in_pti_alias_area(unsigned long addr)
{
	return addr >= PTI_ALIAS_HOPS && addr < PTI_ALIAS_END;
}

static __always_inline unsigned long pti_hop_of(unsigned long stub)
{
	return PTI_ALIAS_HOPS + (stub - PTI_ALIAS_TEXT) / PTI_CELL_SIZE * PTI_HOP_SIZE;
}

/* In this order, after alternatives are applied and while one CPU runs */
void pti_alias_begin(unsigned long text_start, unsigned long text_end, unsigned long data_size);
void pti_alias_copy(unsigned long addr, const struct pti_template *template);
void pti_alias_stub(unsigned long addr, const struct pti_template *template, const void *target);
void pti_alias_publish(void);

/* Return @memory, or panic if it is NULL. */
void *pti_must_have(void *memory);

/* The direct map's address for one of the text or the data, or NULL if that is not in use */
void *pti_alias_backing(unsigned long addr);

#endif /* __ASSEMBLER__ */
#endif /* _ASM_X86_PTI_ALIAS_H */
