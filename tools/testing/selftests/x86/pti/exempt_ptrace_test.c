// SPDX-License-Identifier: GPL-2.0
/*
 * Taking control of an exempt process needs CAP_SYS_RAWIO. The target is this
 * program again, as the same user as the test, so that nothing else stands in the way.
 */
#include <err.h>
#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/uio.h>

#include "../../kselftest_harness.h"
#include "lib/exempt.h"
#include "lib/system.h"

/* The program is not position-independent, so the target has this at the same address. */
static char word;

static int attach(pid_t pid)
{
	return ptrace(PTRACE_ATTACH, pid, 0, 0);
}

static int seize(pid_t pid)
{
	return ptrace(PTRACE_SEIZE, pid, 0, 0);
}

static int write_mem(pid_t pid)
{
	char path[64];
	int fd;

	snprintf(path, sizeof(path), "/proc/%d/mem", pid);
	fd = open(path, O_RDWR);
	return fd < 0 ? fd : pwrite(fd, &word, 1, (uintptr_t)&word) - 1;
}

static int write_vm(pid_t pid)
{
	struct iovec vector = { &word, 1 };

	return process_vm_writev(pid, &vector, 1, &vector, 1, 0) == 1 ? 0 : -1;
}

static int take_fd(pid_t pid)
{
	int pidfd = syscall(SYS_pidfd_open, pid, 0);

	return syscall(SYS_pidfd_getfd, pidfd, STDOUT_FILENO, 0) < 0 ? -1 : 0;
}

/* No capability stays in effect. With @keep, set_rawio() can bring that one back. */
static void become_nobody(bool keep)
{
	if (prctl(PR_SET_KEEPCAPS, keep) || setgid(NOBODY) || setuid(NOBODY) ||
	    prctl(PR_SET_DUMPABLE, 1))
		err(1, "cannot drop root");
}

/* Print the errno of PTRACE_TRACEME as one byte, if asked to, and wait for the end. */
static int be_target(void)
{
	char byte = 0;

	become_nobody(false);
	/* The SIGSTOP of an attach could leave it stopped for good. */
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	while (write(STDOUT_FILENO, &byte, 1) == 1 && read(STDIN_FILENO, &byte, 1) == 1)
		byte = ptrace(PTRACE_TRACEME, 0, 0, 0) ? errno : 0;
	return 0;
}

struct target {
	pid_t pid;
	int to, from;
};

static int answer_of(const struct target *target)
{
	char byte;

	if (read(target->from, &byte, 1) != 1)
		errx(1, "the target has died");
	return byte;
}

static struct target start_target(bool exempt)
{
	struct target target;
	int to[2], from[2];

	if (pipe2(to, O_CLOEXEC) || pipe2(from, O_CLOEXEC))
		err(1, "pipe");
	target = (struct target){ fork(), to[1], from[0] };
	if (!target.pid) {
		dup2(to[0], STDIN_FILENO);
		dup2(from[1], STDOUT_FILENO);
		if (!request_exemption(exempt))
			execl("/proc/self/exe", "target", NULL);
		err(1, "cannot start the target");
	}
	close(from[1]);
	answer_of(&target);
	return target;
}

static int trace_me(const struct target *target)
{
	return write(target->to, "", 1) == 1 ? answer_of(target) : -1;
}

FIXTURE(control) {};

FIXTURE_VARIANT(control) {
	int (*take)(pid_t pid);
	int refusal;
};

FIXTURE_VARIANT_ADD(control, attach)		{ attach, EPERM };
FIXTURE_VARIANT_ADD(control, seize)		{ seize, EPERM };
FIXTURE_VARIANT_ADD(control, proc_mem)		{ write_mem, EACCES };
FIXTURE_VARIANT_ADD(control, process_vm_writev)	{ write_vm, EPERM };
FIXTURE_VARIANT_ADD(control, pidfd_getfd)	{ take_fd, EPERM };

FIXTURE_SETUP(control) {}
FIXTURE_TEARDOWN(control) {}

static int error_of(int result)
{
	return result ? errno : 0;
}

TEST_F(control, as_the_same_user)
{
	struct target isolated = start_target(false), exempt = start_target(true);

	become_nobody(true);
	if (variant->take(isolated.pid))
		SKIP(return, "even an isolated process is out of reach: %s", strerror(errno));
	EXPECT_EQ(variant->refusal, error_of(variant->take(exempt.pid)));
	set_rawio(true);
	EXPECT_EQ(0, error_of(variant->take(exempt.pid)));
}

/* CAP_SYS_PTRACE is not enough. */
TEST_F(control, as_root)
{
	struct target isolated = start_target(false), exempt = start_target(true);

	set_rawio(false);
	EXPECT_EQ(0, error_of(variant->take(isolated.pid)));
	EXPECT_EQ(variant->refusal, error_of(variant->take(exempt.pid)));
	set_rawio(true);
	EXPECT_EQ(0, error_of(variant->take(exempt.pid)));
}

TEST(traceme_needs_a_capable_parent)
{
	struct target isolated = start_target(false), exempt = start_target(true);

	set_rawio(false);
	EXPECT_EQ(0, trace_me(&isolated));
	EXPECT_EQ(EPERM, trace_me(&exempt));
	set_rawio(true);
	EXPECT_EQ(0, trace_me(&exempt));
}

/* As ps and top do */
TEST(looking_needs_no_capability)
{
	struct target exempt = start_target(true);
	char path[64];

	set_rawio(false);
	snprintf(path, sizeof(path), "/proc/%d/maps", exempt.pid);
	EXPECT_NE(NULL, strstr(read_text(path) ?: "", "r-xp"));
	become_nobody(false);
	EXPECT_STREQ("yes", exemption_of(exempt.pid));
}

int main(int argc, char **argv)
{
	if (argc && !strcmp(argv[0], "target"))
		return be_target();
	if (why_no_exemptions())
		ksft_exit_skip("%s\n", why_no_exemptions());
	return test_harness_run(argc, argv);
}
