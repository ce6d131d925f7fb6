// SPDX-License-Identifier: GPL-2.0
#include "advice.h"
#include "host.h"
#include "steps.h"

#define MIGRATION	"The VM can then move only to hosts that have it too."

static struct step immunity(const struct costs *c, const struct machine *m)
{
	return (struct step){
		.id = "immunity", .parameter = "rdctl-no from the host", .on_host = true,
		.how = about_immunity(m), .gives_up = MIGRATION, .saves = c->total,
	};
}

static struct step pcid(const struct costs *c, const struct machine *m, const struct request *r)
{
	struct step step = { .id = "pcid", .saves = c->pcid, .on_host = !m->pcid.offered };

	if (step.on_host) {
		step.parameter = "PCID from the host";
		step.how = host_steps(m, WANT_PCID);
		step.gives_up = MIGRATION;
	} else {
		step.parameter = format("no %s", printable(r->no_pcid ?: "pti=nopcid"));
		step.how = "Take that boot parameter out, or its part that names PCID.";
		step.gives_up = "Nothing.";
	}
	return step;
}

static struct step user_global(const struct costs *c, const struct machine *m)
{
	return (struct step){
		.id = "user-global", .parameter = "pti_user_global=auto", .needs_series = true,
		.how = format("Boot with it, if PCID cannot be had. %s", c->promotable ?
			      "It saves less, or nothing, under a hypervisor that intercepts CR4 "
			      "writes." : "This workload may switch too often to gain."),
		.gives_up = user_global_costs(m), .saves = c->user_global,
	};
}

static struct step policy(const struct costs *c, const struct machine *m)
{
	static const char try_it[] = "To try it: ptictl compare --flush %s,%s -- COMMAND";
	bool is_default = equal(m->policies.current, "auto");
	const char *name = is_default ? "deferred" : "auto";

	return (struct step){
		.id = format("flush-%s", name), .parameter = format("pti_flush=%s", name),
		.needs_series = true,
		.how = m->policies.current ? format(try_it, m->policies.current, name) :
		       "It is the default of a kernel with Lean PTI.",
		.gives_up = "Nothing.",
		.saves = is_default ? c->deferred_policy : c->default_policy,
	};
}

static struct step exemption(const struct costs *c)
{
	const char *neighbours = c->ibpb_share < 0.001 ? "" :
		format(" Each switch from a process that is not exempt costs an IBPB, which could "
		       "take up to %.1f%% of the CPU time from the saving.", 100 * c->ibpb_share);

	return (struct step){
		.id = "exempt", .parameter = "pti_exempt=on", .needs_series = true,
		.how = format("Boot with it, and start the service with ptictl exempt --inherit. "
			      "The saving is for all the programs that were watched.%s",
			      neighbours),
		.gives_up = "On a CPU with Meltdown an exempt program can read all memory, so it "
			    "must be trusted as root is.",
		.saves = c->exemption,
	};
}

int find_steps(struct step *steps, const struct costs *c, const struct machine *m,
	       const struct request *r, bool exempt)
{
	bool pcid_to_be_had = m->pcid.offered ? r->no_pcid || equal(r->pti, "nopcid") : is_guest(m);
	int count = 0;

	if (equal(m->mode, "off") || exempt)
		return 0;
	if (hides_immunity(m) && request_is_auto(r))
		steps[count++] = immunity(c, m);
	if (!m->pcid.used && pcid_to_be_had)
		steps[count++] = pcid(c, m, r);
	if (!m->pcid.used && !uses_user_global(m))
		steps[count++] = user_global(c, m);
	if (!equal(m->policies.current, "none"))
		steps[count++] = policy(c, m);
	steps[count++] = exemption(c);
	return count;
}
