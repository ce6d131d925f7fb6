// SPDX-License-Identifier: GPL-2.0
/* Switching, starting and ending processes, all on the one CPU. */
#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "bench.h"

#define MAX_RING	256

static int there, back, null;

static pid_t checked_fork(void)
{
	pid_t pid = fork();

	if (pid < 0)
		bench_fail("fork: %m");
	return pid;
}

static __noreturn void pass_tokens(const struct bench *bench, int from, int to)
{
	long token;

	working_set_setup(bench, NULL);
	while (read(from, &token, sizeof(token)) == sizeof(token)) {
		working_set_read(bench->pages);
		if (write(to, &token, sizeof(token)) < 0)
			break;
	}
	_exit(0);
}

/* Each pipe has one writer, so when one process ends the others follow in turn. */
static void setup_ring(const struct bench *bench, long *max_batch)
{
	long others = (bench->size ?: 2) - 1;
	int next[2];

	if (pipe(next))
		bench_fail("pipe: %m");
	there = next[1];
	for (back = next[0]; others--; back = next[0]) {
		if (pipe(next))
			bench_fail("pipe: %m");
		if (!checked_fork()) {
			close(there);
			pass_tokens(bench, back, next[1]);
		}
		close(back);
		close(next[1]);
	}
	working_set_setup(bench, max_batch);
}

static void run_ring(const struct bench *bench, long count)
{
	long token;

	while (count--) {
		if (write(there, &count, sizeof(count)) != sizeof(count) ||
		    read(back, &token, sizeof(token)) != sizeof(token) || token != count)
			bench_fail("the other processes did not answer");
		working_set_read(bench->pages);
	}
}

static void finish_ring(void)
{
	close(there);
}

static void reap(pid_t pid)
{
	int status = -1;

	if (waitpid(pid, &status, 0) != pid || status)
		bench_fail("a child ended with wait status %#x", status);
}

static void run_fork(const struct bench *bench, long count)
{
	pid_t pid;

	while (count--) {
		pid = checked_fork();
		if (!pid)
			_exit(0);
		reap(pid);
	}
}

static void setup_exec(const struct bench *bench, long *max_batch)
{
	null = open("/dev/null", O_WRONLY | O_CLOEXEC);
	if (null < 0)
		bench_skip("cannot open /dev/null: %m");
}

static void run_exec(const struct bench *bench, long count)
{
	char *argv[] = { "ptictl", "--version", NULL };
	pid_t pid;

	while (count--) {
		pid = checked_fork();
		if (!pid) {
			dup2(null, STDOUT_FILENO);
			execve("/proc/self/exe", argv, argv + 2);
			_exit(127);
		}
		reap(pid);
	}
}

const struct bench_type process_types[] = {
	{
		.name = "switch", .summary = "A round trip through pipes between two processes",
		.takes_pages = true, .setup = setup_ring, .run = run_ring, .finish = finish_ring,
	}, {
		.name = "ring", .summary = "The same round N processes",
		.max_size = MAX_RING, .takes_pages = true,
		.setup = setup_ring, .run = run_ring, .finish = finish_ring,
	}, {
		.name = "fork", .summary = "Fork, exit and wait",
		.run = run_fork,
	}, {
		.name = "exec", .summary = "Fork, run 'ptictl --version' and wait",
		.execs = true, .setup = setup_exec, .run = run_exec,
	},
	{ }
};
