// SPDX-License-Identifier: GPL-2.0
/*
 * ptictl status: what was asked for, what is in force, and why.
 *
 * A kernel with Lean PTI gives the reasons for its own settings. Those for PCID and
 * INVPCID, and for a stock kernel's PTI, are worked out here.
 */
#include <stdio.h>
#include <string.h>

#include "advice.h"
#include "host.h"
#include "processes.h"
#include "ptictl.h"
#include "result.h"

/* A reason is given only where something shows it. These stand for the rest. */
#define NO_REASON	"the kernel does not say why"
#define SEE_THE_LOG	"the command line does not explain it; see the kernel's log"
/* The kernel's own reason reads the same. */
#define HAS_MELTDOWN	"the CPU has Meltdown"

static const char *why_on(const struct machine *m, const struct request *r)
{
	const char *meltdown = json_get_string(m->vulnerabilities, "meltdown");

	if (equal(r->pti, "on") && r->no_user_kernel && r->attack_vectors)
		return format("pti=on asks for it, and overrides %s", r->no_user_kernel);
	if (equal(r->pti, "on"))
		return "pti=on asks for it";
	if (!request_is_auto(r) || r->mitigations)
		return SEE_THE_LOG;
	return equal(meltdown, "Mitigation: PTI") ? HAS_MELTDOWN : NO_REASON;
}

/* The option has had two names, which end alike. */
static bool lacks_pti(const char *config)
{
	return has_word(config, "CONFIG_X86_64=y") && !strstr(config, "_PAGE_TABLE_ISOLATION=y");
}

static const char *why_off(const struct machine *m, const struct request *r)
{
	const char *config = format("/boot/config-%s", m->kernel);

	if (m->xen_pv)
		return "a Xen PV guest cannot use PTI";
	if (r->mitigations && equal(r->pti, "on"))
		return format("%s overrides pti=on", r->mitigations);
	if (r->mitigations)
		return format("%s turns it off", r->mitigations);
	if (equal(r->pti, "off"))
		return "the command line turns it off";
	if (request_is_auto(r) &&
	    equal(json_get_string(m->vulnerabilities, "meltdown"), "Not affected"))
		return "the CPU does not have Meltdown";
	if (lacks_pti(read_text(config)))
		return format("the kernel was built without PTI, says %s", config);
	if (request_is_auto(r) && r->no_user_kernel)
		return format("%s turns it off, if this kernel has %s", r->no_user_kernel,
			      "the attack vector controls of Linux 6.17");
	return NO_REASON;
}

static const char *why_not_offered(const struct machine *m)
{
	return is_guest(m) ? "the VM's CPU model does not have it" : "the CPU does not have it";
}

static const char *why_no_pcid(const struct machine *m, const struct request *r)
{
	if (!m->pcid.offered)
		return why_not_offered(m);
	if (r->no_pcid)
		return format("%s turns it off", r->no_pcid);
	if (equal(r->pti, "nopcid") && !equal(m->mode, "off"))
		return "pti=nopcid turns it off";
	if (m->xen_pv)
		return "a Xen PV guest cannot use it";
	if (!has_word(m->flags, "pge"))
		return "the kernel does not use it without Global pages";
	if (has_invlpg_erratum(m))
		return "the kernel turned it off, as it does on CPUs with the INVLPG erratum";
	return SEE_THE_LOG;
}

static const char *why_no_invpcid(const struct machine *m, const struct request *r)
{
	if (!m->invpcid.offered)
		return why_not_offered(m);
	return r->no_invpcid ? format("%s turns it off", r->no_invpcid) : SEE_THE_LOG;
}

static const char *why_pti(const struct machine *m, const struct request *r)
{
	const char *why = m->lean > 0 ? setting_reason("mode") :
			  equal(m->mode, "off") ? why_off(m, r) : why_on(m, r);

	if (equal(why, HAS_MELTDOWN) && hides_immunity(m))
		return "the VM does not say that its CPU is immune to Meltdown, as that kind is";
	return why;
}

static const char *why_fixed_policy(const struct machine *m)
{
	if (!equal(m->mode, "on"))
		return "there is no user PCID";
	return format("a stock kernel has no choice, and acts as %s does",
		      m->invpcid.used ? "invpcid" : "deferred");
}

static void add_setting(struct json *list, const char *name, const char *value, const char *why)
{
	struct json *setting = json_add(list, name, JSON_OBJECT);

	json_add_string(setting, "value", value);
	json_add_string(setting, "why", why);
}

static void add_lean_settings(struct json *list, const struct machine *m, const struct request *r)
{
	const char *user_global = setting_reason("user_global");

	if (uses_user_global(m) && !m->smep)
		user_global = format("%s; without SMEP, code is left out", user_global);

	add_setting(list, "flush", m->policies.current, setting_reason("flush_policy"));
	add_setting(list, "global", m->global, setting_reason("global"));
	add_setting(list, "user_global", m->user_global, user_global);
	add_setting(list, "entry", m->entry, setting_reason("entry"));
	add_setting(list, "exempt", m->exempt, setting_reason("exempt"));
	if (r->extra_cr3)
		add_setting(list, "extra_cr3", m->extra_cr3, setting_reason("extra_cr3"));
}

static void add_settings(struct json *result, const struct machine *m, const struct request *r)
{
	struct json *list = json_add(result, "in_force", JSON_OBJECT);

	if (m->paused)
		add_setting(list, "pti", "paused", "a process has debugfs's x86/pti/pause open");
	else
		add_setting(list, "pti", m->mode, why_pti(m, r));
	add_setting(list, "pcid", m->pcid.used ? "on" : "off",
		    m->pcid.used ? NULL : why_no_pcid(m, r));
	add_setting(list, "invpcid", m->invpcid.used ? "on" : "off",
		    m->invpcid.used ? NULL : why_no_invpcid(m, r));
	if (m->lean)
		add_lean_settings(list, m, r);
	else
		add_setting(list, "flush", "fixed", why_fixed_policy(m));

	add_setting(list, "audit", m->audit.state,
		    m->audit.state ? format("%d rule(s)", m->audit.nr_rules) : m->audit.why);
}

static void print_row(const char *name, const char *text)
{
	print_wrapped(format("%-12s", name), text);
}

static void print_machine(const struct machine *m, const struct request *r)
{
	static const char * const lean[] = { "Lean PTI or not", "stock", "with Lean PTI" };
	const struct json *word;
	char *words = NULL;

	print_row("kernel", format("%s, %s", m->kernel, lean[m->lean + 1]));
	print_row("cpu", format("%s, microcode %s", m->cpu ?: "unknown",
				m->microcode ?: "unknown"));
	print_row("hypervisor",
		  m->platform ? format("%s, on %s", m->hypervisor, m->platform) : m->hypervisor);
	print_row("meltdown", json_get_string(m->vulnerabilities, "meltdown") ?: "unknown");
	for (word = r->words->first; word; word = word->next)
		words = words ? format("%s %s", words, word->string) : format("%s", word->string);
	print_row("requested", words ?: m->cmdline ? "nothing, which means pti=auto" : "unknown");
}

static void print_status(const struct json *result)
{
	const struct json *item = json_get(result, "in_force", JSON_OBJECT)->first;
	const char *value, *why;

	puts("\nIn force");
	for (; item; item = item->next) {
		value = json_get_string(item, "value") ?: "unknown";
		why = json_get_string(item, "why");
		print_row(item->key, why ? format("%s: %s", value, why) : value);
	}

	item = json_get(result, "exempt_processes", JSON_ARRAY)->first;
	if (item)
		puts("\nExempt processes, which are not isolated");
	for (; item; item = item->next)
		print_row(format("%.0f", json_get(item, "pid", JSON_NUMBER)->number),
			  format("%s, user %.0f%s%s", json_get_string(item, "name") ?: "",
				 json_get(item, "uid", JSON_NUMBER)->number,
				 json_get(item, "inherit", JSON_BOOL)->number ? ", inherits" : "",
				 json_get(item, "no_verw", JSON_BOOL)->number ? ", no VERW" : ""));

	item = json_first(json_get(result, "policies", JSON_OBJECT));
	if (item)
		puts("\nFlush policies on offer");
	for (; item; item = item->next)
		print_row(item->key, item->string ?: "");

	item = json_get(result, "advice", JSON_ARRAY)->first;
	if (item)
		puts("\nAdvice");
	for (; item; item = item->next)
		print_wrapped("- ", format("%s: %s", where_to_act(json_get_string(item, "who")),
					   json_get_string(item, "text")));
}

enum status cmd_status(const struct options *opt)
{
	struct json *result, *processes, *policies;
	struct request request;
	struct machine machine;
	char **name;

	machine_read(&machine);
	request_read(&request, &machine);

	result = result_new("status");
	machine_record(&machine, result);
	json_add_alias(result, "requested", request.words);
	add_settings(result, &machine, &request);
	processes = json_add(result, "exempt_processes", JSON_ARRAY);
	if (equal(machine.exempt, "on"))
		list_exempt_processes(processes);
	policies = json_add(result, "policies", JSON_OBJECT);
	for (name = machine.policies.offered; *name; name++)
		json_add_string(policies, *name, policy_summary(*name));
	advise(json_add(result, "advice", JSON_ARRAY), &machine, &request);

	if (opt->json) {
		result_print(result);
	} else {
		print_machine(&machine, &request);
		print_status(result);
	}
	return STATUS_OK;
}
