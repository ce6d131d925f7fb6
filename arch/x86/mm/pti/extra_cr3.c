// SPDX-License-Identifier: GPL-2.0
/*
 * pti_extra_cr3=N repeats the CR3 write of each 64-bit system call entry N
 * more times, to measure what one write costs.
 */
#include <asm/pti_cr3.h>
#include <asm/pti_exempt.h>
#include <asm/pti_extra_cr3.h>
#include <asm/syscall.h>

#include "settings.h"

/*
 * Invariant: each write is the one that the entry has just made, so it changes
 * nothing. The value comes from the exit's, to keep a CR3 read out of the cost.
 * With PCID, the last exit has left CR3_NOFLUSH set there. An exempt process
 * has made no write to repeat.
 */
__visible noinstr bool do_syscall_64_extra_cr3(struct pt_regs *regs, int nr)
{
	unsigned long cr3 = raw_cpu_read(cpu_tlbstate.pti.user_cr3) & ~PTI_CR3_USER_BITS;
	unsigned int i, n = pti_exempt_loaded() ? 0 : pti_value(PTI_SETTING_EXTRA_CR3);

	/* Not native_write_cr3(), which the compiler may instrument. */
	for (i = 0; i < n; i++)
		asm volatile("mov %0, %%cr3" : : "r" (cr3) : "memory");

	return do_syscall_64(regs, nr);
}
