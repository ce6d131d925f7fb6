// SPDX-License-Identifier: GPL-2.0
/*
 * Decide each setting from its request and the machine, and record the value with
 * its reason. Whatever shows a setting or acts on one reads that record.
 */
#define pr_fmt(fmt) "x86/pti: " fmt

#include <linux/cc_platform.h>
#include <linux/cpu.h>
#include <linux/cpufeature.h>
#include <linux/init.h>
#include <linux/printk.h>
#include <linux/string_choices.h>

#include <asm/hypervisor.h>
#include <asm/pti_global.h>
#include <asm/pti_settings.h>
#include <asm/pti_user_global.h>

#include "policy.h"
#include "settings.h"

static unsigned int __init request_of(enum pti_setting_id id)
{
	return pti_settings[id].request;
}

bool __init pti_is_needed(void)
{
	return request_of(PTI_SETTING_ENTRY) == PTI_ENTRY_HIDDEN;
}

bool __init pti_drops_pcid(void)
{
	return request_of(PTI_SETTING_MODE) == PTI_MODE_NOPCID;
}

static void __init record(enum pti_setting_id id, unsigned int value, const char *why)
{
	pti_settings[id].value = value;
	pti_settings[id].why = why;
}

static void __init ignore_request(enum pti_setting_id id)
{
	struct pti_setting *s = &pti_settings[id];

	s->is_ignored = true;
	pr_warn("%s=%s ignored: %s\n", s->param, s->words[s->request], s->why);
}

/* Meet the request, unless there is an @obstacle to it. Then take @instead. */
static void __init decide(enum pti_setting_id id, const char *obstacle, unsigned int instead)
{
	if (!obstacle || request_of(id) == instead) {
		record(id, request_of(id), NULL);
		return;
	}

	record(id, instead, obstacle);
	/* The default asks for nothing. */
	if (request_of(id))
		ignore_request(id);
}

static const char * __init why_pti_is_on(void)
{
	bool pcid = boot_cpu_has(X86_FEATURE_PCID);

	if (request_of(PTI_SETTING_MODE) == PTI_MODE_NOPCID)
		return NULL;
	if (request_of(PTI_SETTING_MODE) == PTI_MODE_ON)
		return pcid ? NULL : "pti=on asks for PTI, and there is no PCID";
	if (!boot_cpu_has_bug(X86_BUG_CPU_MELTDOWN))
		return pcid ? "pti_entry=hidden needs PTI" :
			      "pti_entry=hidden needs PTI, and there is no PCID";
	return pcid ? "the CPU has Meltdown" : "the CPU has Meltdown, and there is no PCID";
}

/* What turns PTI off whatever pti= says, or NULL */
static const char * __init what_overrules_pti(void)
{
	if (hypervisor_is_type(X86_HYPER_XEN_PV))
		return "a Xen PV guest cannot use PTI";
	return cpu_mitigations_off() ? "mitigations=off wins" : NULL;
}

/* pti_check_boottime_disable() has made this choice. Without PCID, "on" is "nopcid". */
static void __init record_mode(void)
{
	unsigned int on = boot_cpu_has(X86_FEATURE_PCID) ? PTI_MODE_ON : PTI_MODE_NOPCID;

	if (boot_cpu_has(X86_FEATURE_PTI)) {
		record(PTI_SETTING_MODE, on, why_pti_is_on());
	} else if (request_of(PTI_SETTING_MODE) == PTI_MODE_OFF) {
		record(PTI_SETTING_MODE, PTI_MODE_OFF, "the command line turns it off");
	} else if (!what_overrules_pti()) {
		record(PTI_SETTING_MODE, PTI_MODE_OFF, "the CPU does not have Meltdown");
	} else {
		record(PTI_SETTING_MODE, PTI_MODE_OFF, what_overrules_pti());
		if (pti_settings[PTI_SETTING_MODE].is_requested)
			ignore_request(PTI_SETTING_MODE);
	}
}

static void __init decide_flush(void)
{
	decide(PTI_SETTING_FLUSH, pti_why_not_policy(request_of(PTI_SETTING_FLUSH)),
	       pti_why_not_policy(PTI_FLUSH_AUTO) ? PTI_FLUSH_NONE : PTI_FLUSH_AUTO);
}

static const char * __init needs_pti(void)
{
	return boot_cpu_has(X86_FEATURE_PTI) ? NULL : "PTI is off";
}

static const char * __init why_no_global_text(void)
{
	/* pti_kernel_image_global_ok() has the reason. */
	if (boot_cpu_has(X86_FEATURE_K8))
		return "AMD CPUs may not tolerate it";
	/* Even if that is refused: whoever asks for it wants no more mapped than by pti=on. */
	if (request_of(PTI_SETTING_ENTRY) == PTI_ENTRY_HIDDEN)
		return "pti_entry=hidden wins";
	return NULL;
}

static void __init decide_global(void)
{
	const enum pti_setting_id id = PTI_SETTING_GLOBAL;

	if (needs_pti())
		decide(id, needs_pti(), PTI_GLOBAL_ALL);
	else if (request_of(id) == PTI_GLOBAL_TEXT)
		decide(id, why_no_global_text(), PTI_GLOBAL_ENTRY);
	else if (request_of(id) != PTI_GLOBAL_AUTO)
		record(id, request_of(id), NULL);
	else if (!pti_kernel_image_global_ok())
		record(id, PTI_GLOBAL_ENTRY, "the default");
	else if (why_no_global_text())
		record(id, PTI_GLOBAL_ENTRY, why_no_global_text());
	else
		record(id, PTI_GLOBAL_TEXT, "the default with pti=auto and no PCID");

	if (IS_ENABLED(CONFIG_RANDSTRUCT) && pti_value(id) == PTI_GLOBAL_TEXT)
		pr_warn("pti_global=text shows user mode the layouts that RANDSTRUCT hides\n");
}

static const char * __init why_no_user_global(void)
{
	if (needs_pti())
		return needs_pti();
	/* Nor would INVPCID flush a Global entry for a single address or PCID. */
	if (boot_cpu_has(X86_FEATURE_PCID))
		return "PCID already keeps user entries";
	if (!boot_cpu_has(X86_FEATURE_PGE))
		return "there are no Global pages";
	return NULL;
}

static const char * __init why_no_stubs(void)
{
	if (cpu_feature_enabled(X86_FEATURE_XENPV))
		return "a Xen PV guest is entered by the hypervisor";
	if (cpu_feature_enabled(X86_FEATURE_FRED))
		return "FRED has its own entry";
	/* So ip_within_syscall_gap(), which only that handler calls, need not know the stubs. */
	if (cc_platform_has(CC_ATTR_GUEST_STATE_ENCRYPT))
		return "SEV-ES's #VC handler needs the direct entry";
	if (request_of(PTI_SETTING_ENTRY) == PTI_ENTRY_HIDDEN)
		return needs_pti();
	return NULL;
}

static const char * __init why_no_exemptions(void)
{
	if (needs_pti())
		return needs_pti();
	/* Its exits always write CR3. */
	if (pti_value(PTI_SETTING_ENTRY) == PTI_ENTRY_HIDDEN)
		return "pti_entry=hidden wins";
	/* The checks for an exempt mm are outside what ip_within_syscall_gap() knows. */
	if (cc_platform_has(CC_ATTR_GUEST_STATE_ENCRYPT))
		return "SEV-ES's #VC handler needs the usual entry";
	return NULL;
}

void __init pti_decide_settings(void)
{
	record_mode();
	decide_flush();
	decide_global();
	decide(PTI_SETTING_USER_GLOBAL, why_no_user_global(), false);
	decide(PTI_SETTING_ENTRY, why_no_stubs(), PTI_ENTRY_DIRECT);
	decide(PTI_SETTING_EXEMPT, why_no_exemptions(), false);
	decide(PTI_SETTING_EXTRA_CR3, needs_pti(), 0);

	/* Programs read this line, by the names in it. */
	pr_info("mode=%s pcid=%s invpcid=%s flush=%s extra_cr3=%s global=%s user_global=%s entry=%s exempt=%s\n",
		pti_value_name(PTI_SETTING_MODE),
		str_yes_no(boot_cpu_has(X86_FEATURE_PCID)),
		str_yes_no(boot_cpu_has(X86_FEATURE_INVPCID)),
		pti_value_name(PTI_SETTING_FLUSH),
		pti_value_name(PTI_SETTING_EXTRA_CR3),
		pti_value_name(PTI_SETTING_GLOBAL),
		pti_value_name(PTI_SETTING_USER_GLOBAL),
		pti_value_name(PTI_SETTING_ENTRY),
		pti_value_name(PTI_SETTING_EXEMPT));
}

/* The buffers of PEBS and BTS must be mapped for user mode, and get the kernel's addresses. */
static void __init apply_hidden_entry(void)
{
	setup_force_cpu_cap(X86_FEATURE_PTI_HIDDEN);
	if (boot_cpu_has(X86_FEATURE_DTES64))
		pr_info("pti_entry=hidden turns PEBS and BTS off\n");
	setup_clear_cpu_cap(X86_FEATURE_DTES64);
	/* Or KVM would offer PEBS to its guests, and then refuse it. */
	setup_clear_cpu_cap(X86_FEATURE_PEBS);
	setup_clear_cpu_cap(X86_FEATURE_BTS);
}

void __init pti_apply_settings(void)
{
	pti_select_policy(pti_value(PTI_SETTING_FLUSH));
	if (pti_value(PTI_SETTING_USER_GLOBAL) == PTI_USER_GLOBAL_AUTO)
		setup_force_cpu_cap(X86_FEATURE_PTI_PROMOTE);
	if (pti_value(PTI_SETTING_USER_GLOBAL))
		pti_enable_user_global();
	if (pti_value(PTI_SETTING_ENTRY) != PTI_ENTRY_DIRECT)
		setup_force_cpu_cap(X86_FEATURE_PTI_TRAMPOLINE);
	if (pti_value(PTI_SETTING_ENTRY) == PTI_ENTRY_HIDDEN)
		apply_hidden_entry();
	if (pti_value(PTI_SETTING_EXEMPT))
		setup_force_cpu_cap(X86_FEATURE_PTI_EXEMPT);
	if (pti_value(PTI_SETTING_EXTRA_CR3))
		setup_force_cpu_cap(X86_FEATURE_PTI_EXTRA_CR3);
}
