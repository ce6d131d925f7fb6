// SPDX-License-Identifier: GPL-2.0
#include <dirent.h>
#include <glob.h>
#include <stdlib.h>

#include "processes.h"
#include "util.h"

/* Call @visit with each process's PID and the text of its status file. */
static void walk_processes(void (*visit)(int pid, const char *status, void *arg), void *arg)
{
	DIR *proc = opendir("/proc");
	const struct dirent *entry;

	if (!proc)
		return;
	while ((entry = readdir(proc))) {
		int pid = atoi(entry->d_name);
		char *status = pid ? read_text(format("/proc/%d/status", pid)) : NULL;

		if (status)
			visit(pid, status, arg);
		free(status);
	}
	closedir(proc);
}

const char *own_exemption(void)
{
	return find_field(read_text("/proc/self/arch_status"), "PTI_exempt");
}

/* The first thread may have ended, and left the process to the others. It then says nothing. */
static const char *arch_status_of(int pid)
{
	const char *text = read_text(format("/proc/%d/arch_status", pid));
	glob_t threads;
	size_t i;

	if (!find_field(text, "PTI_exempt") &&
	    !glob(format("/proc/%d/task/*/arch_status", pid), 0, NULL, &threads)) {
		for (i = 0; !find_field(text, "PTI_exempt") && i < threads.gl_pathc; i++)
			text = read_text(threads.gl_pathv[i]);
		globfree(&threads);
	}
	return text;
}

static bool says_yes(const char *arch_status, const char *name)
{
	return equal(find_field(arch_status, name), "yes");
}

bool inherits_exemption(void)
{
	return says_yes(read_text("/proc/self/arch_status"), "PTI_inherit");
}

bool process_is_exempt(int pid)
{
	return says_yes(arch_status_of(pid), "PTI_exempt");
}

static void list_if_exempt(int pid, const char *status, void *list)
{
	const char *uid = find_field(status, "Uid"), *arch_status = arch_status_of(pid);
	struct json *process;

	if (!uid || !says_yes(arch_status, "PTI_exempt"))
		return;
	process = json_add(list, NULL, JSON_OBJECT);
	json_add_number(process, "pid", pid);
	json_add_number(process, "uid", atof(uid));
	json_add_string(process, "name", find_field(status, "Name"));
	json_add_bool(process, "inherit", says_yes(arch_status, "PTI_inherit"));
	json_add_bool(process, "no_verw", says_yes(arch_status, "PTI_no_verw"));
}

void list_exempt_processes(struct json *list)
{
	walk_processes(list_if_exempt, list);
}

static void count_if_filtered(int pid, const char *status, void *count)
{
	*(int *)count += equal(find_field(status, "Seccomp"), "2");
}

int count_filtered_processes(void)
{
	int count = 0;

	walk_processes(count_if_filtered, &count);
	return count;
}
