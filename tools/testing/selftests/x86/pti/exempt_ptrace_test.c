// SPDX-License-Identifier: GPL-2.0
/* Taking control of an exempt process needs CAP_SYS_RAWIO, and so does keeping it. */
#include <fcntl.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/uio.h>

#include "../../kselftest_harness.h"
#include "lib/exempt.h"
#include "lib/system.h"
#include "lib/target.h"

/* The program is not position-independent, so the target has this at the same address. */
static long word;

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
	int fd = open(proc_file(pid, "mem"), O_RDWR);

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

static int trace_me(void)
{
	return ptrace(PTRACE_TRACEME, 0, 0, 0);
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
	EXPECT_EQ(0, ask(&isolated));
	EXPECT_EQ(EPERM, ask(&exempt));
	set_rawio(true);
	EXPECT_EQ(0, ask(&exempt));
}

/* Attach with the capability, and write without it. */
static int poke_later(pid_t pid)
{
	set_rawio(true);
	if (attach(pid) || waitpid(pid, NULL, 0) != pid)
		return -1;
	set_rawio(false);
	return error_of(ptrace(PTRACE_POKEDATA, pid, &word, 0));
}

TEST(tracer_must_keep_the_capability)
{
	struct target isolated = start_target(false), exempt = start_target(true);

	EXPECT_EQ(0, poke_later(isolated.pid));
	EXPECT_EQ(EPERM, poke_later(exempt.pid));
	set_rawio(true);
	EXPECT_EQ(0, ptrace(PTRACE_POKEDATA, exempt.pid, &word, 0));
}

TEST(open_mem_file_is_no_use_to_others)
{
	int isolated = open(proc_file(start_target(false).pid, "mem"), O_RDWR);
	int exempt = open(proc_file(start_target(true).pid, "mem"), O_RDWR);

	EXPECT_EQ(1, pwrite(exempt, &word, 1, (uintptr_t)&word));
	become_nobody(false);
	EXPECT_EQ(1, pwrite(isolated, &word, 1, (uintptr_t)&word));
	EXPECT_EQ(EACCES, error_of(pwrite(exempt, &word, 1, (uintptr_t)&word)));
}

int main(int argc, char **argv)
{
	serve_if_target(argv, trace_me);
	if (why_no_exemptions())
		ksft_exit_skip("%s\n", why_no_exemptions());
	return test_harness_run(argc, argv);
}
