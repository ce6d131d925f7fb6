/* SPDX-License-Identifier: GPL-2.0 */
/* See and force what pti_user_global=auto does. */
#ifndef PTI_PROMOTE_H
#define PTI_PROMOTE_H

#include <stdbool.h>

#include "system.h"

#define FORCE_FILE	X86_DEBUGFS "pti/user_global_force"

/* Whether pti_user_global=auto is in force */
bool kernel_promotes(void);

/* Why promotions cannot be forced, or NULL */
const char *why_no_forcing(void);

/* Whether the caller's arch_status says that it has Global pages */
bool is_promoted(void);

/* Write @word to FORCE_FILE, or exit. The caller takes one step of any change. */
void force_globals(const char *word);

/* Put back what the file said when the program started, if there is such a file. */
void restore_forcing(void);

/* Force the caller, and so everyone, into a state, and take all the steps. */
void promote(void);
void demote(void);

#endif /* PTI_PROMOTE_H */
