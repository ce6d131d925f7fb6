// SPDX-License-Identifier: GPL-2.0
/*
 * pti_global= chooses how much of the kernel keeps its TLB entries across the
 * CR3 switch. Such an entry is in reach of user mode whatever the user page
 * tables say.
 *
 * Invariant: a Global page is mapped alike in both sets of page tables.
 *
 * No level needs a flush of its own. flush_tlb_one_kernel() already expects that
 * an address may be cached by any uPCID and not be Global, and CR4.PGE stays set,
 * so that __flush_tlb_all() still reaches every PCID.
 */
#define pr_fmt(fmt) "x86/pti: " fmt

#include <linux/cpufeature.h>
#include <linux/init.h>
#include <linux/printk.h>

#include <asm/pti_global.h>

#include "debugfs.h"
#include "param.h"

/* After "auto" come the names of the levels. The last is nothing to ask for. */
static const char * const words[] = { "auto", "none", "entry", "text", "all" };
#define FIRST_LEVEL	1

static struct pti_param param __initdata = PTI_PARAM("pti_global", words, ARRAY_SIZE(words) - 1);

static enum pti_global_level in_force __ro_after_init = PTI_GLOBAL_ALL;
static bool chosen __ro_after_init;

static int __init pti_global_parse_cmdline(char *arg)
{
	pti_param_record(&param, arg);
	return 0;
}
early_param("pti_global", pti_global_parse_cmdline);

/* Keep the level below "text", even for "auto". Call before pti_global_init(). */
void __init pti_global_refuse_text(const char *why)
{
	chosen = true;
	if (in_force == PTI_GLOBAL_TEXT) {
		pti_param_ignore(&param, why);
		in_force = PTI_GLOBAL_ENTRY;
	}
}

/* PTI is on, and nothing that it shares with user mode is mapped yet. */
void __init pti_global_setup(void)
{
	chosen = param.requested >= FIRST_LEVEL;
	in_force = chosen ? param.requested - FIRST_LEVEL : PTI_GLOBAL_ENTRY;

	/* pti_kernel_image_global_ok() has the reasons for this and for RANDSTRUCT. */
	if (boot_cpu_has(X86_FEATURE_K8))
		pti_global_refuse_text("AMD CPUs may not tolerate it");
}

/* @text is the verdict of pti_kernel_image_global_ok(), which settles "auto". */
void __init pti_global_init(bool text)
{
	if (!boot_cpu_has(X86_FEATURE_PTI)) {
		if (param.requested >= FIRST_LEVEL)
			pti_param_ignore(&param, "PTI is off");
	} else if (text) {
		in_force = PTI_GLOBAL_TEXT;
		if (IS_ENABLED(CONFIG_RANDSTRUCT))
			pr_warn("pti_global=text shows user mode the layouts that RANDSTRUCT hides\n");
	}
}

/* Whether the level is settled, rather than left to pti_kernel_image_global_ok(). */
bool pti_global_is_chosen(void)
{
	return chosen;
}

/* Whether the pages that @level adds are to be Global. */
bool pti_global_covers(enum pti_global_level level)
{
	return level <= in_force;
}

const char *pti_global_name(void)
{
	return words[FIRST_LEVEL + in_force];
}

static int __init pti_global_debugfs_init(void)
{
	pti_show_setting("global", pti_global_name());
	return 0;
}
late_initcall(pti_global_debugfs_init);
