/* SPDX-License-Identifier: GPL-2.0 */
/* Kernel text that runs as a copy at another address, for whatever names or unwinds code */
#ifndef _LINUX_TEXT_ALIAS_H
#define _LINUX_TEXT_ALIAS_H

#include <linux/compiler.h>
#include <linux/errno.h>

#ifdef CONFIG_LEAN_PTI

#include <asm/pti_alias.h>

unsigned long __text_alias_origin(unsigned long addr);

/*
 * The address in the kernel image that @addr stands for, or else @addr. Safe in
 * NMI. The result tells where the kernel is, even if user mode chose @addr.
 */
static inline unsigned long text_alias_origin(unsigned long addr)
{
	return unlikely(in_pti_alias_area(addr)) ? __text_alias_origin(addr) : addr;
}

/* The copies' @nr'th symbol. Returns 0, or -ERANGE after the last. */
int text_alias_get_kallsym(unsigned int nr, unsigned long *value, char *name);

#else

static inline unsigned long text_alias_origin(unsigned long addr)
{
	return addr;
}

static inline int text_alias_get_kallsym(unsigned int nr, unsigned long *value, char *name)
{
	return -ERANGE;
}

#endif
#endif /* _LINUX_TEXT_ALIAS_H */
