/* SPDX-License-Identifier: GPL-2.0 */
/* What the kernel's command line asked for. */
#ifndef PTICTL_REQUEST_H
#define PTICTL_REQUEST_H

#include "machine.h"

struct request {
	/* The last valid value of each, or NULL. "nopti" counts as pti=off. */
	const char *pti, *flush, *extra_cr3, *global, *user_global, *entry, *exempt;
	/* The parameter that turns each off, or NULL */
	const char *no_pcid, *no_invpcid;
	/* The mitigations= that turns PTI off, by the rules of this kernel's version, or NULL */
	const char *mitigations;
	/*
	 * The mitigations= that gives up guarding the kernel against user mode, by the rules
	 * of Linux 6.17, or NULL. A distribution can bring those to an older kernel.
	 */
	const char *no_user_kernel;
	/* Whether the kernel's version says that it has those rules */
	bool attack_vectors;
	/* The parameters that bear on PTI as they were written, and those of no effect */
	struct json *words, *ignored;
};

void request_read(struct request *request, const struct machine *machine);

/* Whether pti= leaves the choice to the kernel */
static inline bool request_is_auto(const struct request *request)
{
	return !request->pti || equal(request->pti, "auto");
}

#endif /* PTICTL_REQUEST_H */
