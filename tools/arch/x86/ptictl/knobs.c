// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <mntent.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include "knobs.h"

#define SETTINGS	SYS_CPU "pti/"
#define FLUSH_POLICY	SETTINGS "flush_policy"

static const struct {
	const char *name, *summary;
} known_policies[] = {
	{ "auto",	"ranged where it can be, else invpcid, else deferred" },
	{ "invpcid",	"flush each page from the user PCID at once" },
	{ "deferred",	"flush the whole user PCID on the way back to user mode" },
	{ "ranged",	"flush just those pages on the way back to user mode" },
	{ "none",	"there is no user PCID to flush" },
};

const char *policy_summary(const char *name)
{
	size_t i;

	for (i = 0; i < ARRAY_SIZE(known_policies); i++) {
		if (equal(name, known_policies[i].name))
			return known_policies[i].summary;
	}
	return NULL;
}

/* The word in brackets, as in "a [b] c", or NULL. */
static char *selected_word(const char *text)
{
	const char *word = text ? strchr(text, '[') : NULL;

	return word ? format("%.*s", (int)strcspn(word + 1, "]"), word + 1) : NULL;
}

const char *lockdown_level(void)
{
	const char *level = selected_word(read_text("/sys/kernel/security/lockdown"));

	return equal(level, "none") ? NULL : level;
}

/* Where a file system of @type is: at @usual, or else wherever it was mounted first. */
static char *find_mount(const char *type, const char *usual, struct problem *problem)
{
	FILE *mounts = setmntent("/proc/mounts", "re");
	struct mntent *mount;
	char *dir = NULL;

	if (!mounts) {
		*problem = (struct problem){ STATUS_UNSUPPORTED, "/proc is not mounted" };
		return NULL;
	}
	while ((mount = getmntent(mounts))) {
		if (equal(mount->mnt_type, type) && (!dir || equal(mount->mnt_dir, usual)))
			dir = format("%s", mount->mnt_dir);
	}
	endmntent(mounts);
	if (dir)
		return dir;

	problem->status = STATUS_UNSUPPORTED;
	if (has_word(read_text("/proc/filesystems"), type))
		problem->why = format("%s is not mounted; as root, run: mount -t %s none %s",
				      type, type, usual);
	else
		problem->why = format("the kernel has no %s", type);
	return NULL;
}

/* Explain errno, from @doing @path. Permissions give EACCES, and lockdown gives EPERM. */
static void explain(const char *doing, const char *path, struct problem *problem)
{
	int error = errno;

	problem->status = STATUS_DENIED;
	if (error == EPERM) {
		problem->why = format("kernel lockdown (%s) bars %s %s",
				      lockdown_level() ?: "level unknown", doing, path);
	} else if (error == EACCES) {
		problem->why = format("%s %s", geteuid() ? "only root may use" : "access denied to",
				      path);
	} else {
		problem->status = error == ENOENT ? STATUS_UNSUPPORTED : STATUS_FAILED;
		problem->why = format("cannot use %s: %s", path, strerror(error));
	}
}

static char *knob_path(const char *name, struct problem *problem)
{
	char *dir = find_mount("debugfs", "/sys/kernel/debug", problem);

	return dir ? format("%s/x86/%s", dir, name) : NULL;
}

int kernel_is_lean(void)
{
	struct problem problem;
	char *counters = knob_path("pti", &problem);

	if (!access(SETTINGS, F_OK))
		return 1;
	return access(SYS_CPU, F_OK) || (counters && !access(counters, F_OK)) ? -1 : 0;
}

static char *read_or_explain(const char *path, struct problem *problem)
{
	char *text = path ? read_text(path) : NULL;

	if (path && !text)
		explain("reading", path, problem);
	return text;
}

static char *read_lean_file(const char *path, struct problem *problem)
{
	char *text = read_or_explain(path, problem);

	if (!text && !kernel_is_lean())
		*problem = (struct problem){
			STATUS_UNSUPPORTED, "this kernel has no Lean PTI (CONFIG_LEAN_PTI)"
		};
	return text;
}

char *knob_read(const char *name, struct problem *problem)
{
	return read_lean_file(knob_path(name, problem), problem);
}

char *setting_read(const char *name)
{
	return read_text(format(SETTINGS "%s", name));
}

char *setting_reason(const char *name)
{
	struct problem problem;

	return read_lean_file(format(SETTINGS "%s_reason", name), &problem) ?:
	       format("%s", problem.why);
}

char *tracefs_read(const char *name, struct problem *problem)
{
	char *dir = find_mount("tracefs", "/sys/kernel/tracing", problem);

	return dir ? read_or_explain(format("%s/%s", dir, name), problem) : NULL;
}

bool policies_read(struct policies *policies, struct problem *problem)
{
	char *text = read_lean_file(FLUSH_POLICY, problem), *word;
	int count = 0;

	*policies = (struct policies){ .current = selected_word(text) };
	if (!text)
		return false;
	while (count < MAX_POLICIES && (word = strsep(&text, " []"))) {
		if (*word)
			policies->offered[count++] = word;
	}
	if (!policies->current)
		*problem = (struct problem){ STATUS_FAILED, FLUSH_POLICY " names no policy" };
	return policies->current;
}

void policy_check(const struct policies *policies, const char *name)
{
	char *offered = join(policies->offered, " ");

	if (has_word(offered, name))
		return;
	if (!policy_summary(name))
		die(STATUS_USAGE, "'%s' is not a flush policy; this kernel offers: %s",
		    name, offered);
	if (equal(policies->current, "none"))
		die(STATUS_UNSUPPORTED,
		    "flush policy %s needs PTI and PCID; 'ptictl status' says which is off", name);
	die(STATUS_UNSUPPORTED, "flush policy %s is not available%s; this kernel offers: %s",
	    name, equal(name, "invpcid") ? " without INVPCID" : "", offered);
}

bool policy_can_change(void)
{
	return !access(FLUSH_POLICY, W_OK);
}

int policy_open(void)
{
	int fd = open(FLUSH_POLICY, O_WRONLY | O_CLOEXEC);
	struct problem problem;

	if (fd < 0) {
		explain("writing to", FLUSH_POLICY, &problem);
		die_of(&problem);
	}
	if (flock(fd, LOCK_EX | LOCK_NB) && errno == EWOULDBLOCK)
		die(STATUS_FAILED, "another ptictl is changing the flush policy; let it finish");
	return fd;
}

bool policy_write(int fd, const char *name)
{
	if (write(fd, name, strlen(name)) >= 0)
		return true;
	complain("cannot select flush policy %s: %m", name);
	return false;
}

bool is_paused(void)
{
	return equal(setting_read("paused"), "yes");
}

void refuse_if_paused(void)
{
	if (is_paused())
		die(STATUS_FAILED, "another process has paused PTI; it has %s open",
		    "debugfs's x86/pti/pause");
}

int pause_open(void)
{
	struct problem problem;
	char *path = knob_path("pti/pause", &problem);
	int fd = path ? open(path, O_WRONLY | O_CLOEXEC) : -1;

	if (path && fd < 0)
		explain("opening", path, &problem);
	if (fd < 0)
		die_of(&problem);
	return fd;
}
