// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The operations that invalidate. Each drops what SDM 4.10.4.1 requires of it
 * and no more, and faults where its page in the instruction reference says.
 */
#include "lab.h"

#include "exec/cpu_ldst.h"
#include "exec/helper-proto.h"
#include "tcg/helper-tcg.h"

#define CR3_NOFLUSH	BIT_ULL(63)

enum { INVPCID_ADDRESS, INVPCID_PCID, INVPCID_ALL, INVPCID_NONGLOBAL };

static void gp_if(CPUX86State *env, bool fault, uintptr_t ra)
{
	if (fault)
		raise_exception_ra(env, EXCP0D_GPF, ra);
}

static void flush_address(CPUX86State *env, uint64_t va, unsigned int pcid, bool globals)
{
	cache_flush_address(&env->lab->tlb, va, pcid, globals);
	cache_flush_address(&env->lab->walks, va, pcid, false);
}

static void flush_pcid(CPUX86State *env, unsigned int pcid)
{
	cache_flush_pcid(&env->lab->tlb, pcid);
	cache_flush_pcid(&env->lab->walks, pcid);
}

static void flush_all(CPUX86State *env, bool globals)
{
	cache_flush_all(&env->lab->tlb, globals);
	cache_flush_all(&env->lab->walks, globals);
}

/* A Global entry goes too, or the fault could recur. */
void lab_page_fault(CPUX86State *env, uint64_t va)
{
	lab_count(env, LAB_PAGE_FAULTS);
	flush_address(env, va, current_pcid(env), true);
}

void lab_invlpg(CPUX86State *env, uint64_t va)
{
	lab_count(env, LAB_INVLPGS);
	if (!is_canonical(env, va))
		return;
	cache_flush_address(&env->lab->tlb, va, current_pcid(env), true);
	cache_flush_pcid(&env->lab->walks, current_pcid(env));
	speculate_after_flush(env, va);
}

void helper_invpcid(CPUX86State *env, target_ulong descriptor, target_ulong type)
{
	uint64_t pcid = cpu_ldq_data_ra(env, descriptor, GETPC());
	uint64_t va = cpu_ldq_data_ra(env, descriptor + 8, GETPC());

	if (!(env->hflags & HF_CS64_MASK))
		type = (uint32_t)type;
	gp_if(env, type > INVPCID_NONGLOBAL || pcid >= NR_PCIDS, GETPC());
	gp_if(env, type <= INVPCID_PCID && pcid && !(env->cr[4] & CR4_PCIDE_MASK), GETPC());
	gp_if(env, type == INVPCID_ADDRESS && !is_canonical(env, va), GETPC());

	lab_count(env, LAB_INVPCID_ADDRESS + type);
	if (type == INVPCID_ADDRESS) {
		flush_address(env, va, pcid, false);
		speculate_after_flush(env, va);
	} else if (type == INVPCID_PCID) {
		flush_pcid(env, pcid);
	} else {
		flush_all(env, type == INVPCID_ALL);
		speculate_after_switch(env);
	}
}

/* Setting PG flushes too, which stands for the reset that may have cleared it. */
void lab_write_cr0(CPUX86State *env, uint64_t value, uintptr_t ra)
{
	if (!(value & CR0_PG_MASK))
		gp_if(env, (env->cr[4] & CR4_PCIDE_MASK) || (env->hflags & HF_CS64_MASK), ra);
	if ((env->cr[0] ^ value) & CR0_PG_MASK)
		flush_all(env, true);
}

/* With lab-tlb-pcids, a PCID that is not held pushes out the one that was loaded longest ago. */
static void hold_pcid(CPUX86State *env, unsigned int pcid)
{
	struct lab_cpu *lab = env->lab;
	unsigned int at = 0;

	while (at < lab->nr_held && lab->held[at] != pcid)
		at++;
	if (at == options(env)->tlb_pcids)
		flush_pcid(env, lab->held[--at]);
	else if (at == lab->nr_held)
		lab->nr_held++;
	memmove(lab->held + 1, lab->held, at * sizeof(*lab->held));
	lab->held[0] = pcid;
}

void lab_write_cr3(CPUX86State *env, uint64_t value, uintptr_t ra)
{
	bool noflush = (env->cr[4] & CR4_PCIDE_MASK) && (value & CR3_NOFLUSH);

	if (noflush)
		value &= ~CR3_NOFLUSH;
	if (env->efer & MSR_EFER_LMA)
		gp_if(env, value >> env_archcpu(env)->phys_bits, ra);
	else
		value = (uint32_t)value;

	lab_count(env, noflush ? LAB_CR3_NOFLUSH_WRITES : LAB_CR3_FLUSHING_WRITES);
	cpu_x86_update_cr3(env, value);
	env->lab->guarded = false;
	if (options(env)->tlb_pcids)
		hold_pcid(env, current_pcid(env));
	if (!noflush)
		flush_pcid(env, current_pcid(env));
	speculate_after_switch(env);
}

void lab_write_cr4(CPUX86State *env, uint64_t value, uintptr_t ra)
{
	uint64_t set = value & ~env->cr[4], cleared = env->cr[4] & ~value;
	bool long_mode = env->efer & MSR_EFER_LMA;

	gp_if(env, value & cr4_reserved_bits(env), ra);
	if (long_mode)
		gp_if(env, (cleared & CR4_PAE_MASK) || ((set | cleared) & CR4_LA57_MASK), ra);
	if (set & CR4_PCIDE_MASK) {
		gp_if(env, !(env->features[FEAT_1_ECX] & CPUID_EXT_PCID), ra);
		gp_if(env, !long_mode || (env->cr[3] & (NR_PCIDS - 1)), ra);
	}

	lab_count(env, LAB_CR4_WRITES);
	/* A change of PAE would flush the PCID, but cannot happen while anything is cached. */
	if (((set | cleared) & CR4_PGE_MASK) || (cleared & CR4_PCIDE_MASK))
		flush_all(env, true);
	else if (set & CR4_SMEP_MASK)
		flush_pcid(env, current_pcid(env));
}
