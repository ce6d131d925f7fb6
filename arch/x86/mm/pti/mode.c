// SPDX-License-Identifier: GPL-2.0
/*
 * The PTI mode: what pti= asked for, and what is in force.
 *
 * pti_check_boottime_disable() decides whether PTI is on. To it, "nopcid" is
 * just "on"; this file adds the part about PCID.
 */
#include <linux/cpu.h>
#include <linux/cpufeature.h>
#include <linux/init.h>
#include <linux/string.h>

#include <asm/hypervisor.h>
#include <asm/pti_mode.h>

#include "debugfs.h"
#include "param.h"

enum { MODE_AUTO, MODE_ON, MODE_OFF, MODE_NOPCID };

static const char * const mode_names[] = {
	[MODE_AUTO]	= "auto",
	[MODE_ON]	= "on",
	[MODE_OFF]	= "off",
	[MODE_NOPCID]	= "nopcid",
};

static struct pti_param param __initdata = PTI_PARAM("pti", mode_names, ARRAY_SIZE(mode_names));

/*
 * Record pti=@arg, and return the value for pti_parse_cmdline() to act on.
 * Nothing is decided yet: a later pti=off must still find PCID intact.
 */
char * __init pti_mode_request(char *arg)
{
	pti_param_record(&param, arg);
	return arg && !strcmp(arg, mode_names[MODE_NOPCID]) ? "on" : arg;
}

/* PTI is on, and setup_pcid() has not yet set CR4.PCIDE. */
void __init pti_mode_setup_pcid(void)
{
	if (param.requested == MODE_NOPCID)
		setup_clear_cpu_cap(X86_FEATURE_PCID);
}

/* Name a request that lost to something other than a later pti=. */
void __init pti_mode_report_override(void)
{
	if (param.requested < 0 || param.requested == MODE_OFF)
		return;

	if (hypervisor_is_type(X86_HYPER_XEN_PV))
		pti_param_ignore(&param, "a Xen PV guest cannot use PTI");
	else if (cpu_mitigations_off())
		pti_param_ignore(&param, "mitigations=off wins");
}

/* The mode in force. PTI without PCID is "nopcid", whatever took PCID away. */
const char *pti_mode_name(void)
{
	if (!boot_cpu_has(X86_FEATURE_PTI))
		return mode_names[MODE_OFF];

	return mode_names[boot_cpu_has(X86_FEATURE_PCID) ? MODE_ON : MODE_NOPCID];
}

static int __init pti_mode_debugfs_init(void)
{
	pti_show_setting("mode", pti_mode_name());
	return 0;
}
late_initcall(pti_mode_debugfs_init);
