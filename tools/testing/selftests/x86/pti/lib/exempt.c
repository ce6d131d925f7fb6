// SPDX-License-Identifier: GPL-2.0
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/capability.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "exempt.h"
#include "kcore.h"
#include "system.h"

int request_exemption(unsigned long flags)
{
	return syscall(SYS_arch_prctl, ARCH_SET_PTI_EXEMPT, flags) ? errno : 0;
}

const char *status_field(int tid, const char *key)
{
	char path[64], *text;

	snprintf(path, sizeof(path), "/proc/%d/arch_status", tid);
	text = strstr(read_text(path) ?: "", key);
	return text ? strtok(text + strlen(key), ":\t\n") : "";
}

const char *exemption_of(int tid)
{
	return status_field(tid, "PTI_exempt");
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

const char *make_file(int mode, bool program)
{
	int from = open("/proc/self/exe", O_RDONLY), fd = memfd_create("exempt_test", 0);
	char *path;

	while (program && sendfile(fd, from, NULL, 1 << 20) > 0)
		;
	if (fchmod(fd, mode) || asprintf(&path, "/proc/self/fd/%d", fd) < 0)
		err(1, "cannot make a file");
	return path;
}

int open_log(void)
{
	int log = open("/dev/kmsg", O_RDONLY | O_NONBLOCK | O_CLOEXEC);

	must(log >= 0 && lseek(log, 0, SEEK_END) >= 0, "/dev/kmsg");
	return log;
}

int count_logged(int log, const char *text)
{
	char record[1024];
	int found = 0;
	ssize_t len;

	while ((len = read(log, record, sizeof(record))) > 0)
		found += !!memmem(record, len, text, strlen(text));
	return found;
}

bool exits_write_cr3(void)
{
	uint64_t cr3;

	must(kernel_read(per_cpu_address(kernel_symbol("cpu_tlbstate"), sched_getcpu()), &cr3,
			 sizeof(cr3)), "/proc/kcore");
	return cr3 & PAGE_SIZE;
}
