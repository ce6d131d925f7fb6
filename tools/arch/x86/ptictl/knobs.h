/* SPDX-License-Identifier: GPL-2.0 */
/* The kernel's files in sysfs, debugfs and tracefs, and why they may be out of reach. */
#ifndef PTICTL_KNOBS_H
#define PTICTL_KNOBS_H

#include "util.h"

#define SYS_CPU		"/sys/devices/system/cpu/"
#define MAX_POLICIES	8

/* What pti/flush_policy says. @offered ends with NULL. */
struct policies {
	char *offered[MAX_POLICIES + 1];
	const char *current;
};

/* The file @name under debugfs's x86/, or NULL with @problem filled in. */
char *knob_read(const char *name, struct problem *problem);

/* The value of the setting @name in sysfs, or NULL. Any user can read it. */
char *setting_read(const char *name);

/* The kernel's reason for that value, or else why there is none to read. */
char *setting_reason(const char *name);

/* As knob_read(), for tracefs. Of a missing file it is left to the caller to say more. */
char *tracefs_read(const char *name, struct problem *problem);

/* 1 if the kernel has Lean PTI, 0 if it is stock, and -1 if there is no telling. */
int kernel_is_lean(void);

/* The level of lockdown, or NULL if there is none or it cannot be read. */
const char *lockdown_level(void);

bool is_paused(void);

/* For a measurement that needs PTI */
void refuse_if_paused(void);

/* Pause PTI until the descriptor that this returns is closed. Exits on failure. */
int pause_open(void);

bool policies_read(struct policies *policies, struct problem *problem);

/* Exits, and says why, unless @name is a policy that can be selected. */
void policy_check(const struct policies *policies, const char *name);

/* That takes root, and a sysfs that is not mounted read-only. */
bool policy_can_change(void);

/*
 * Open pti/flush_policy for policy_write(). A lock on it keeps a second ptictl
 * from changing the policy until it is closed. Exits on failure.
 */
int policy_open(void);
bool policy_write(int fd, const char *name);

/* What a policy does, or NULL for a name that this ptictl does not know. */
const char *policy_summary(const char *name);

#endif /* PTICTL_KNOBS_H */
