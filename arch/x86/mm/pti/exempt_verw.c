// SPDX-License-Identifier: GPL-2.0
/*
 * With ARCH_PTI_NO_VERW, an exempt process's exits leave the CPU's buffers as they are.
 * entry/pti_no_verw.S has those exits. Idle and VM entry keep their VERW.
 *
 * Invariant: the buffers hold nothing that the process could not read anyway. That is
 * its own data, and the kernel's, which the exemption opens to it through Meltdown.
 */
#include <linux/string.h>
#include <linux/sysfs.h>

#include <asm/nospec-branch.h>
#include <asm/pti_exempt.h>

#include "processes.h"

static bool exits_clear_buffers(void)
{
	return cpu_feature_enabled(X86_FEATURE_CLEAR_CPU_BUF);
}

/* Without Meltdown an exempt process cannot read the kernel, so VERW still protects that. */
bool pti_may_skip_verw(void)
{
	return boot_cpu_has_bug(X86_BUG_CPU_MELTDOWN) || !exits_clear_buffers();
}

/*
 * The mm switch has loaded such an mm. Clear what the last process has left: it may
 * have used memory that the kernel does not map, such as that of memfd_secret().
 */
void pti_no_verw_load(void)
{
	if (exits_clear_buffers())
		x86_clear_cpu_buffers();
	this_cpu_or(cpu_tlbstate.pti.user_cr3, BIT(PTI_CR3_NO_VERW_BIT));
}

unsigned int pti_count_no_verw_processes(void)
{
	return pti_exempt_enabled() ? pti_count_processes(pti_no_verw_mm) : 0;
}

ssize_t pti_note_no_verw(char *buf, ssize_t len)
{
	unsigned int nr = strstr(buf, ": Clear ") ? pti_count_no_verw_processes() : 0;

	if (!nr)
		return len;

	/* In place of the newline */
	return len - 1 + sysfs_emit_at(buf, len - 1, "; not for %u exempt %s\n", nr,
				       nr == 1 ? "process" : "processes");
}
