// SPDX-License-Identifier: GPL-2.0
/*
 * ARCH_PTI_INHERIT and ARCH_PTI_NO_VERW. Each test starts this program again with a
 * list of steps. After the last, the exit status has the flags that arch_status shows.
 */
#include <pthread.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>

#include "../../kselftest_harness.h"
#include "lib/exempt.h"
#include "lib/system.h"
#include "lib/target.h"

#define SELF		"/proc/self/exe"
#define VULNERABLE	"/sys/devices/system/cpu/vulnerabilities/"
#define LOCKDOWN	"/sys/kernel/security/lockdown"

/* The base keeps these apart from an errno. */
#define ISOLATED	200
#define EXEMPT		(ISOLATED | ARCH_PTI_EXEMPT)
#define HEIR		(EXEMPT | ARCH_PTI_INHERIT)
#define NO_VERW		(EXEMPT | ARCH_PTI_NO_VERW)
#define WRONG		199

static int flag_if(const char *key, int flag)
{
	return strcmp(status_field(syscall(SYS_gettid), key), "yes") ? 0 : flag;
}

static int state(void)
{
	return ISOLATED | flag_if("PTI_exempt", ARCH_PTI_EXEMPT) |
	       flag_if("PTI_inherit", ARCH_PTI_INHERIT) | flag_if("PTI_no_verw", ARCH_PTI_NO_VERW);
}

/* The word before @steps becomes the name. */
static int exec_steps(const char *path, char **steps)
{
	steps[-1] = "steps";
	execv(path, steps - 1);
	return errno;
}

static void *give_up(void *unused)
{
	return (void *)(long)request_exemption(0);
}

static int give_up_in_thread(void)
{
	pthread_t thread;
	void *result;

	return pthread_create(&thread, NULL, give_up, NULL) ?: pthread_join(thread, &result) ?:
	       (long)result;
}

static int give_up_in_vfork(void)
{
	pid_t pid = vfork();

	if (!pid)
		_exit(request_exemption(0));
	return status_of(pid);
}

static void *exec_in_thread(void *steps)
{
	exit(exec_steps(SELF, steps));
}

/* The tracer has the capability when it attaches, and with @keeps also at the exec. */
static int exec_traced(char **steps, bool keeps)
{
	int gate[2];
	char byte;
	pid_t pid;

	must(!pipe(gate), "pipe");
	pid = fork();
	if (!pid) {
		close(gate[1]);
		_exit(read(gate[0], &byte, 1) ?: exec_steps(SELF, steps));
	}
	must(!ptrace(PTRACE_SEIZE, pid, 0, 0), "ptrace");
	set_rawio(keeps);
	close(gate[1]);
	return status_of(pid);
}

/* Returns 0, or why a step that stays in this program has failed. */
static int take_step(const char *step)
{
	if (!strcmp(step, "nobody"))
		become_nobody(false);
	else if (!strcmp(step, "seteuid"))
		return error_of(seteuid(NOBODY));
	else if (!strcmp(step, "give up"))
		return request_exemption(0);
	else if (!strcmp(step, "thread gives up"))
		return give_up_in_thread();
	else if (!strcmp(step, "vfork gives up"))
		return give_up_in_vfork();
	else if (!strcmp(step, "ask"))
		return request_exemption(ARCH_PTI_EXEMPT);
	else if (!strcmp(step, "ask to inherit"))
		return request_exemption(ARCH_PTI_EXEMPT | ARCH_PTI_INHERIT);
	else if (!strcmp(step, "lock down"))
		return write_text(LOCKDOWN, "integrity");
	else if (!strcmp(step, "failed set-ID exec"))
		return exec_steps(make_file(04755, false), (char *[]){ "", NULL } + 1) != ENOEXEC;
	else
		return WRONG;
	return 0;
}

static int play(char **steps)
{
	const char *step = *steps++;
	pthread_t thread;

	if (!step)
		return state();
	if (!strcmp(step, "exec"))
		return exec_steps(SELF, steps);
	if (!strcmp(step, "set-user-ID exec"))
		return exec_steps(make_file(04755, true), steps);
	if (!strcmp(step, "set-group-ID exec"))
		return exec_steps(make_file(02755, true), steps);
	if (!strcmp(step, "traced exec") || !strcmp(step, "badly traced exec"))
		return exec_traced(steps, *step == 't');
	if (!strcmp(step, "thread execs"))
		return pthread_create(&thread, NULL, exec_in_thread, steps) ?: pause();
	if (!strcmp(step, "fork"))
		return IN_CHILD(play(steps));
	return take_step(step) ?: play(steps);
}

/* What comes of the steps, in a program that has been started as @how says */
#define RUN(how, ...) IN_CHILD(request_exemption((how) - ISOLATED) ?:			\
			       exec_steps(SELF, (char *[]){ "", ##__VA_ARGS__, NULL } + 1))

TEST(without_flags_nothing_is_inherited)
{
	EXPECT_EQ(EXEMPT, RUN(EXEMPT));
	EXPECT_EQ(ISOLATED, RUN(EXEMPT, "exec"));
}

TEST(descendants_inherit)
{
	EXPECT_EQ(HEIR, RUN(HEIR));
	EXPECT_EQ(HEIR, RUN(HEIR, "exec", "exec"));
	EXPECT_EQ(HEIR, RUN(HEIR, "nobody", "exec", "fork", "exec", "fork", "fork", "exec"));
	EXPECT_EQ(HEIR, RUN(HEIR, "nobody", "thread execs", "exec"));
}

TEST(request_alone_passes_nothing_on)
{
	EXPECT_EQ(ISOLATED, RUN(ISOLATED, "ask to inherit", "fork", "exec"));
	EXPECT_EQ(ISOLATED, RUN(EXEMPT, "ask to inherit", "fork", "exec"));
}

TEST(new_request_replaces_the_flags)
{
	EXPECT_EQ(EXEMPT, RUN(HEIR, "ask", "exec"));
	EXPECT_EQ(ISOLATED, RUN(HEIR, "ask", "exec", "exec"));
}

TEST(set_id_ends_it)
{
	EXPECT_EQ(ISOLATED, RUN(HEIR, "set-user-ID exec"));
	EXPECT_EQ(ISOLATED, RUN(HEIR, "set-group-ID exec", "exec"));
	EXPECT_EQ(ISOLATED, RUN(HEIR, "nobody", "set-user-ID exec", "fork", "exec"));
	EXPECT_EQ(ISOLATED, RUN(HEIR, "seteuid", "exec"));
	EXPECT_EQ(HEIR, RUN(HEIR, "failed set-ID exec", "exec"));
}

TEST(untrusted_tracer_ends_it)
{
	EXPECT_EQ(HEIR, RUN(HEIR, "traced exec"));
	EXPECT_EQ(ISOLATED, RUN(HEIR, "badly traced exec"));
	EXPECT_EQ(ISOLATED, RUN(HEIR, "badly traced exec", "fork", "exec"));
}

TEST(can_be_given_up)
{
	EXPECT_EQ(EXEMPT, RUN(HEIR, "nobody", "give up"));
	EXPECT_EQ(ISOLATED, RUN(HEIR, "nobody", "give up", "exec"));
	EXPECT_EQ(ISOLATED, RUN(HEIR, "nobody", "give up", "fork", "exec", "exec"));
	EXPECT_EQ(EPERM, RUN(HEIR, "nobody", "give up", "ask to inherit"));
	EXPECT_EQ(EPERM, RUN(HEIR, "nobody", "ask to inherit"));
}

TEST(is_given_up_for_the_process)
{
	EXPECT_EQ(ISOLATED, RUN(HEIR, "thread gives up", "exec"));
	EXPECT_EQ(HEIR, RUN(HEIR, "vfork gives up", "exec"));
}

TEST(only_the_grant_is_logged)
{
	int log = open_log();

	EXPECT_EQ(HEIR, RUN(HEIR, "exec", "fork", "exec", "nobody", "exec"));
	EXPECT_EQ(1, count_logged(log, ";x86/pti: "));

	log = open_log();
	EXPECT_EQ(HEIR, RUN(HEIR));
	EXPECT_EQ(1, count_logged(log, "is exempt from isolation, with its descendants: "));
}

/* The limit is 10 in an hour, and a new hour may begin meanwhile. */
TEST(ends_cannot_flood_the_log)
{
	int log = open_log(), i;

	for (i = 0; i < 25; i++)
		ASSERT_EQ(ISOLATED, RUN(HEIR, "seteuid", "exec"));
	EXPECT_GE(20, count_logged(log, "is isolated again"));
}

static bool has_meltdown(void)
{
	return strcmp(read_text(VULNERABLE "meltdown") ?: "", "Not affected");
}

static bool clears_for_mds(void)
{
	return strstr(read_text(VULNERABLE "mds") ?: "", "Clear CPU buffers");
}

TEST(no_verw_needs_meltdown)
{
	if (!has_meltdown() && !clears_for_mds())
		SKIP(return, "this CPU has neither Meltdown nor the MDS mitigation");

	EXPECT_EQ(has_meltdown() ? NO_VERW : ENXIO, RUN(NO_VERW));
}

TEST(no_verw_lasts_as_the_exemption_does)
{
	SKIP_IF(return, has_meltdown() ? NULL : "this CPU does not have Meltdown");

	EXPECT_EQ(NO_VERW, RUN(NO_VERW, "nobody", "fork"));
	EXPECT_EQ(ISOLATED, RUN(NO_VERW, "exec"));
	EXPECT_EQ(NO_VERW | HEIR, RUN(NO_VERW | HEIR, "nobody", "exec"));
	EXPECT_EQ(ISOLATED, RUN(NO_VERW | HEIR, "set-user-ID exec"));
	EXPECT_EQ(EXEMPT, RUN(NO_VERW | HEIR, "ask", "exec"));
}

/* Only a reboot undoes this, so it is the last, and has to be asked for. */
TEST(lockdown_ends_it)
{
	if (!getenv("PTI_LOCK_DOWN"))
		SKIP(return, "needs PTI_LOCK_DOWN=1, and leaves the kernel locked down");

	EXPECT_EQ(ISOLATED, RUN(HEIR, "lock down", "exec"));
}

int main(int argc, char **argv)
{
	if (argc && !strcmp(argv[0], "steps"))
		return play(argv + 1);
	if (why_no_exemptions())
		ksft_exit_skip("%s\n", why_no_exemptions());
	return test_harness_run(argc, argv);
}
