/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PTICTL_ADVICE_H
#define PTICTL_ADVICE_H

#include "request.h"

/* Append to @list one {"id", "text"} object for each thing worth changing or knowing. */
void advise(struct json *list, const struct machine *machine, const struct request *request);

/* Whether this is a CPU model on which the kernel turns PCID off, until a microcode update. */
bool has_invlpg_erratum(const struct machine *machine);

#endif /* PTICTL_ADVICE_H */
