/* SPDX-License-Identifier: GPL-2.0 */
/* Cross into the kernel with the trap flag set, and with frames that IRET refuses. */
#ifndef PTI_STEPPING_H
#define PTI_STEPPING_H

#include "cross.h"

enum bad_frame {
	GOOD_FRAME,
	/* IRET raises #GP, in the kernel but on the user CR3. */
	BAD_CS,
	/* IRET raises #SS on the read-only espfix stack, which makes a #DF. */
	BAD_LDT_SS,
};

/*
 * Like cross(), but single-stepped, and with each step around the way's
 * instruction first returning to a frame that is bad in that manner.
 * BAD_LDT_SS takes LDT entry 1.
 */
bool cross_stepping(const struct way *way, enum bad_frame frame);

#endif /* PTI_STEPPING_H */
