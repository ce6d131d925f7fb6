/* SPDX-License-Identifier: GPL-2.0 */
/* What /proc says of processes. Any user can ask, as far as it shows them. */
#ifndef PTICTL_PROCESSES_H
#define PTICTL_PROCESSES_H

#include "json.h"

/* Whether ptictl itself is exempt: "yes", "no", or NULL without pti_exempt=on */
const char *own_exemption(void);

/* Whether the programs that it starts are */
bool inherits_exemption(void);

bool process_is_exempt(int pid);

/* Append an object for each, in the order of their PIDs. */
void list_exempt_processes(struct json *list);

/* Those that run under a seccomp filter */
int count_filtered_processes(void);

#endif /* PTICTL_PROCESSES_H */
