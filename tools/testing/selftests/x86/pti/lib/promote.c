// SPDX-License-Identifier: GPL-2.0
#include <err.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "promote.h"

/* Far more than the largest test needs */
#define MAX_STEPS	10000

static char initial[8];

static void __attribute__((constructor)) note_forcing(void)
{
	snprintf(initial, sizeof(initial), "%s", read_text(FORCE_FILE) ?: "");
}

bool kernel_promotes(void)
{
	return !strcmp(pti_setting("user_global"), "auto");
}

const char *why_no_forcing(void)
{
	if (!kernel_promotes())
		return "needs pti_user_global=auto";
	if (has_foreign_module())
		return "an out-of-tree module has been loaded";
	return access(FORCE_FILE, W_OK) ? "needs root and debugfs" : NULL;
}

bool is_promoted(void)
{
	return strstr(read_text("/proc/self/arch_status") ?: "", "PTI_user_global:\tyes");
}

void force_globals(const char *word)
{
	errno = write_text(FORCE_FILE, word);
	must(!errno, FORCE_FILE);
}

void restore_forcing(void)
{
	if (*initial)
		write_text(FORCE_FILE, initial);
}

/* Only the counter shows that a promotion is complete. */
void promote(void)
{
	long long steps;
	int i;

	for (i = 0; i < MAX_STEPS; i++) {
		steps = pti_stat("user_global_steps");
		force_globals("on");
		if (is_promoted() && pti_stat("user_global_steps") == steps)
			return;
	}
	errx(1, "the promotion does not end");
}

void demote(void)
{
	int i;

	for (i = 0; i < MAX_STEPS; i++) {
		force_globals("off");
		if (!is_promoted())
			return;
	}
	errx(1, "the demotion does not end");
}
