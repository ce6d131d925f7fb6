// SPDX-License-Identifier: GPL-2.0
/* What the selftests take a command line to ask for, in the words of test_cmdline.py. */
#include <stdio.h>

#include "lib/cmdline.h"

const char *describe(const char *line, bool lean)
{
	struct cmdline asks = parse_cmdline(line, lean);
	static char text[256];

	snprintf(text, sizeof(text), "%s %s %s %s %s %s %d %s %d %d", asks.pti, asks.flush,
		 asks.global, asks.entry, asks.user_global ? "on" : "off",
		 asks.exempt ? "on" : "off", asks.extra_cr3, asks.mitigations_off ? "off" : "auto",
		 asks.nopcid, asks.noinvpcid);
	return text;
}
