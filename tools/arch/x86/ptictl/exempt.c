// SPDX-License-Identifier: GPL-2.0
/* ptictl exempt: become a command that runs without isolation. */
#include <asm/prctl.h>
#include <errno.h>
#include <linux/capability.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "knobs.h"
#include "ptictl.h"

#ifndef ARCH_SET_PTI_EXEMPT
#define ARCH_SET_PTI_EXEMPT	0x50544901
#endif

static void request_exemption(const char *name)
{
	const char *cannot = format("cannot exempt %s", name);

	if (!syscall(SYS_arch_prctl, ARCH_SET_PTI_EXEMPT, 1UL))
		return;

	switch (errno) {
	case EINVAL:
		die(STATUS_UNSUPPORTED, "%s: this kernel has no pti_exempt= (CONFIG_LEAN_PTI)",
		    cannot);
	case ENODEV:
		die(STATUS_UNSUPPORTED, "%s: PTI is off, so it runs without isolation anyway",
		    cannot);
	case EOPNOTSUPP:
		die(STATUS_UNSUPPORTED, "%s: pti_exempt=on is not in force; see ptictl status",
		    cannot);
	case EPERM:
		die(STATUS_DENIED, "%s: that needs CAP_SYS_RAWIO in the initial user namespace",
		    cannot);
	case EACCES:
		die(STATUS_DENIED, "%s: kernel lockdown (%s) forbids it", cannot,
		    lockdown_level() ?: "level unknown");
	default:
		die(STATUS_FAILED, "%s: %m", cannot);
	}
}

enum status cmd_exempt(const struct options *opt)
{
	const char *name;
	int error;

	if (!opt->command)
		die(STATUS_USAGE, "something is missing; use: ptictl exempt -- COMMAND");
	if (opt->json)
		die(STATUS_USAGE, "--json does not go with: ptictl exempt -- COMMAND");
	name = opt->command[0];
	request_exemption(name);

	/* A service's own user has the capability as an ambient one. It is for this exec alone. */
	if (prctl(PR_CAP_AMBIENT, PR_CAP_AMBIENT_LOWER, CAP_SYS_RAWIO, 0UL, 0UL))
		die(STATUS_FAILED, "cannot keep CAP_SYS_RAWIO from %s: %m", name);

	execvp(name, opt->command);
	error = errno;

	/* An exec has other reasons for EPERM and EACCES too. Asking again tells them apart. */
	request_exemption(name);
	if (error == EXDEV)
		die(STATUS_DENIED, "cannot exempt %s: it or ptictl is set-user-ID or set-group-ID",
		    name);
	if (error == EBUSY)
		die(STATUS_DENIED, "cannot exempt %s: its tracer lacks CAP_SYS_RAWIO", name);
	die(STATUS_COMMAND_FAILED, "cannot run %s: %s", name, strerror(error));
}
