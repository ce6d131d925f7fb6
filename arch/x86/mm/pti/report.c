// SPDX-License-Identifier: GPL-2.0
/*
 * The boot line that says what is in force. Programs read it, so it is a list
 * of name=value pairs, to which new ones are added at the end.
 */
#define pr_fmt(fmt) "x86/pti: " fmt

#include <linux/cpufeature.h>
#include <linux/init.h>
#include <linux/printk.h>
#include <linux/string_choices.h>

#include <asm/pti_entry.h>
#include <asm/pti_exempt.h>
#include <asm/pti_extra_cr3.h>
#include <asm/pti_flush.h>
#include <asm/pti_global.h>
#include <asm/pti_mode.h>
#include <asm/pti_report.h>
#include <asm/pti_user_global.h>

void __init pti_report(void)
{
	pti_mode_report_override();

	pr_info("mode=%s pcid=%s invpcid=%s flush=%s extra_cr3=%u global=%s user_global=%s entry=%s exempt=%s\n",
		pti_mode_name(),
		str_yes_no(boot_cpu_has(X86_FEATURE_PCID)),
		str_yes_no(boot_cpu_has(X86_FEATURE_INVPCID)),
		pti_flush_policy_name(), pti_extra_cr3,
		pti_global_name(), str_on_off(pti_user_global()), pti_entry_name(),
		str_on_off(pti_exempt_enabled()));
}
