// SPDX-License-Identifier: GPL-2.0
/*
 * Who becomes exempt, and for how long. Each test starts this program again, in
 * a role that reports through its exit status.
 */
#include <err.h>
#include <linux/membarrier.h>
#include <pthread.h>
#include <sched.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>

#include "../../kselftest_harness.h"
#include "lib/exempt.h"
#include "lib/system.h"
#include "lib/tables.h"

#define SELF		"/proc/self/exe"
#define LOCKDOWN	"/sys/kernel/security/lockdown"
/* Under a PGD entry of its own, with four levels */
#define FAR_AWAY	((void *)0x300000000000)

/* How a role ends, if its exec has not ended in an errno */
enum { EXEMPT = 200, ISOLATED, WRONG };

static int state(void)
{
	return is_exempt() ? EXEMPT : ISOLATED;
}

static int exec_role(const char *path, const char *role)
{
	execl(path, "role", role, NULL);
	return errno;
}

#define IN_ROLE(role)	IN_CHILD(request_exemption(1) ?: exec_role(SELF, role))

static int in_thread(void *(*function)(void *))
{
	pthread_t thread;
	void *result;

	if (pthread_create(&thread, NULL, function, NULL) || pthread_join(thread, &result))
		return WRONG;
	return (long)result;
}

static void *thread_state(void *unused) { return (void *)(long)state(); }
static void *thread_execs(void *unused) { return (void *)(long)exec_role(SELF, "plain"); }

/* "mov $0, %eax; ret" */
static void *map_code(void *where)
{
	void *code = mmap(where, PAGE_SIZE, PROT_READ | PROT_WRITE | PROT_EXEC,
			  MAP_PRIVATE | MAP_ANONYMOUS | (where ? MAP_FIXED_NOREPLACE : 0), -1, 0);

	if (code == MAP_FAILED)
		err(WRONG, "mmap");
	return memcpy(code, "\xb8\0\0\0\0\xc3", 6);
}

static int run_new_code(void)
{
	return ((int (*)(void))map_code(FAR_AWAY))() ? WRONG : state();
}

/* Rather than what arch_status says */
static int state_by_cr3(void)
{
	pin_to_cpu(0);
	return exits_write_cr3() ? ISOLATED : EXEMPT;
}

#define VERSIONS	1000

static char *code;
static int published, executed;

static void *run_each_version(void *unused)
{
	bool stale = false;
	int version;

	pin_to_cpu(1);
	for (version = 1; version <= VERSIONS; version++) {
		while (__atomic_load_n(&published, __ATOMIC_ACQUIRE) != version)
			usleep(1);
		stale |= ((int (*)(void))code)() != version;
		__atomic_store_n(&executed, version, __ATOMIC_RELEASE);
	}
	return (void *)stale;
}

/* As a JIT does. The other thread has no serializing instruction of its own. */
static int rewrite_code(void)
{
	pthread_t thread;
	void *stale;
	int version;

	code = map_code(NULL);
	if (syscall(SYS_membarrier, MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED_SYNC_CORE, 0, 0) ||
	    pthread_create(&thread, NULL, run_each_version, NULL))
		return WRONG;

	pin_to_cpu(0);
	for (version = 1; version <= VERSIONS; version++) {
		memcpy(code + 1, &version, sizeof(version));
		if (syscall(SYS_membarrier, MEMBARRIER_CMD_PRIVATE_EXPEDITED_SYNC_CORE, 0, 0))
			return WRONG;
		__atomic_store_n(&published, version, __ATOMIC_RELEASE);
		while (__atomic_load_n(&executed, __ATOMIC_ACQUIRE) != version)
			usleep(1);
	}
	return pthread_join(thread, &stale) || stale ? WRONG : state();
}

static int play(const char *role)
{
	if (!strcmp(role, "cr3"))
		return state_by_cr3();
	if (!strcmp(role, "thread"))
		return in_thread(thread_state);
	if (!strcmp(role, "fork"))
		return IN_CHILD(run_new_code());
	if (!strcmp(role, "map"))
		return run_new_code();
	if (!strcmp(role, "setuid"))
		return setuid(NOBODY) ? WRONG : IN_CHILD(state());
	if (!strcmp(role, "exec"))
		return exec_role(SELF, "plain");
	if (!strcmp(role, "failed exec"))
		return exec_role("/", "plain") == EACCES ? state() : WRONG;
	if (!strcmp(role, "rewrite"))
		return rewrite_code();
	return state();
}

TEST(applies_to_the_next_exec)
{
	EXPECT_EQ(ISOLATED, IN_CHILD(exec_role(SELF, "plain")));
	EXPECT_EQ(ISOLATED, IN_CHILD(request_exemption(1) ?: state()));
	EXPECT_EQ(EXEMPT, IN_ROLE("plain"));
}

TEST(exits_follow_it)
{
	SKIP_IF(return, why_no_own_tables());
	EXPECT_EQ(ISOLATED, IN_CHILD(exec_role(SELF, "cr3")));
	EXPECT_EQ(EXEMPT, IN_ROLE("cr3"));
}

TEST(request_can_be_taken_back)
{
	EXPECT_EQ(ISOLATED, IN_CHILD(request_exemption(1) ?:
				     (set_rawio(false), request_exemption(0)) ?:
				     exec_role(SELF, "plain")));
}

TEST(request_is_not_inherited)
{
	EXPECT_EQ(ISOLATED, IN_CHILD(request_exemption(1) ?: in_thread(thread_execs)));
	ASSERT_EQ(0, request_exemption(1));
	EXPECT_EQ(ISOLATED, IN_CHILD(exec_role(SELF, "plain")));
}

/* As in a search of PATH. The second fails only after its new mm has been made. */
TEST(failed_exec_keeps_only_the_request)
{
	const char *no_program = make_file(0755, false);

	EXPECT_EQ(EXEMPT, IN_CHILD(request_exemption(1) ?:
				   exec_role("/no such file", "") != ENOENT ||
				   exec_role(no_program, "") != ENOEXEC || is_exempt() ?
				   WRONG : exec_role(SELF, "plain")));
}

TEST(threads_share_it)			{ EXPECT_EQ(EXEMPT, IN_ROLE("thread")); }
TEST(forks_share_it)			{ EXPECT_EQ(EXEMPT, IN_ROLE("fork")); }
TEST(new_page_tables_are_executable)	{ EXPECT_EQ(EXEMPT, IN_ROLE("map")); }
TEST(survives_setuid)			{ EXPECT_EQ(EXEMPT, IN_ROLE("setuid")); }
TEST(survives_a_failed_exec)		{ EXPECT_EQ(EXEMPT, IN_ROLE("failed exec")); }
TEST(further_exec_ends_it)		{ EXPECT_EQ(ISOLATED, IN_ROLE("exec")); }
TEST(sync_core_shows_new_code)		{ EXPECT_EQ(EXEMPT, IN_ROLE("rewrite")); }

TEST(request_needs_the_capability)
{
	set_rawio(false);
	EXPECT_EQ(EPERM, request_exemption(1));
	set_rawio(true);
	EXPECT_EQ(ISOLATED, IN_CHILD(exec_role(SELF, "plain")));
}

TEST(exec_needs_the_capability)
{
	EXPECT_EQ(EPERM, IN_CHILD(request_exemption(1) ? WRONG :
				  (set_rawio(false), exec_role(SELF, "plain"))));
}

/* A new user namespace comes with every capability. */
TEST(user_namespace_does_not_count)
{
	if (IN_CHILD(!!unshare(CLONE_NEWUSER)))
		SKIP(return, "needs CONFIG_USER_NS");

	EXPECT_EQ(EPERM, IN_CHILD(unshare(CLONE_NEWUSER) ? WRONG : request_exemption(1)));
	EXPECT_EQ(EPERM, IN_CHILD(request_exemption(1) || unshare(CLONE_NEWUSER) ? WRONG :
				  exec_role(SELF, "plain")));
}

TEST(set_id_program_is_refused)
{
	const char *plain = make_file(0755, true), *user = make_file(04755, true),
		   *group = make_file(02755, true);

	EXPECT_EQ(EXEMPT, IN_CHILD(request_exemption(1) ?: exec_role(plain, "plain")));
	EXPECT_EQ(ISOLATED, IN_CHILD(exec_role(user, "plain")));
	EXPECT_EQ(EXDEV, IN_CHILD(request_exemption(1) ?: exec_role(user, "plain")));
	EXPECT_EQ(EXDEV, IN_CHILD(request_exemption(1) ?: exec_role(group, "plain")));
}

TEST(set_id_caller_is_refused)
{
	EXPECT_EQ(EXDEV, IN_CHILD(setresuid(NOBODY, 0, 0) ?: request_exemption(1) ?:
				  exec_role(SELF, "plain")));
	EXPECT_EQ(EXDEV, IN_CHILD(setresgid(NOBODY, 0, 0) ?: request_exemption(1) ?:
				  exec_role(SELF, "plain")));
}

static int exec_traced(bool capable_at_attach, bool capable_at_exec)
{
	int gate[2];
	char byte;
	pid_t pid;

	if (pipe(gate))
		return WRONG;
	pid = fork();
	if (!pid) {
		close(gate[1]);
		_exit(read(gate[0], &byte, 1) ?: request_exemption(1) ?: exec_role(SELF, "plain"));
	}

	set_rawio(capable_at_attach);
	if (ptrace(PTRACE_SEIZE, pid, 0, 0))
		kill(pid, SIGKILL);
	set_rawio(capable_at_exec);
	close(gate[1]);
	return status_of(pid);
}

TEST(tracer_needs_the_capability)
{
	EXPECT_EQ(EXEMPT, exec_traced(true, true));
	EXPECT_EQ(EBUSY, exec_traced(false, true));
	EXPECT_EQ(EBUSY, exec_traced(true, false));
}

TEST(grant_is_logged)
{
	int log = open_log();
	char line[512];
	pid_t pid;

	pid = fork();
	if (!pid)
		_exit(request_exemption(1) ?: exec_role(SELF, "plain"));
	ASSERT_EQ(EXEMPT, status_of(pid));

	snprintf(line, sizeof(line),
		 ";x86/pti: process %d of user 0 is exempt from isolation: \"%s\"\n", pid,
		 realpath(SELF, NULL));
	EXPECT_EQ(1, count_logged(log, line));
}

/* Only a reboot undoes this, so it is the last, and has to be asked for. */
TEST(lockdown_refuses)
{
	if (!getenv("PTI_LOCK_DOWN"))
		SKIP(return, "needs PTI_LOCK_DOWN=1, and leaves the kernel locked down");

	EXPECT_EQ(EACCES, IN_CHILD(request_exemption(1) || write_text(LOCKDOWN, "integrity") ?
				   WRONG : exec_role(SELF, "plain")));
	EXPECT_EQ(EACCES, request_exemption(1));
}

int main(int argc, char **argv)
{
	if (argc == 2 && !strcmp(argv[0], "role"))
		return play(argv[1]);
	if (why_no_exemptions())
		ksft_exit_skip("%s\n", why_no_exemptions());
	return test_harness_run(argc, argv);
}
