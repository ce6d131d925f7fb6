// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <linux/capability.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "exemption.h"
#include "knobs.h"

void explain_refusal(const char *cannot)
{
	switch (errno) {
	case EINVAL:
		die(STATUS_UNSUPPORTED, "%s: %s", cannot, kernel_is_lean() > 0 ?
		    "this kernel's Lean PTI is too old for that" :
		    "this kernel has no pti_exempt= (CONFIG_LEAN_PTI)");
	case ENODEV:
		die(STATUS_UNSUPPORTED, "%s: PTI is off, so it runs without isolation anyway",
		    cannot);
	case EOPNOTSUPP:
		die(STATUS_UNSUPPORTED, "%s: pti_exempt=on is not in force; see ptictl status",
		    cannot);
	case ENXIO:
		die(STATUS_UNSUPPORTED, "%s: this CPU does not have Meltdown, so %s", cannot,
		    "--no-verw would give up more than the exemption does");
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

void request_exemption(const char *name, unsigned long flags)
{
	const char *cannot = format("cannot exempt %s", name);

	if (syscall(SYS_arch_prctl, ARCH_SET_PTI_EXEMPT, flags))
		explain_refusal(cannot);
}

/* A kernel without exemptions refuses this too, and has none to give up. */
void drop_exemption(void)
{
	if (syscall(SYS_arch_prctl, ARCH_SET_PTI_EXEMPT, 0UL) && errno != EINVAL &&
	    errno != ENODEV && errno != EOPNOTSUPP)
		die(STATUS_FAILED, "cannot give an exemption up: %m");
}

void check_exemption(const char *name, unsigned long flags)
{
	request_exemption(name, flags);
	drop_exemption();
}

void withhold_capability(const char *name)
{
	if (prctl(PR_CAP_AMBIENT, PR_CAP_AMBIENT_LOWER, CAP_SYS_RAWIO, 0UL, 0UL))
		die(STATUS_FAILED, "cannot keep CAP_SYS_RAWIO from %s: %m", name);
}

void explain_exec(const char *name, int error)
{
	/* An exec has other reasons for EPERM and EACCES too. Asking again tells them apart. */
	check_exemption(name, ARCH_PTI_EXEMPT);
	if (error == EXDEV)
		die(STATUS_DENIED, "cannot exempt %s: it or ptictl is set-user-ID or set-group-ID",
		    name);
	if (error == EBUSY)
		die(STATUS_DENIED, "cannot exempt %s: its tracer lacks CAP_SYS_RAWIO", name);
	die(STATUS_COMMAND_FAILED, "cannot run %s: %s", name, strerror(error));
}
