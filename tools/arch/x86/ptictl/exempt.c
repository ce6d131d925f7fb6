// SPDX-License-Identifier: GPL-2.0
/* ptictl exempt: become a command that runs without isolation, or with it again. */
#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "exemption.h"
#include "ptictl.h"

enum status cmd_exempt(const struct options *opt)
{
	const char *name;

	if (!opt->command)
		die(STATUS_USAGE, "something is missing; use: ptictl exempt -- COMMAND");
	if (opt->json)
		die(STATUS_USAGE, "--json does not go with: ptictl exempt -- COMMAND");
	name = opt->command[0];
	if (opt->drop) {
		drop_exemption();
		execvp(name, opt->command);
		die(STATUS_COMMAND_FAILED, "cannot run %s: %s", name, strerror(errno));
	}
	request_exemption(name, opt->exemption);
	withhold_capability(name);
	execvp(name, opt->command);
	explain_exec(name, errno);
}
