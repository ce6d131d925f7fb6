/* SPDX-License-Identifier: GPL-2.0 */
/* Sums of the test CPU's counts, for the CPU that the caller is pinned to */
#ifndef LAB_COUNTS_H
#define LAB_COUNTS_H

#include "command.h"

static inline uint64_t cr3_writes(void)
{
	return lab_command(LAB_COUNT, LAB_CR3_FLUSHING_WRITES, 0) +
	       lab_command(LAB_COUNT, LAB_CR3_NOFLUSH_WRITES, 0);
}

#endif /* LAB_COUNTS_H */
