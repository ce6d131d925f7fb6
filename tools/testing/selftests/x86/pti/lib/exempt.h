/* SPDX-License-Identifier: GPL-2.0 */
/* Ask for an exemption, and see who has one. */
#ifndef PTI_EXEMPT_H
#define PTI_EXEMPT_H

#include <stdbool.h>

/* A user and group without rights */
#define NOBODY	65534

/* ARCH_SET_PTI_EXEMPT. Returns 0 or an errno. */
int request_exemption(unsigned long on);

/* What a task's arch_status says: "yes", "no", or "" for nothing */
const char *exemption_of(int tid);
bool is_exempt(void);

/* Why the caller cannot start an exempt process, or NULL */
const char *why_no_exemptions(void);

/* Raise or lower an effective capability, or exit. */
void set_capability(int cap, bool on);
void set_rawio(bool on);

/* Wait for a child, traced or not. Returns its exit status, or its signal negated. */
int status_of(int pid);

#endif /* PTI_EXEMPT_H */
