/* SPDX-License-Identifier: GPL-2.0 */
/* Read the kernel's variables, through /proc/kallsyms and /proc/kcore. */
#ifndef PTI_KCORE_H
#define PTI_KCORE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define ALIAS_AREA	0xffffffffff800000ULL

/* Why kernel memory is out of reach, or NULL if it is not. */
const char *why_no_kcore(void);

/* The address of a symbol, or 0. A per-CPU variable's is not that of any CPU's copy. */
uint64_t kernel_symbol(const char *name);

/* The address of the first copy of a template, in the alias area of pti_entry=, or 0 */
uint64_t alias_symbol(const char *name);

/* Call @visit for each line of /proc/kallsyms. A module's name is a part of @name. */
void walk_symbols(void (*visit)(uint64_t addr, const char *name));

/* The address of @cpu's copy of the per-CPU variable at @offset, or 0 if there is none. */
uint64_t per_cpu_address(uint64_t offset, int cpu);

bool kernel_read(uint64_t addr, void *buf, size_t len);

#endif /* PTI_KCORE_H */
