/* SPDX-License-Identifier: GPL-2.0 */
/* What is known about this machine and boot. NULL is "not known". */
#ifndef PTICTL_MACHINE_H
#define PTICTL_MACHINE_H

#include "audit.h"
#include "knobs.h"

/* A CPU feature: whether CPUID shows it, and whether the kernel kept it. */
struct feature {
	bool offered, used;
};

struct machine {
	const char *kernel, *build, *cmdline;
	const char *cpu, *vendor, *signature, *microcode, *flags;
	/* These two are "none" if there is none. */
	const char *governor, *hypervisor;
	/* The cloud or the product that manages a VM */
	const char *platform;
	const char *clocksource;
	bool xen_pv, seccomp, smep;
	struct audit audit;
	/* The files of /sys/devices/system/cpu/vulnerabilities */
	struct json *vulnerabilities;

	/* As from kernel_is_lean() */
	int lean;
	/* "on", "off" or "nopcid" */
	const char *mode;
	struct feature pcid, invpcid;
	struct policies policies;
	const char *flush_ceiling;
	/* The settings of these names */
	const char *global, *user_global, *entry, *extra_cr3;
	/* "on" if processes can be exempt, and else "off" */
	const char *exempt;
	/* Whether PTI is off for now, whatever @mode says */
	bool paused;
};

const char *read_clocksource(void);
bool is_exempt_itself(void);
/* Whether some or all processes have Global pages */
bool uses_user_global(const struct machine *m);
void machine_read(struct machine *machine);

/* Add the "machine" object that every result has. */
void machine_record(const struct machine *machine, struct json *result);

#endif /* PTICTL_MACHINE_H */
