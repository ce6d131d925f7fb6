// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Check each store to the frames that the guest names, through whatever address, and
 * by the CPU itself too. None may leave an address that tells where Linux's image, direct
 * map or vmalloc space is, unless user mode has had that value in a register.
 *
 * The soft TLB keeps no entry for a store to such a frame, so each comes here just before
 * it happens. Its value is read when the next one does, and so before that can change it.
 * All CPUs must share one host thread.
 */
#include "lab.h"

/* From Documentation/arch/x86/x86_64/mm.rst. The first range includes the vmemmap. */
#define DIRECT_MAP_4	0xffff888000000000ULL
#define DIRECT_MAP_5	0xff11000000000000ULL
#define ENTRY_AREA	0xfffffe0000000000ULL
#define KERNEL_IMAGE	0xffffffff80000000ULL
#define MODULES_END	0xffffffffff000000ULL

static uint64_t findings[LAB_NR_STORE_FINDINGS];
static struct { uint64_t start, end; } last_store;
static GHashTable *frames, *user_values;

static bool is_kernel_address(CPUX86State *env, uint64_t value)
{
	return (value >= (top_level(env) == 5 ? DIRECT_MAP_5 : DIRECT_MAP_4) &&
		value < ENTRY_AREA) || (value >= KERNEL_IMAGE && value < MODULES_END);
}

static void note_user_value(CPUX86State *env, uint64_t value)
{
	if (is_kernel_address(env, value))
		g_hash_table_add(user_values, GSIZE_TO_POINTER(value));
}

void lab_leave_user(CPUX86State *env)
{
	int i;

	if (!frames || (env->hflags & HF_CPL_MASK) != 3)
		return;
	for (i = 0; i < CPU_NB_REGS; i++)
		note_user_value(env, env->regs[i]);
	note_user_value(env, env->eip);
}

static void check_last_store(CPUX86State *env)
{
	uint64_t at, value;

	for (at = last_store.start; at < last_store.end; at += sizeof(value)) {
		cpu_physical_memory_read(at, &value, sizeof(value));
		if (is_kernel_address(env, value) &&
		    !g_hash_table_contains(user_values, GSIZE_TO_POINTER(value)) &&
		    !findings[LAB_LEAKS]++) {
			findings[LAB_FIRST_LEAK] = value;
			findings[LAB_FIRST_LEAK_AT] = at;
		}
	}
	last_store.end = 0;
}

int lab_access(CPUX86State *env, uint64_t phys, int size, bool store)
{
	if (!frames || !g_hash_table_contains(frames, GSIZE_TO_POINTER(phys & TARGET_PAGE_MASK)))
		return 0;

	if (store) {
		check_last_store(env);
		/* A whole word need not be aligned, as in the TSS. */
		last_store.start = size == sizeof(uint64_t) ? phys : phys & -sizeof(uint64_t);
		last_store.end = phys + size;
		findings[LAB_STORES]++;
	}
	return PAGE_WRITE_INV;
}

static void watch_frame(CPUX86State *env, uint64_t phys)
{
	if (!frames) {
		frames = g_hash_table_new(NULL, NULL);
		user_values = g_hash_table_new(NULL, NULL);
	}
	if (g_hash_table_add(frames, GSIZE_TO_POINTER(phys & TARGET_PAGE_MASK)))
		tlb_flush_all_cpus_synced(env_cpu(env));
}

uint64_t stores_command(CPUX86State *env, enum lab_command command, uint64_t a)
{
	if (command == LAB_WATCH_FRAME) {
		watch_frame(env, a);
		return 0;
	}

	check_last_store(env);
	return a < LAB_NR_STORE_FINDINGS ? findings[a] : 0;
}
