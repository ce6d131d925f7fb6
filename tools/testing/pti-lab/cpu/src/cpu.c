// SPDX-License-Identifier: GPL-2.0-or-later
/* Set a test CPU up, count its events, and answer the guest's commands. */
#include "lab.h"

#include "exec/helper-proto.h"
#include "qapi/error.h"
#include "system/cpu-timers.h"

#define MAX_TLB_ENTRIES		(4096U * 1024)
#define WALK_CACHE_SETS		512
#define WALK_CACHE_WAYS		32
#define AMD_LEAF_SIZES		0x80000008
#define AMD_EBX_INVLPGB		BIT(3)
#define KVM_LEAF_SIGNATURE	0x40000000
#define KVM_LEAF_FEATURES	0x40000001
#define KVM_STEAL_TIME		BIT(5)
#define KVM_PV_TLB_FLUSH	BIT(9)

bool lab_realize(X86CPU *cpu, Error **errp)
{
	const struct lab_options *opt = &cpu->lab;
	CPUX86State *env = &cpu->env;
	struct lab_cpu *lab;

	if (!is_power_of_2(opt->tlb_sets)) {
		error_setg(errp, "lab-tlb-sets=%u is not a power of two", opt->tlb_sets);
		return false;
	}
	if (!opt->tlb_ways || opt->tlb_ways > MAX_TLB_ENTRIES / opt->tlb_sets) {
		error_setg(errp, "lab-tlb-ways=%u does not make 1 to %u entries",
			   opt->tlb_ways, MAX_TLB_ENTRIES);
		return false;
	}
	if (!opt->tlb_recent || opt->tlb_recent > opt->tlb_ways) {
		error_setg(errp, "lab-tlb-recent=%u is not from 1 to lab-tlb-ways",
			   opt->tlb_recent);
		return false;
	}
	if (opt->tlb_pcids > MAX_HELD_PCIDS) {
		error_setg(errp, "lab-tlb-pcids=%u is over %u", opt->tlb_pcids, MAX_HELD_PCIDS);
		return false;
	}

	lab = g_new0(struct lab_cpu, 1);
	cache_setup(&lab->tlb, env, opt->tlb_sets, opt->tlb_ways);
	lab->tlb.is_tlb = true;
	lab->tlb.lru = opt->tlb_lru;
	lab->tlb.recent = opt->tlb_recent;
	cache_setup(&lab->walks, env, WALK_CACHE_SETS, WALK_CACHE_WAYS);
	lab->random = g_rand_new_with_seed_array((uint32_t[]){ opt->seed, cpu->apic_id }, 2);
	lab->recorded = g_hash_table_new(NULL, NULL);
	env->lab = lab;
	return true;
}

/* Under -icount, an event's modelled cost advances the guest's clock. */
void count_and_charge(CPUX86State *env, enum lab_event event)
{
	env->lab->counts[event]++;
	if (options(env)->cost[event] && icount_enabled())
		icount_charge(env_cpu(env), options(env)->cost[event]);
}

void lab_count(CPUX86State *env, enum lab_event event)
{
	inject_after_event(env);
	count_and_charge(env, event);
}

static uint64_t count_of(CPUX86State *env, uint64_t event)
{
	if (event == LAB_INSTRUCTIONS)
		return env->lab_instructions;
	return event < LAB_NR_EVENTS ? env->lab->counts[event] : 0;
}

static uint64_t total_of(uint64_t event)
{
	uint64_t total = 0;
	CPUState *cpu;

	CPU_FOREACH(cpu)
		total += count_of(cpu_env(cpu), event);
	return total;
}

target_ulong helper_lab_read_cr3(CPUX86State *env)
{
	lab_count(env, LAB_CR3_READS);
	return env->cr[3];
}

/* QEMU's own leaves the CPU's loop so that another can run, which takes the host a long time. */
void helper_lab_pause(CPUX86State *env)
{
	CPUState *other;

	CPU_FOREACH(other) {
		if (other != env_cpu(env) && (!qatomic_read(&other->halted) || cpu_has_work(other)))
			helper_pause(env);
	}
}

static uint64_t run_command(CPUX86State *env, uint32_t command, uint64_t a, uint32_t b)
{
	switch (command) {
	case LAB_HELLO:
		return LAB_LEAF;
	case LAB_COUNT:
		return count_of(env, a);
	case LAB_TOTAL:
		return total_of(a);
	case LAB_IN_REACH:
		return is_cached(env, a) || prefetch_translation(env, a);
	case LAB_ALLOW:
	case LAB_GUARD:
	case LAB_FINDING:
	case LAB_TRUST_ALL:
		return guard_command(command, a, b);
	case LAB_WATCH_FRAME:
	case LAB_STORE_FINDING:
		return stores_command(env, command, a);
	case LAB_MITIGATION:
		return mitigation_command(env, a);
	default:
		return inject_command(env, command, a, b);
	}
}

/* These are only claimed. A kernel that goes on to use FRED or INVLPGB faults. */
static void claim_features(CPUX86State *env, uint32_t leaf, uint32_t subleaf)
{
	uint32_t eax, ebx, ecx, edx;

	cpu_x86_cpuid(env, leaf, subleaf, &eax, &ebx, &ecx, &edx);
	if (options(env)->claim_fred && leaf == 7)
		eax = subleaf ? eax | CPUID_7_1_EAX_FRED : MAX(eax, 1);
	if (options(env)->claim_ibpb && leaf == 7 && !subleaf)
		edx |= CPUID_7_0_EDX_SPEC_CTRL | CPUID_7_0_EDX_STIBP;
	if (options(env)->claim_rdctl_no && leaf == 7 && !subleaf)
		edx |= CPUID_7_0_EDX_ARCH_CAPABILITIES;
	if (options(env)->claim_ds && leaf == 1)
		ecx |= CPUID_EXT_DTES64;
	if (options(env)->claim_invlpgb && leaf == AMD_LEAF_SIZES)
		ebx |= AMD_EBX_INVLPGB;
	env->regs[R_EAX] = eax;
	env->regs[R_EBX] = ebx;
	env->regs[R_ECX] = ecx;
	env->regs[R_EDX] = edx;
}

uint64_t lab_read_msr(CPUX86State *env, uint32_t msr, uint64_t value)
{
	if (options(env)->claim_rdctl_no && msr == MSR_IA32_ARCH_CAPABILITIES)
		return value | MSR_ARCH_CAP_RDCL_NO;
	return value;
}

/* KVM's flush is only claimed: it is for preempted CPUs, and none is ever marked as one. */
static void claim_kvm(CPUX86State *env, uint32_t leaf)
{
	static const char signature[12] = "KVMKVMKVM";
	bool features = leaf == KVM_LEAF_FEATURES;

	env->regs[R_EAX] = features ? KVM_STEAL_TIME | KVM_PV_TLB_FLUSH : KVM_LEAF_FEATURES;
	env->regs[R_EBX] = features ? 0 : ldl_le_p(signature);
	env->regs[R_ECX] = features ? 0 : ldl_le_p(signature + 4);
	env->regs[R_EDX] = features ? 0 : ldl_le_p(signature + 8);
}

/* Returns whether this CPUID is dealt with. */
bool lab_cpuid(CPUX86State *env)
{
	uint32_t leaf = env->regs[R_EAX], subleaf = env->regs[R_ECX];
	uint64_t result;

	if (leaf == 1 || (leaf == 7 && subleaf <= 1) || leaf == AMD_LEAF_SIZES) {
		claim_features(env, leaf, subleaf);
		return true;
	}
	if ((leaf == KVM_LEAF_SIGNATURE || leaf == KVM_LEAF_FEATURES) && options(env)->claim_kvm) {
		claim_kvm(env, leaf);
		return true;
	}
	if (leaf != LAB_LEAF)
		return false;

	result = run_command(env, subleaf, deposit64(env->regs[R_EDI], 32, 32, env->regs[R_EBX]),
			     env->regs[R_ESI]);
	env->regs[R_EAX] = (uint32_t)result;
	env->regs[R_EDX] = result >> 32;
	return true;
}
