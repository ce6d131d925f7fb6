// SPDX-License-Identifier: GPL-2.0
/*
 * An exempt process is closed to its own user, although it has made itself dumpable.
 * Each test shows that an isolated one is as open as ever.
 */
#include <err.h>
#include <fcntl.h>
#include <linux/capability.h>
#include <linux/perf_event.h>
#include <sys/resource.h>
#include <sys/syscall.h>

#include "../../kselftest_harness.h"
#include "lib/exempt.h"
#include "lib/system.h"
#include "lib/target.h"

#define MEMFD		99
#define MEMFD_FILE	"fd/99"

/* What the target does when asked. It takes a page fault, for perf to count. */
static int make_memfd(void)
{
	char *page = mmap(NULL, PAGE_SIZE, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	*page = 1;
	dup2(memfd_create("code", 0), MEMFD);
	return open("/proc/self/" MEMFD_FILE, O_RDWR) | open("/proc/self/environ", O_RDONLY);
}

static int open_memfd(pid_t pid)
{
	return open(proc_file(pid, MEMFD_FILE), O_RDWR);
}

static int open_cwd(pid_t pid)
{
	return open(proc_file(pid, "cwd"), O_PATH);
}

static int open_environ(pid_t pid)
{
	return open(proc_file(pid, "environ"), O_RDONLY);
}

static int open_maps(pid_t pid)
{
	return open(proc_file(pid, "maps"), O_RDONLY);
}

static int get_robust_list(pid_t pid)
{
	size_t size;
	void *head;

	return syscall(SYS_get_robust_list, pid, &head, &size);
}

/* Count the page faults of @pid. For 0, those of the caller's children from their exec on. */
static int open_event(pid_t pid)
{
	struct perf_event_attr attr = {
		.size = sizeof(attr),
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_PAGE_FAULTS,
		.exclude_kernel = 1,
		.disabled = !pid,
		.inherit = !pid,
		.enable_on_exec = !pid,
	};

	return syscall(SYS_perf_event_open, &attr, pid, -1, -1, 0);
}

FIXTURE(look) {};

FIXTURE_VARIANT(look) {
	int (*at)(pid_t pid);
	int refusal;
};

FIXTURE_VARIANT_ADD(look, memfd)	{ open_memfd, EACCES };
FIXTURE_VARIANT_ADD(look, cwd)		{ open_cwd, EACCES };
FIXTURE_VARIANT_ADD(look, environ)	{ open_environ, EACCES };
FIXTURE_VARIANT_ADD(look, maps)		{ open_maps, EACCES };
FIXTURE_VARIANT_ADD(look, robust_list)	{ get_robust_list, EPERM };
FIXTURE_VARIANT_ADD(look, perf)		{ open_event, EACCES };

FIXTURE_SETUP(look) {}
FIXTURE_TEARDOWN(look) {}

TEST_F(look, needs_a_capability)
{
	struct target isolated = start_target(false), exempt = start_target(true);

	ASSERT_EQ(0, ask(&isolated));
	ASSERT_EQ(0, ask(&exempt)) TH_LOG("it cannot open its own files");

	set_rawio(false);
	EXPECT_EQ(0, error_of(variant->at(exempt.pid))) TH_LOG("CAP_SYS_PTRACE is not enough");
	become_nobody(false);
	if (variant->at(isolated.pid) < 0)
		SKIP(return, "even an isolated process is out of reach: %s", strerror(errno));
	EXPECT_EQ(variant->refusal, error_of(variant->at(exempt.pid)));
}

/* Some kernels let CAP_PERFMON read these files of any process. */
TEST(perfmon_is_not_enough)
{
	pid_t pid = start_target(true).pid;

	become_nobody(true);
	set_capability(CAP_PERFMON, true);
	EXPECT_EQ(EACCES, error_of(open_environ(pid)));
	EXPECT_EQ(EACCES, error_of(open_maps(pid)));
}

/* As ps and top do */
TEST(status_stays_readable)
{
	pid_t pid = start_target(true).pid;

	become_nobody(false);
	EXPECT_STREQ("yes", exemption_of(pid));
	EXPECT_STREQ("target", read_text(proc_file(pid, "cmdline")) ?: "");
	EXPECT_NE(NULL, strstr(read_text(proc_file(pid, "status")) ?: "", "VmRSS:"));
	EXPECT_EQ(pid, atoi(read_text(proc_file(pid, "stat")) ?: ""));
}

/* Kill a target, but leave it a zombie. Returns how it ended, as a CLD_* code. */
static int end(pid_t pid, int sig)
{
	siginfo_t info;

	if (kill(pid, sig) || waitid(P_PID, pid, &info, WEXITED | WNOWAIT))
		err(1, "cannot kill the target");
	return info.si_code;
}

/* A task that exits gives up its mm before its files. */
TEST(closed_while_it_exits)
{
	pid_t isolated = start_target(false).pid, exempt = start_target(true).pid;

	end(isolated, SIGKILL);
	end(exempt, SIGKILL);
	become_nobody(false);
	EXPECT_EQ(0, error_of(get_robust_list(isolated)));
	EXPECT_EQ(EPERM, error_of(get_robust_list(exempt)));
}

static bool dumps_core(bool exempt)
{
	char dir[] = "/tmp/pti-core-XXXXXX", remove[64];
	int how;

	if (!mkdtemp(dir) || chown(dir, NOBODY, NOBODY) || chdir(dir))
		err(1, "%s", dir);
	how = end(start_target(exempt).pid, SIGABRT);

	snprintf(remove, sizeof(remove), "rm -r %s", dir);
	if (chdir("/") || system(remove))
		errx(1, "cannot remove %s", dir);
	return how == CLD_DUMPED;
}

TEST(no_core_dump)
{
	struct rlimit unlimited = { RLIM_INFINITY, RLIM_INFINITY };

	if (strpbrk(read_text("/proc/sys/kernel/core_pattern") ?: "", "|/"))
		SKIP(return, "kernel.core_pattern would keep the dump");
	if (setrlimit(RLIMIT_CORE, &unlimited) || !dumps_core(false))
		SKIP(return, "even an isolated process dumps no core");
	EXPECT_FALSE(dumps_core(true));
}

/* Whether an event from before a target's exec still counts */
static bool counts_after_exec(bool exempt)
{
	int fd = open_event(0);
	struct target target = start_target(exempt);
	uint64_t before, after;

	if (read(fd, &before, sizeof(before)) <= 0)
		return false;
	ask(&target);
	return read(fd, &after, sizeof(after)) > 0 && after > before;
}

TEST(exec_ends_the_users_perf_events)
{
	EXPECT_NE(targets_inherit, counts_after_exec(true))
		TH_LOG("root's events stay until an exec without root");

	become_nobody(true);
	set_rawio(true);
	if (!counts_after_exec(false))
		SKIP(return, "the user may not use perf");
	EXPECT_FALSE(counts_after_exec(true));
}

int main(int argc, char **argv)
{
	serve_if_target(argv, make_memfd);
	if (why_no_exemptions())
		ksft_exit_skip("%s\n", why_no_exemptions());
	return test_harness_run(argc, argv);
}
