/* SPDX-License-Identifier: GPL-2.0 */
/* Tests of the test CPU itself, with no kernel in between. */
#ifndef METAL_H
#define METAL_H

#include <stdbool.h>
#include <stdint.h>

#include "../command.h"

#define ARRAY_SIZE(array)	(sizeof(array) / sizeof(*(array)))
#define BIT(n)			(1UL << (n))

#define PRESENT		BIT(0)
#define WRITABLE	BIT(1)
#define USER		BIT(2)
#define ACCESSED	BIT(5)
#define DIRTY		BIT(6)
#define LARGE		BIT(7)
#define GLOBAL		BIT(8)

#define CR3_NOFLUSH	BIT(63)
#define CR4_PAE		BIT(5)
#define CR4_PGE		BIT(7)
#define CR4_LA57	BIT(12)
#define CR4_PCIDE	BIT(17)
#define CR4_SMEP	BIT(20)

#define PF_PRESENT	BIT(0)
#define PF_RESERVED	BIT(3)

enum { NO_EXCEPTION = -1, BP = 3, UD = 6, GP = 13, PF = 14 };

#define read_cr(n) ({ uint64_t __v; asm volatile("mov %%cr" #n ", %0" : "=r" (__v)); __v; })
#define write_cr(n, v) ({ asm volatile("mov %0, %%cr" #n : : "r" ((uint64_t)(v)) : "memory"); })

static inline void invlpg(uint64_t va)
{
	asm volatile("INVLPG (%0)" : : "r" (va) : "memory");
}

static inline void invpcid(uint64_t type, uint64_t pcid, uint64_t va)
{
	uint64_t descriptor[2] = { pcid, va };

	asm volatile("INVPCID %0, %1" : : "m" (descriptor), "r" (type) : "memory");
}

/* boot.S */
extern const char exception_stubs[];
extern uint64_t pml5[], pml4[], identity_pd[];
/* Of the last exception, if it has one */
extern uint64_t error_code;
int try(void (*function)(uint64_t), uint64_t argument);
void in_user_mode(uint64_t function);
void toggle_paging(void);

/* main.c */
extern bool has_pcid, has_invpcid, has_smep, has_gbpages;
extern int top_level;
void print(const char *text);
void print_number(uint64_t number);
/* One TAP result. Its name is the strings that follow, up to a null pointer. */
void report(bool ok, ...);
#define check(ok, ...)	report(ok, __VA_ARGS__, (char *)0)

/* paging.c */
enum frame { OLD, NEW };
static inline uint64_t level_size(int level) { return BIT(12 + 9 * (level - 1)); }
uint64_t test_area(void);
void reset_paging(bool pcide);
void switch_to(unsigned int pcid);
uint64_t *entry_for(uint64_t va, int level);
void map(uint64_t va, int level, enum frame frame, uint64_t flags);
enum frame peek(uint64_t va);
void poke(uint64_t va);

/* The groups of tests */
void test_invalidation(void);
void test_faults(void);
void test_walks(void);
void test_speculation(void);
void test_replacement(bool lru);
void test_recent(void);
void test_pcids(void);
void test_costs(void);

#endif /* METAL_H */
