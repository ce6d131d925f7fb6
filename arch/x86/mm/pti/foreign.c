// SPDX-License-Identifier: GPL-2.0
/* Say what it means for PTI that a module from outside the kernel's tree has been loaded. */
#define pr_fmt(fmt) "x86/pti: " fmt

#include <linux/init.h>
#include <linux/module.h>
#include <linux/printk.h>

#include <asm/pti_cr3.h>
#include <asm/pti_stats.h>
#include <asm/pti_user_global.h>

#include "foreign.h"

/* No promotion begins from now on, but a demotion takes its time. */
static void check_promotions(void)
{
	pr_info_once("pti_user_global=auto demotes all processes for that module\n");
	if (pti_stat_sum(PTI_PROMOTIONS))
		pr_warn_once("until they are demoted, it is unsafe if the module writes CR3\n");
}

static int check_module(struct notifier_block *block, unsigned long state, void *module)
{
	if (!pti_foreign_code())
		return NOTIFY_DONE;

	if (cpu_feature_enabled(X86_FEATURE_PTI))
		pr_info_once("an out-of-tree module is loaded, so some TLB flushes cost more\n");

	/* Nothing can stop a module from flushing by a CR3 write, or see that it does. */
	if (pti_promotes())
		check_promotions();
	else if (pti_user_global())
		pr_warn_once("pti_user_global=on is unsafe if an out-of-tree module writes CR3\n");
	return NOTIFY_DONE;
}

static struct notifier_block module_checker = { .notifier_call = check_module };

static int __init pti_foreign_init(void)
{
	return register_module_notifier(&module_checker);
}
subsys_initcall(pti_foreign_init);
