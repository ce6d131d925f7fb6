/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A process for a test to reach into. It is the test's own program, run again as
 * NOBODY and dumpable, so that nothing but an exemption stands in the way.
 */
#ifndef PTI_TARGET_H
#define PTI_TARGET_H

#include <stdbool.h>
#include <sys/types.h>

struct target {
	pid_t pid;
	int to, from;
};

/* No capability stays in effect. With @keep, set_rawio() can bring that one back. */
void become_nobody(bool keep);

/* Whether an exempt target has inherited that, through an exec as NOBODY */
extern bool targets_inherit;

/* These exit if the target dies. ask() gives the errno that its @action ends with, or 0. */
struct target start_target(bool exempt);
int ask(const struct target *target);

/* Call this first in main(). It returns only if the process is not a target. */
void serve_if_target(char **argv, int (*action)(void));

/* The path of a target's file in /proc. Valid until the next call. */
const char *proc_file(pid_t pid, const char *name);

/* The errno of a call that has returned @result, or 0 */
int error_of(long result);

#endif /* PTI_TARGET_H */
