/* SPDX-License-Identifier: GPL-2.0 */
/* The event counters of the emulated CPU with PCID that Lean PTI is tested on */
#ifndef PTICTL_TESTCPU_H
#define PTICTL_TESTCPU_H

#include "util.h"

#define NR_EVENTS	14

extern const char * const event_names[NR_EVENTS];

bool on_test_cpu(void);

/* Whether an emulator's clock advances with the instructions, as under QEMU's -icount. */
bool clock_counts_instructions(void);

/* The counts of the CPU that this runs on. All are 0 on any but the test CPU. */
void read_events(uint64_t counts[NR_EVENTS]);

#endif /* PTICTL_TESTCPU_H */
