/* SPDX-License-Identifier: GPL-2.0 */
/* Which processes are exempt from isolation. Any user can tell, as far as /proc shows them. */
#ifndef PTICTL_EXEMPT_H
#define PTICTL_EXEMPT_H

#include "json.h"

/* Whether pti_exempt=on is in force, and whether ptictl itself is exempt */
bool exemptions_allowed(void);
bool is_exempt(void);

/* Append an object with "pid", "uid" and "name" for each, in the order of their PIDs. */
void list_exempt_processes(struct json *list);

#endif /* PTICTL_EXEMPT_H */
