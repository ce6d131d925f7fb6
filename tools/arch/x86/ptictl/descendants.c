// SPDX-License-Identifier: GPL-2.0
#include <dirent.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "descendants.h"
#include "util.h"

#define GRACE_NS	2000000000L
#define NAP_MS		10

/* Such as the guard of "compare --flush", or the tee of a shell's ">(tee log)" */
static pid_t *strangers;
static int nr_strangers;

/* atoi() is not promised to work in a signal handler. */
static pid_t parse_pid(const char *text)
{
	pid_t pid = 0;

	while (*text >= '0' && *text <= '9')
		pid = 10 * pid + *text++ - '0';
	return pid;
}

/* 0 if @pid has none, or has gone. */
static pid_t parent_of(pid_t pid)
{
	char digits[16] = "", *number = digits + sizeof(digits) - 1, path[32], text[256] = "";
	const char *name_end;
	ssize_t got;
	int fd;

	for (; pid; pid /= 10)
		*--number = '0' + pid % 10;
	stpcpy(stpcpy(stpcpy(path, "/proc/"), number), "/stat");
	fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return 0;
	got = read(fd, text, sizeof(text) - 1);
	close(fd);

	/* "PID (NAME) S PARENT ...", where NAME can have any character. */
	name_end = got > 0 ? strrchr(text, ')') : NULL;
	return name_end ? parse_pid(name_end + strlen(") S ")) : 0;
}

static bool is_descendant(pid_t pid)
{
	pid_t self = getpid(), parent;
	int i;

	while ((parent = parent_of(pid)) && parent != self)
		pid = parent;
	for (i = 0; i < nr_strangers; i++) {
		if (pid == strangers[i])
			return false;
	}
	return parent;
}

/* Returns the sum of what @visit returns. readdir() would allocate. */
static int walk_descendants(int (*visit)(pid_t pid, int sig), int sig, pid_t except)
{
	int proc = open("/proc", O_RDONLY | O_DIRECTORY | O_CLOEXEC), sum = 0;
	struct dirent64 buffer[16], *entry;
	ssize_t size, at;
	pid_t pid;

	while ((size = getdents64(proc, buffer, sizeof(buffer))) > 0) {
		for (at = 0; at < size; at += entry->d_reclen) {
			entry = (void *)buffer + at;
			pid = parse_pid(entry->d_name);
			if (pid && pid != except && is_descendant(pid))
				sum += visit(pid, sig);
		}
	}
	close(proc);
	return sum;
}

static int add_stranger(pid_t pid, int sig)
{
	strangers = resize(strangers, nr_strangers + 1, sizeof(*strangers));
	strangers[nr_strangers++] = pid;
	return 1;
}

void descendants_adopt(void)
{
	siginfo_t child;

	if (!waitid(P_ALL, 0, &child, WEXITED | WNOHANG | WNOWAIT))
		walk_descendants(add_stranger, 0, 0);
	prctl(PR_SET_CHILD_SUBREAPER, 1UL);
}

static int send_signal(pid_t pid, int sig)
{
	return !kill(pid, sig);
}

int descendants_signal(int sig, pid_t except)
{
	return walk_descendants(send_signal, sig, except);
}

/* The limit holds for SIGKILL too, which a process in uninterruptible sleep survives. */
static void signal_until_gone(int sig)
{
	int64_t deadline = now_ns() + GRACE_NS;

	while (descendants_signal(sig, 0) && now_ns() < deadline) {
		poll(NULL, 0, NAP_MS);
		while (waitpid(-1, NULL, WNOHANG) > 0)
			;
	}
}

void descendants_end(void)
{
	signal_until_gone(0);
	signal_until_gone(SIGKILL);
}
