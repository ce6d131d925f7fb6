/* SPDX-License-Identifier: GPL-2.0 */
/* What the command line asks of PTI, read by the kernel's rules. */
#ifndef PTI_CMDLINE_H
#define PTI_CMDLINE_H

#include <stdbool.h>

/* Each is the last valid value, or else the default. */
struct cmdline {
	const char *pti, *flush, *global, *user_global, *entry;
	int extra_cr3;
	bool exempt, mitigations_off;
	/* Also by clearcpuid= */
	bool nopcid, noinvpcid;
	/* The parameters that are none of these, with blanks between them */
	char *others;
};

/* The line that the kernel's early parameters came from */
const char *early_cmdline(void);

/* Read @line as a kernel with Lean PTI does if @lean is set, and else as stock does. */
struct cmdline parse_cmdline(const char *line, bool lean);

#endif /* PTI_CMDLINE_H */
