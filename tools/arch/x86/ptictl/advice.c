// SPDX-License-Identifier: GPL-2.0
/* What follows from the machine's state. No advice maps more of the kernel. */
#include <stdlib.h>
#include <string.h>

#include "advice.h"
#include "processes.h"

static void add(struct json *list, const char *id, const char *text)
{
	struct json *item = json_add(list, NULL, JSON_OBJECT);

	json_add_string(item, "id", id);
	json_add_string(item, "text", text);
}

static const char *how_to_expose(const char *hypervisor)
{
	if (has_word("KVM QEMU", hypervisor))
		return "Start QEMU with -cpu host, or add +pcid,+invpcid to its CPU model. "
		       "In libvirt, set the CPU mode to host-model or host-passthrough.";
	if (equal(hypervisor, "VMware"))
		return "Upgrade the VM's hardware version, and raise the cluster's EVC mode "
		       "to Haswell or later.";
	if (equal(hypervisor, "Hyper-V"))
		return "Turn processor compatibility mode off for the VM. If it is KVM with "
		       "Hyper-V extensions, add +pcid,+invpcid to its CPU model.";
	return "Give the VM the host's CPU model, or ask whoever runs the host for one that "
	       "has PCID and INVPCID.";
}

static void on_exposure(struct json *list, const struct machine *m, const struct request *r)
{
	const char *meltdown = json_get_string(m->vulnerabilities, "meltdown");

	if (equal(m->mode, "off") && equal(meltdown, "Vulnerable"))
		add(list, "exposed",
		    format("This CPU has Meltdown and PTI is off, so any program can read the "
			   "kernel's memory. Boot a kernel that has PTI without pti=off, nopti "
			   "or %s.", r->mitigations ?: r->no_user_kernel ?: "mitigations=off"));
	if (!equal(m->mode, "off") && equal(meltdown, "Not affected") && !equal(m->entry, "hidden"))
		add(list, "not-needed",
		    "This CPU does not have Meltdown. Unless PTI is there to harden KASLR, or the "
		    "VM can move to an older host, pti=auto would save its cost.");
}

/* Alder Lake and Raptor Lake. A signature's last digit is the stepping. */
bool has_invlpg_erratum(const struct machine *m)
{
	return equal(m->vendor, "GenuineIntel") &&
	       has_word("9067 906a b067 b06a b06e b06f",
			format("%lx", strtoul(m->signature, NULL, 16) >> 4));
}

static void on_pcid(struct json *list, const struct machine *m, const struct request *r)
{
	const char *cost = equal(m->user_global, "on") ?
		"Without PCID, each system call and interrupt drops the kernel's TLB entries." :
		"Without PCID, each system call and interrupt empties the TLB twice.";
	bool guest = !equal(m->hypervisor, "none");

	if (!m->pcid.offered && guest)
		add(list, "vm-hides-pcid",
		    format("%s This VM (%s) hides it, if the host is from 2010 or later. %s %s",
			   cost, m->hypervisor, how_to_expose(m->hypervisor),
			   "Then power the VM off and on."));
	else if (!m->pcid.offered)
		add(list, "no-pcid",
		    format("%s This CPU has none.", cost));
	else if (!m->pcid.used && (r->no_pcid || equal(r->pti, "nopcid")))
		add(list, "pcid-off",
		    format("%s Take out the boot parameter that turns it off.", cost));
	else if (!m->pcid.used && has_invlpg_erratum(m))
		add(list, "pcid-erratum", format("%s Newer microcode may bring it back.", cost));
	else if (!m->pcid.used)
		add(list, "pcid-unused",
		    format("%s The CPU has it; the kernel's log may say why it is off.", cost));
	else if (!m->invpcid.offered && guest)
		add(list, "vm-hides-invpcid",
		    format("This VM (%s) has no INVPCID. %s %s", m->hypervisor,
			   "If the host is a Haswell or later, exposing it makes flushes cheaper.",
			   how_to_expose(m->hypervisor)));
	else if (m->invpcid.offered && !m->invpcid.used && r->no_invpcid)
		add(list, "invpcid-off",
		    "INVPCID makes flushes cheaper. Take out the boot parameter that turns it off.");
}

static void on_user_global(struct json *list, const struct machine *m)
{
	static const char with_smep[] =
		"PTI's NX bit on user code is dropped, which leaves SMEP to keep the kernel out.";
	static const char without_smep[] =
		"This CPU has no SMEP, so code pages are left out and keep PTI's NX bit.";

	if (m->pcid.used || !m->lean || uses_user_global(m))
		return;

	add(list, "try-user-global",
	    format("If PCID cannot be had%s, boot with pti_user_global=auto. A process that makes "
		   "many system calls between two context switches then keeps its pages in the "
		   "TLB, which removes most of PTI's cost for a large working set. Other processes "
		   "pay as they do now. The costs: remote flushes for such a process use IPIs and "
		   "not the hypervisor, and a kernel bug that misses a flush could show its memory "
		   "to another. %s", m->lean < 0 ? " and the kernel has Lean PTI" : "",
		   m->smep ? with_smep : without_smep));
}

static void on_tuning(struct json *list, const struct machine *m)
{
	if (m->extra_cr3 && atoi(m->extra_cr3))
		add(list, "extra-cr3",
		    "pti_extra_cr3= makes each system call slower, and is only for measuring.");
	if (m->policies.current && m->pcid.used && policy_can_change())
		add(list, "try-policies",
		    "The best flush policy depends on the workload. To find it, run: "
		    "ptictl compare --flush auto,ranged,deferred -- COMMAND");
}

static void on_filters(struct json *list, const struct machine *m)
{
	int filtered = count_filtered_processes();

	if (equal(m->audit.state, "on") && m->audit.nr_syscall_rules && !m->audit.never_task)
		add(list, "audit",
		    format("Audit checks each system call against %d rule(s). %s %s",
			   m->audit.nr_syscall_rules,
			   "That can cost more than PTI does, and pti=off would not remove it.",
			   "List them with auditctl -l."));
	if (filtered)
		add(list, "seccomp",
		    format("%d process(es) run under a seccomp filter%s. %s", filtered,
			   m->seccomp ? ", among them ptictl and so its benchmarks" : "",
			   "It adds to each of their system calls, and is not PTI's cost."));
}

/* Mitigations that are paid, as PTI is, on the way into and out of the kernel. */
static void on_mitigations(struct json *list, const struct machine *m)
{
	static const struct {
		const char *text, *cost;
	} signs[] = {
		{ "Clear CPU buffers",	  "VERW on each exit" },
		{ "Clear Register File",  "VERW on each exit" },
		{ "Mitigation: IBRS",	  "an MSR write on each entry and exit" },
		{ "Mitigation: IBPB\n",	  "a branch predictor flush on each entry" },
		{ "BHI: SW loop",	  "a loop on each system call" },
		{ "Retpolines",		  "slower indirect calls" },
		{ "Stuffing",		  "call depth tracking" },
		{ "return thunk",	  "slower returns" },
		{ "Safe RET",		  "slower returns" },
	};
	const struct json *file;
	char *found = NULL;
	size_t i;

	for (file = m->vulnerabilities->first; file; file = file->next) {
		char *line = format("%s\n", file->string ?: "");

		for (i = 0; i < ARRAY_SIZE(signs); i++) {
			if (strstr(line, signs[i].text))
				found = format("%s%s%s (%s)", found ?: "", found ? ", " : "",
					       file->key, signs[i].cost);
		}
	}
	if (found)
		add(list, "mitigations",
		    format("Other mitigations slow system calls too: %s. %s", found,
			   "For PTI's own cost compare with pti=off, not with mitigations=off."));
}

void advise(struct json *list, const struct machine *m, const struct request *r)
{
	const struct json *note;

	on_exposure(list, m, r);
	for (note = r->ignored->first; note; note = note->next)
		add(list, "ignored", note->string);
	if (!equal(m->mode, "off")) {
		on_pcid(list, m, r);
		on_user_global(list, m);
		on_tuning(list, m);
	}
	on_filters(list, m);
	on_mitigations(list, m);
}
