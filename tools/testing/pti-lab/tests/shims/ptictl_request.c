// SPDX-License-Identifier: GPL-2.0
/* What ptictl takes a command line to ask for, in the words of test_cmdline.py. */
#include "request.h"

static char *proc_bootconfig;

char *__wrap_read_text(const char *path)
{
	return equal(path, "/proc/bootconfig") ? proc_bootconfig : NULL;
}

const char *describe(const char *line, char *bootconfig, bool lean)
{
	struct machine machine = { .kernel = RELEASE, .cmdline = line, .lean = lean };
	struct request r;

	proc_bootconfig = bootconfig;
	request_read(&r, &machine);
	if (r.attack_vectors)
		r.mitigations = r.no_user_kernel;
	return format("%s %s %s %s %s %s %s %s %d %d", r.pti ?: "auto", r.flush ?: "auto",
		      r.global ?: "auto", r.entry ?: "direct", r.user_global ?: "off",
		      r.exempt ?: "off", r.extra_cr3 ?: "0", r.mitigations ? "off" : "auto",
		      !!r.no_pcid, !!r.no_invpcid);
}
