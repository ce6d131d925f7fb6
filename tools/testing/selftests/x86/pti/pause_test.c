// SPDX-License-Identifier: GPL-2.0
/* x86/pti/pause in debugfs. These tests turn PTI off for the whole machine, for a moment. */
#include <fcntl.h>

#include "../../kselftest_harness.h"
#include "lib/exempt.h"
#include "lib/system.h"
#include "lib/tables.h"
#include "lib/target.h"

#define MELTDOWN	"/sys/devices/system/cpu/vulnerabilities/meltdown"
/* Each under a PGD entry of its own, with four levels */
#define FAR_AWAY	((void *)0x300000000000)
#define FURTHER		((void *)0x310000000000)

static int open_pause(void)
{
	return open(PTI_PAUSE, O_WRONLY | O_CLOEXEC);
}

static int hold(void)
{
	int fd = open_pause();

	must(fd >= 0, PTI_PAUSE);
	return fd;
}

static bool paused(void)
{
	return !strcmp(pti_setting("paused"), "yes");
}

static bool audit_passes(void)
{
	return strstr(read_text(X86_DEBUGFS "pti/audit") ?: "", "\nok: ");
}

TEST(needs_the_capability)
{
	int reader = open(PTI_PAUSE, O_RDONLY);

	EXPECT_FALSE(paused()) TH_LOG("a reader has paused it");
	close(reader);
	set_rawio(false);
	EXPECT_EQ(EPERM, error_of(open_pause()));
	EXPECT_FALSE(paused());

	set_rawio(true);
	hold();
	EXPECT_TRUE(paused()) TH_LOG("a reader's close has counted");
}

TEST(shows_while_it_lasts)
{
	char *before = strdup(read_text(MELTDOWN));
	bool passed = audit_passes();
	int log = open_log(), fd = hold();

	EXPECT_TRUE(paused());
	EXPECT_STREQ(strcmp(before, "Not affected") ? "Vulnerable" : before, read_text(MELTDOWN));
	EXPECT_EQ(0, strncmp(read_text(X86_DEBUGFS "pti/audit"), "FAIL: PTI is paused", 19));
	EXPECT_EQ(1, count_logged(log, ";x86/pti: isolation is paused"));

	close(fd);
	EXPECT_FALSE(paused());
	EXPECT_STREQ(before, read_text(MELTDOWN));
	EXPECT_EQ(passed, audit_passes());
	EXPECT_EQ(1, count_logged(log, ";x86/pti: isolation is in force again"));
}

TEST(lasts_until_the_last_close)
{
	int first = hold(), second = hold();

	close(first);
	EXPECT_TRUE(paused());
	close(second);
	EXPECT_FALSE(paused());
}

TEST(ends_with_its_holder)
{
	EXPECT_EQ(-SIGKILL, IN_CHILD((hold(), paused()) && raise(SIGKILL)));
	EXPECT_FALSE(paused());
}

/* Each move to a CPU is an mm switch there. */
TEST(exits_follow_it)
{
	int fd, cpu;

	SKIP_IF(return, why_no_own_tables());
	pin_to_cpu(0);
	fd = hold();
	EXPECT_FALSE(exits_write_cr3());
	for (cpu = 0; cpu < nr_cpus(); cpu++)
		EXPECT_EQ(0, IN_CHILD((pin_to_cpu(cpu), exits_write_cr3())));
	close(fd);
	EXPECT_TRUE(exits_write_cr3());
}

/* "ret" */
static void *map_code(void *where)
{
	char *code = mmap(where, PAGE_SIZE, PROT_RW | PROT_EXEC,
			  MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0);

	must(code != MAP_FAILED, "mmap");
	*code = 0xc3;
	return code;
}

static void run(void *code)
{
	((void (*)(void))code)();
}

/* The kernel's read leaves an entry with NX in the kPCID. */
TEST(code_runs_after_the_kernel_has_read_it)
{
	void *code = map_code(FAR_AWAY);
	int ends[2], i, fd;

	pin_to_cpu(0);
	ASSERT_EQ(0, pipe(ends));
	for (i = 0; i < 5; i++) {
		ASSERT_EQ(1, write(ends[1], code, 1));
		fd = hold();
		run(code);
		close(fd);
	}
}

static bool kernel_has_nx(void *code)
{
	return last_entry(KERNEL_TABLES, (uintptr_t)code) & PTE_NX;
}

TEST(nx_comes_back)
{
	void *old = map_code(FAR_AWAY), *new;
	bool before;
	int fd;

	SKIP_IF(return, why_no_own_tables());
	pin_to_cpu(0);
	before = kernel_has_nx(old);

	fd = hold();
	new = map_code(FURTHER);
	run(new);
	close(fd);
	EXPECT_EQ(before, kernel_has_nx(old));
	EXPECT_EQ(before, kernel_has_nx(new));
}

static int isolated_after_a_pause(void)
{
	pin_to_cpu(0);
	close(hold());
	return exits_write_cr3();
}

TEST(exemption_outlasts_it)
{
	SKIP_IF(return, why_no_own_tables());
	EXPECT_EQ(0, IN_CHILD(request_exemption(ARCH_PTI_EXEMPT) ?:
			      execl("/proc/self/exe", "exempt", NULL)));
}

int main(int argc, char **argv)
{
	if (argc && !strcmp(argv[0], "exempt"))
		return isolated_after_a_pause();
	if (why_no_exemptions() ?: why_no_debugfs())
		ksft_exit_skip("%s\n", why_no_exemptions() ?: why_no_debugfs());
	return test_harness_run(argc, argv);
}
