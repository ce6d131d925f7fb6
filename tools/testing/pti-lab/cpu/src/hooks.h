/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What hooks.patch makes QEMU call. */
#ifndef LAB_HOOKS_H
#define LAB_HOOKS_H

#include "abi.h"

/* The result of a translation, before the access is checked against it. */
struct lab_leaf {
	uint64_t pte;
	/* R/W, U/S and XD of all levels together */
	uint64_t rights;
	int size;
};

enum lab_walk { LAB_MAPPED, LAB_NOT_PRESENT, LAB_RESERVED_BIT };

/* cpu.c */
bool lab_realize(X86CPU *cpu, Error **errp);
void lab_count(CPUX86State *env, enum lab_event event);
bool lab_cpuid(CPUX86State *env);
uint64_t lab_read_msr(CPUX86State *env, uint32_t msr, uint64_t value);

/* walk.c */
bool lab_translates(CPUX86State *env);
enum lab_walk lab_translate(CPUX86State *env, uint64_t va, struct lab_leaf *leaf);
void lab_set_dirty(CPUX86State *env, uint64_t va);

/* invalidate.c */
void lab_page_fault(CPUX86State *env, uint64_t va);
void lab_invlpg(CPUX86State *env, uint64_t va);
void lab_write_cr0(CPUX86State *env, uint64_t value, uintptr_t ra);
void lab_write_cr3(CPUX86State *env, uint64_t value, uintptr_t ra);
void lab_write_cr4(CPUX86State *env, uint64_t value, uintptr_t ra);

/* mitigations.c */
void lab_verw(CPUX86State *env);
void lab_return_to_user(CPUX86State *env);
void lab_write_msr(CPUX86State *env, uint32_t msr, uint64_t value);

/* stores.c. The first returns what to add to the soft TLB's protection. */
int lab_access(CPUX86State *env, uint64_t phys, int size, bool store);
void lab_leave_user(CPUX86State *env);

/* inject.c */
bool lab_is_watched(uint64_t pc);

#endif /* LAB_HOOKS_H */
