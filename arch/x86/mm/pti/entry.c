// SPDX-License-Identifier: GPL-2.0
/* pti_entry= chooses the entry code. Each choice includes the one before it. */
#include <linux/cc_platform.h>
#include <linux/cpufeature.h>
#include <linux/cpumask.h>
#include <linux/init.h>

#include <asm/pti_entry.h>
#include <asm/pti_global.h>
#include <asm/pti_hidden.h>

#include "debugfs.h"
#include "param.h"

enum { DIRECT, TRAMPOLINE, HIDDEN };

static const char * const words[] = { "direct", "trampoline", "hidden" };

static struct pti_param param __initdata = PTI_PARAM("pti_entry", words, ARRAY_SIZE(words));

static int __init pti_entry_parse_cmdline(char *arg)
{
	pti_param_record(&param, arg);
	return 0;
}
early_param("pti_entry", pti_entry_parse_cmdline);

/* Whether pti=auto is to mean on, whatever the CPU */
bool __init pti_entry_needs_pti(void)
{
	return param.requested == HIDDEN;
}

static const char * __init why_not(int entry)
{
	if (cpu_feature_enabled(X86_FEATURE_XENPV))
		return "a Xen PV guest is entered by the hypervisor";
	if (cpu_feature_enabled(X86_FEATURE_FRED))
		return "FRED has its own entry";
	/* So ip_within_syscall_gap(), which only that handler calls, need not know the stubs. */
	if (cc_platform_has(CC_ATTR_GUEST_STATE_ENCRYPT))
		return "SEV-ES's #VC handler needs the direct entry";
	if (entry == HIDDEN && !boot_cpu_has(X86_FEATURE_PTI))
		return "PTI is off";
	return NULL;
}

/* Call before pti_global_init(), and before the mitigations are chosen. */
void __init pti_entry_init(void)
{
	const char *why;

	if (param.requested <= DIRECT)
		return;

	/* Also if refused: whoever asks for this does not want more mapped than by pti=on. */
	if (param.requested == HIDDEN)
		pti_global_refuse_text("pti_entry=hidden wins");

	why = why_not(param.requested);
	if (why) {
		pti_param_ignore(&param, why);
		return;
	}

	setup_force_cpu_cap(X86_FEATURE_PTI_TRAMPOLINE);
	if (param.requested == HIDDEN)
		setup_force_cpu_cap(X86_FEATURE_PTI_HIDDEN);
}

/*
 * Call as soon as alternatives are applied, to the templates too, and before
 * restart_nmi(). A nested NMI needs its stub from the alternatives on, but until
 * then no handler runs that could let one nest. Only CONFIG_DEBUG_ENTRY does.
 */
void __init pti_entry_install(void)
{
	if (!pti_trampoline())
		return;

	pti_alias_begin(pti_hidden() ? PTI_VECTOR_STUBS : PTI_SYSCALL_STUBS,
			pti_syscall_stub_of(nr_cpu_ids), nr_cpu_ids * PTI_CELL_SIZE);
	if (pti_hidden())
		pti_hidden_fill();
	pti_trampoline_fill();
	pti_alias_publish();

	if (pti_hidden())
		pti_hidden_redirect();

	/* The other CPUs do this when they come online, and this one again on resume. */
	syscall_init();
}

const char *pti_entry_name(void)
{
	return words[pti_hidden() ? HIDDEN : pti_trampoline() ? TRAMPOLINE : DIRECT];
}

static int __init pti_entry_debugfs_init(void)
{
	pti_show_setting("entry", pti_entry_name());
	return 0;
}
late_initcall(pti_entry_debugfs_init);
