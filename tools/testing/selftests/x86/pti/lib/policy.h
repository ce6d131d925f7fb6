/* SPDX-License-Identifier: GPL-2.0 */
/* Change the flush policy, and leave it as it was found. */
#ifndef PTI_POLICY_H
#define PTI_POLICY_H

#include "system.h"

#define FLUSH_POLICY	PTI_SYSFS "flush_policy"
#define MAX_POLICIES	8

/*
 * What the program found when it started. If it cannot write the file there is
 * one policy, "current", so that a test can still run once.
 */
extern int nr_policies;
extern const char *policies[MAX_POLICIES];
extern const char *initial_policy;

bool policy_offered(const char *name);

/* Exits on failure. The initial policy comes back when the program ends. */
void set_policy(const char *name);

/* Why the policy's file cannot be written, or NULL if it can. */
const char *why_no_knob(void);

/* Why the policy cannot be changed, or NULL if it can. */
const char *why_no_policies(void);

/* Start a process that changes the policy without rest. Returns its PID. */
int start_flipping(void);
void stop_flipping(int pid);

#endif /* PTI_POLICY_H */
