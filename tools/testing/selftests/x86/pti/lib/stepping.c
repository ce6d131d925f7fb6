// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>
#include <ucontext.h>

#include "stepping.h"

#define FLAGS_TF	0x100
#define NULL_SELECTOR	3

#ifdef __x86_64__
#define CS_OF(gregs)	((unsigned short *)&(gregs)[REG_CSGSFS])
#define SS_OF(gregs)	(CS_OF(gregs) + 3)
#else
#define CS_OF(gregs)	((unsigned short *)&(gregs)[REG_CS])
#define SS_OF(gregs)	((unsigned short *)&(gregs)[REG_SS])
#endif

static enum bad_frame bad_frame;
static unsigned short bad_selector, good_selector;
static int steps_inside, steps_after, frames_spoilt, frames_refused;

static bool on_signal(int sig, siginfo_t *info, void *context)
{
	greg_t *gregs = ((ucontext_t *)context)->uc_mcontext.gregs;
	unsigned short *selector = bad_frame == BAD_CS ? CS_OF(gregs) : SS_OF(gregs);

	if (frames_refused < frames_spoilt && (sig == SIGSEGV || sig == SIGBUS)) {
		*selector = good_selector;
		frames_refused++;
		return true;
	}
	if (sig != SIGTRAP || info->si_code != TRAP_TRACE)
		return false;

	steps_inside += crossing;
	steps_after += steps_inside && !crossing;
	if (crossing && bad_frame != GOOD_FRAME) {
		good_selector = *selector;
		*selector = bad_selector;
		frames_spoilt++;
	}
	return true;
}

bool cross_stepping(const struct way *way, enum bad_frame frame)
{
	bool ok;

	bad_frame = frame;
	bad_selector = frame == BAD_LDT_SS ? ldt_stack(1, true, false) : NULL_SELECTOR;
	steps_inside = 0;
	steps_after = 0;
	frames_spoilt = 0;
	frames_refused = 0;

	cross_flags = FLAGS_TF;
	cross_signal_hook = on_signal;
	ok = cross(way);
	cross_signal_hook = NULL;
	cross_flags = 0;

	if (steps_inside && steps_after && frames_refused == frames_spoilt)
		return ok;
	printf("# %d steps inside and %d after; IRET refused %d of %d bad frames\n",
	       steps_inside, steps_after, frames_refused, frames_spoilt);
	fflush(stdout);
	return false;
}
