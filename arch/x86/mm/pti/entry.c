// SPDX-License-Identifier: GPL-2.0
/* Put the entry code that pti_entry= has chosen into the alias area, and point the CPU at it. */
#include <linux/cpumask.h>
#include <linux/init.h>

#include <asm/proto.h>
#include <asm/pti_hidden.h>
#include <asm/pti_trampoline.h>

static_assert(PTI_SYSCALL_STUBS + CONFIG_NR_CPUS * PTI_CELL_SIZE <= PTI_ALIAS_DATA);

/* Call as soon as alternatives are applied, to the templates too. */
void __init pti_entry_install(void)
{
	unsigned int cpu;

	if (!pti_trampoline())
		return;

	pti_alias_begin(pti_hidden() ? PTI_VECTOR_STUBS : PTI_SYSCALL_STUBS,
			pti_syscall_stub_of(nr_cpu_ids), nr_cpu_ids * PTI_CELL_SIZE);
	if (pti_hidden())
		pti_hidden_fill();

	/* For all that may ever come online, as the area does not change after boot */
	for_each_possible_cpu(cpu)
		pti_alias_stub(pti_syscall_stub_of(cpu), &pti_syscall_stub_template,
			       entry_SYSCALL_64);
	pti_alias_publish();

	if (pti_hidden())
		pti_hidden_redirect();

	/* The other CPUs do this when they come online, and this one again on resume. */
	syscall_init();
}
