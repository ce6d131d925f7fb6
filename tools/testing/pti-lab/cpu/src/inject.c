// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * NMIs and machine checks at an instruction boundary of the guest's choice.
 *
 * A step waits for an address, not for a time or a count, so it repeats whatever
 * other interrupts come. It is taken only where a real CPU could take it.
 */
#include "lab.h"

#include "exec/helper-proto.h"
#include "exec/tb-flush.h"
#include "qemu/main-loop.h"
#include "tcg/helper-tcg.h"

#define MAX_WATCHED	16

/* All CPUs share translated code, and so this. It only grows. */
static struct { uint64_t start, length; } watched[MAX_WATCHED];
static unsigned int nr_watched;

/* Whether the translator is to call helper_lab_boundary() before @pc. */
bool lab_is_watched(uint64_t pc)
{
	unsigned int i, nr = qatomic_load_acquire(&nr_watched);

	for (i = 0; i < nr; i++) {
		if (pc - watched[i].start < watched[i].length)
			return true;
	}
	return false;
}

static bool watch(CPUX86State *env, uint64_t start, uint64_t length)
{
	if (lab_is_watched(start) && lab_is_watched(start + length - 1))
		return true;
	if (nr_watched == MAX_WATCHED)
		return false;
	watched[nr_watched].start = start;
	watched[nr_watched].length = length;
	qatomic_store_release(&nr_watched, nr_watched + 1);
	tb_flush(env_cpu(env));
	return true;
}

static bool can_happen(CPUX86State *env, enum lab_action action)
{
	switch (action) {
	case LAB_NMI:
		/* NMIs are blocked from one NMI to the next IRET, and just after MOV SS. */
		return !(env->hflags2 & HF2_NMI_MASK) && !(env->hflags & HF_INHIBIT_IRQ_MASK);
	case LAB_MACHINE_CHECK:
		/* Otherwise the CPU would shut down. */
		return (env->cr[4] & CR4_MCE_MASK) && !(env->mcg_status & MCG_STATUS_MCIP);
	default:
		return true;
	}
}

static G_NORETURN void deliver(CPUX86State *env, int vector, uintptr_t ra)
{
	cpu_restore_state(env_cpu(env), ra);
	do_interrupt_x86_hardirq(env, vector, vector == EXCP02_NMI);
	cpu_loop_exit_noexc(env_cpu(env));
}

void helper_lab_boundary(CPUX86State *env, uint64_t pc)
{
	struct lab_cpu *lab = env->lab;
	struct step *step = &lab->steps[lab->steps_taken];

	if (lab->steps_taken == lab->nr_steps) {
		if (pc == lab->recording.address)
			lab->recording.address = 0;
		if (lab->recording.address && can_happen(env, lab->recording.action))
			g_hash_table_add(lab->recorded, GSIZE_TO_POINTER(pc));
		return;
	}

	if (pc != step->address || !can_happen(env, step->action))
		return;
	lab->steps_taken++;

	switch (step->action) {
	case LAB_NMI:
		env->hflags2 |= HF2_NMI_MASK;
		deliver(env, EXCP02_NMI, GETPC());
	case LAB_MACHINE_CHECK:
		/* Local to this CPU, restartable and with no error in a bank: Linux goes on. */
		env->mcg_status = MCG_STATUS_MCIP | MCG_STATUS_RIPV | MCG_STATUS_LMCE;
		deliver(env, EXCP12_MCHK, GETPC());
	case LAB_UNBLOCK_NMI:
		env->hflags2 &= ~HF2_NMI_MASK;
		break;
	default:
		break;
	}
}

/* A handler's own events bring no NMI, or the guest might never get back from it. */
void inject_after_event(CPUX86State *env)
{
	struct lab_cpu *lab = env->lab;

	if (!lab->storm || (env->hflags2 & HF2_NMI_MASK) || g_rand_int(lab->random) % lab->storm)
		return;

	/* cpu_interrupt() wants the lock, which a TLB miss may or may not hold. */
	BQL_LOCK_GUARD();
	cpu_interrupt(env_cpu(env), CPU_INTERRUPT_NMI);
}

uint64_t inject_command(CPUX86State *env, enum lab_command command, uint64_t a, uint64_t b)
{
	struct lab_cpu *lab = env->lab;

	switch (command) {
	case LAB_WATCH:
		return watch(env, a, b);
	case LAB_RESET:
		lab->nr_steps = 0;
		lab->steps_taken = 0;
		lab->recording.address = 0;
		g_hash_table_remove_all(lab->recorded);
		return 1;
	case LAB_ADD_STEP:
		if (lab->nr_steps == MAX_STEPS || b >= LAB_NR_ACTIONS)
			return 0;
		lab->steps[lab->nr_steps++] = (struct step){ a, b };
		return 1;
	case LAB_STEPS_TAKEN:
		return lab->steps_taken;
	case LAB_RECORD:
		lab->recording = (struct step){ a, b };
		return 1;
	case LAB_WAS_RECORDED:
		return g_hash_table_contains(lab->recorded, GSIZE_TO_POINTER(a));
	case LAB_STORM:
		lab->storm = a;
		return 1;
	default:
		return 0;
	}
}
