// SPDX-License-Identifier: GPL-2.0
/* What the selftests take a command line to ask for, in the words of test_cmdline.py. */
#include <stdio.h>
#include <string.h>

#include "lib/cmdline.h"

static const char *proc_cmdline, *proc_bootconfig;

FILE *__wrap_fopen(const char *path, const char *mode)
{
	const char *text = strcmp(path, "/proc/cmdline") ? proc_bootconfig : proc_cmdline;
	FILE *file = text ? fmemopen(NULL, strlen(text) + 2, "w+") : NULL;

	if (file) {
		fprintf(file, "%s\n", text);
		rewind(file);
	}
	return file;
}

const char *describe(const char *line, const char *bootconfig, bool lean)
{
	static char text[256];
	struct cmdline asks;

	proc_cmdline = line;
	proc_bootconfig = bootconfig;
	asks = parse_cmdline(early_cmdline(), lean);
	snprintf(text, sizeof(text), "%s %s %s %s %s %s %d %s %d %d", asks.pti, asks.flush,
		 asks.global, asks.entry, asks.user_global,
		 asks.exempt ? "on" : "off", asks.extra_cr3, asks.mitigations_off ? "off" : "auto",
		 asks.nopcid, asks.noinvpcid);
	return text;
}
