/* SPDX-License-Identifier: GPL-2.0 */
/* The syntax of the kernel's command line. Each function gives the kernel's own answer. */
#ifndef PTICTL_CMDLINE_H
#define PTICTL_CMDLINE_H

#include "util.h"

struct parameter {
	/* With '_' for each '-' */
	const char *name;
	/* NULL if there is no '=' */
	const char *value;
	/* Name and value as they were written, less the quotes that the kernel takes off */
	const char *word;
};

/*
 * Take the next parameter off @text, as early_param() handlers get it. Returns false
 * at the end, and at "--", for what follows that is init's.
 */
bool cmdline_next(const char **text, struct parameter *parameter);

/*
 * The value of the last @name=, or NULL, as x86 finds the few options that it needs
 * sooner still. Quotes and "--" mean nothing here, and the value is cut to @max bytes.
 */
char *cmdline_raw_value(const char *text, const char *name, int max);

/*
 * The line that early_param() handlers saw, given the text of /proc/cmdline. That has
 * bootconfig's parameters in front, which the kernel adds after those handlers have run.
 */
const char *cmdline_early(const char *shown);

/* The number that kstrtouint() makes of @text in base 10, or -1. */
long cmdline_number(const char *text);

#endif /* PTICTL_CMDLINE_H */
