// SPDX-License-Identifier: GPL-2.0
#include <asm/prctl.h>
#include <err.h>
#include <errno.h>
#include <linux/capability.h>
#include <stdio.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "exempt.h"
#include "system.h"

#ifndef ARCH_SET_PTI_EXEMPT
#define ARCH_SET_PTI_EXEMPT	0x50544901
#endif

int request_exemption(unsigned long on)
{
	return syscall(SYS_arch_prctl, ARCH_SET_PTI_EXEMPT, on) ? errno : 0;
}

const char *exemption_of(int tid)
{
	static const char key[] = "PTI_exempt:\t";
	char path[64], *text;

	snprintf(path, sizeof(path), "/proc/%d/arch_status", tid);
	text = strstr(read_text(path) ?: "", key);
	return text ? text + strlen(key) : "";
}

bool is_exempt(void)
{
	return !strcmp(exemption_of(syscall(SYS_gettid)), "yes");
}

const char *why_no_exemptions(void)
{
	int error;

	if (!*exemption_of(getpid()))
		return "pti_exempt=on is not in force";
	if (geteuid())
		return "not root";
	error = request_exemption(1);
	request_exemption(0);
	return error == EACCES ? "the kernel is locked down" : NULL;
}

void set_capability(int cap, bool on)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3];

	if (syscall(SYS_capget, &header, sets))
		err(1, "capget");
	sets[CAP_TO_INDEX(cap)].effective &= ~CAP_TO_MASK(cap);
	sets[CAP_TO_INDEX(cap)].effective |= on ? CAP_TO_MASK(cap) : 0;
	if (syscall(SYS_capset, &header, sets))
		err(1, "capset");
}

void set_rawio(bool on)
{
	set_capability(CAP_SYS_RAWIO, on);
}

int status_of(int pid)
{
	int status;

	/* A tracee stops at its exec. */
	while (waitpid(pid, &status, 0) == pid && WIFSTOPPED(status))
		ptrace(PTRACE_CONT, pid, 0, 0);
	return WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status);
}
