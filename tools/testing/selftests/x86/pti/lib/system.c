// SPDX-License-Identifier: GPL-2.0
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "system.h"

#define FOREIGN_TAINTS	(_BITUL(0) | _BITUL(12))

long nmi_count(void)
{
	FILE *interrupts = fopen("/proc/interrupts", "r");
	char word[64] = "";
	long sum = 0, count;

	while (fscanf(interrupts, "%63s", word) == 1 && strcmp(word, "NMI:"))
		;
	while (fscanf(interrupts, "%ld", &count) == 1)
		sum += count;
	fclose(interrupts);
	return sum;
}

char *read_text(const char *path)
{
	static char text[8192];
	int fd = open(path, O_RDONLY);
	ssize_t len;

	if (fd < 0)
		return NULL;
	len = read(fd, text, sizeof(text) - 1);
	close(fd);
	if (len < 0)
		return NULL;
	if (len && text[len - 1] == '\n')
		len--;
	text[len] = '\0';
	return text;
}

int write_text(const char *path, const char *text)
{
	int fd = open(path, O_WRONLY), error = 0;

	if (fd < 0)
		return errno;
	if (write(fd, text, strlen(text)) < 0)
		error = errno;
	close(fd);
	return error;
}

bool has_word(const char *text, const char *word)
{
	while (*text) {
		size_t len = strcspn(text, " \t\n");

		if (len == strlen(word) && !strncmp(text, word, len))
			return true;
		text += len;
		text += strspn(text, " \t\n");
	}
	return false;
}

bool cpuinfo_has(const char *flag)
{
	char *flags = strstr(read_text("/proc/cpuinfo") ?: "", "\nflags");

	if (!flags)
		errx(1, "no flags in /proc/cpuinfo");
	*strchrnul(flags + 1, '\n') = '\0';
	return has_word(flags, flag);
}

const char *why_not_lean(void)
{
	return access(PTI_SYSFS, F_OK) ? "the kernel has no CONFIG_LEAN_PTI" : NULL;
}

const char *pti_setting(const char *name)
{
	char path[80];

	snprintf(path, sizeof(path), PTI_SYSFS "%s", name);
	return read_text(path) ?: "";
}

bool user_pages_are_global(void)
{
	return !strcmp(pti_setting("user_global"), "on");
}

bool entry_is(const char *name)
{
	return !strcmp(why_not_lean() ? "direct" : pti_setting("entry"), name);
}

const char *why_no_debugfs(void)
{
	if (why_not_lean())
		return why_not_lean();
	if (geteuid())
		return "not root";
	if (access(X86_DEBUGFS, F_OK))
		return "debugfs is not mounted on /sys/kernel/debug";
	if (!read_text(X86_DEBUGFS "pti/stats") && errno == EPERM)
		return "debugfs is locked down";
	return NULL;
}

int flush_ceiling(void)
{
	return atoi(read_text(FLUSH_CEILING) ?: "33");
}

bool has_foreign_module(void)
{
	return atol(read_text("/proc/sys/kernel/tainted") ?: "0") & FOREIGN_TAINTS;
}

long long pti_stat(const char *name)
{
	char *text = read_text(X86_DEBUGFS "pti/stats"), *line;
	size_t len = strlen(name);

	while ((line = strsep(&text, "\n"))) {
		if (!strncmp(line, name, len) && line[len] == ' ')
			return atoll(line + len);
	}
	return -1;
}

/* The affinity that the program started with, before any test pinned itself. */
static cpu_set_t allowed;

static void __attribute__((constructor)) find_cpus(void)
{
	if (sched_getaffinity(0, sizeof(allowed), &allowed))
		err(1, "sched_getaffinity");
}

int nr_cpus(void)
{
	return CPU_COUNT(&allowed);
}

void pin_to_cpu(int nth)
{
	cpu_set_t set;
	int cpu = 0;

	nth %= nr_cpus();
	while (!CPU_ISSET(cpu, &allowed) || nth--)
		cpu++;
	CPU_ZERO(&set);
	CPU_SET(cpu, &set);
	if (sched_setaffinity(0, sizeof(set), &set))
		err(1, "sched_setaffinity");
}

int nr_possible_cpus(void)
{
	const char *dash = strchr(read_text("/sys/devices/system/cpu/possible"), '-');

	return dash ? atoi(dash + 1) + 1 : 1;
}

#define CHILD_OK	77

void child_exit(bool ok)
{
	_exit(ok ? CHILD_OK : 1);
}

bool child_succeeds(int pid)
{
	int status;

	return pid > 0 && waitpid(pid, &status, 0) == pid && status == W_EXITCODE(CHILD_OK, 0);
}

int open_breakpoint(unsigned long addr, int type, bool enabled)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_BREAKPOINT,
		.size = sizeof(attr),
		.disabled = !enabled,
		/* Only addresses in the kernel's half need the right to see the kernel. */
		.exclude_kernel = sizeof(long) == 4 || (long)addr >= 0,
		.bp_type = type,
		.bp_addr = addr,
		/* For an instruction it is the kernel's sizeof(long). */
		.bp_len = type == HW_BREAKPOINT_X ? 8 : HW_BREAKPOINT_LEN_4,
	};

	return syscall(SYS_perf_event_open, &attr, 0, -1, -1, 0);
}

void must(bool ok, const char *call)
{
	if (!ok)
		err(1, "%s", call);
}

uint64_t page_info(const void *addr)
{
	int fd = open("/proc/self/pagemap", O_RDONLY);
	uint64_t entry;

	must(pread64(fd, &entry, sizeof(entry), (uintptr_t)addr / PAGE_SIZE * sizeof(entry)) > 0,
	     "/proc/self/pagemap");
	close(fd);
	return entry;
}

char *map_from_table_start(size_t size)
{
	char *all = mmap(NULL, size + HUGE_SIZE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	char *start = all + -(uintptr_t)all % HUGE_SIZE;

	must(all != MAP_FAILED && !mprotect(start, size, PROT_RW), "mmap");
	madvise(start, size, MADV_NOHUGEPAGE);
	return start;
}

int free_huge_pages(size_t size)
{
	char path[80];

	snprintf(path, sizeof(path), "/sys/kernel/mm/hugepages/hugepages-%zukB/free_hugepages",
		 size >> 10);
	return atoi(read_text(path) ?: "0");
}
