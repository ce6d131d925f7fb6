// SPDX-License-Identifier: GPL-2.0
/* Give each CPU its SYSCALL stub. arch/x86/entry/pti_trampoline.S has the code. */
#include <linux/cpumask.h>
#include <linux/init.h>

#include <asm/proto.h>
#include <asm/pti_trampoline.h>

static_assert(PTI_SYSCALL_STUBS + CONFIG_NR_CPUS * PTI_CELL_SIZE <= PTI_ALIAS_DATA);

/* For all that may ever come online, as the area does not change after boot. */
void __init pti_trampoline_fill(void)
{
	unsigned int cpu;

	for_each_possible_cpu(cpu)
		pti_alias_stub(pti_syscall_stub_of(cpu), &pti_syscall_stub_template,
			       entry_SYSCALL_64);
}
