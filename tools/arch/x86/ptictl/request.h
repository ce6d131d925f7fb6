/* SPDX-License-Identifier: GPL-2.0 */
/* What the kernel's command line asked for. */
#ifndef PTICTL_REQUEST_H
#define PTICTL_REQUEST_H

#include "machine.h"

struct request {
	/* The last valid value of each, or NULL. "nopti" counts as pti=off. */
	const char *pti, *flush, *extra_cr3, *global, *user_global, *entry, *exempt;
	bool mitigations_off, nopcid, noinvpcid, clearcpuid;
	/* The parameters that bear on PTI as they were written, and those of no effect */
	struct json *words, *ignored;
};

void request_read(struct request *request, const struct machine *machine);

#endif /* PTICTL_REQUEST_H */
