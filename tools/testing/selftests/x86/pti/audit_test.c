// SPDX-License-Identifier: GPL-2.0
/* The kernel's audit passes, says what is there, and notices a page too many. */
#include <asm/ldt.h>
#include <err.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/syscall.h>

#include "../../kselftest_harness.h"
#include "lib/exempt.h"
#include "lib/module.h"
#include "lib/system.h"

#define AUDIT		X86_DEBUGFS "pti/audit"
#define PAGE_KIB	(PAGE_SIZE / 1024)

static char report[4096];

struct row {
	long kib;
	char rights[8], global[8], verdict[64];
};

/* Returns whether it passed. */
static bool run_audit(void)
{
	const char *last_line;

	snprintf(report, sizeof(report), "\n%s", read_text(AUDIT) ?: "it cannot be read");
	last_line = strrchr(report, '\n') + 1;
	return !strncmp(last_line, "ok", 2) && !strstr(report, "FAIL");
}

/* A region that the last report does not have is empty. */
static struct row row(const char *name)
{
	struct row found = { };
	char start[32], *line;

	snprintf(start, sizeof(start), "\n%s ", name);
	line = strstr(report, start);
	if (line && sscanf(line, "%*s %ld KiB %7s %7s %63[^\n]", &found.kib, found.rights,
			   found.global, found.verdict) != 4)
		found.kib = -1;
	return found;
}

static bool passes(void)
{
	if (run_audit())
		return true;
	ksft_print_msg("%s\n", report);
	return false;
}

static const char *verdict_without_pti(void)
{
	if (!has_word(read_text("/proc/cpuinfo"), "cpu_meltdown"))
		return "ok: PTI is off, and this CPU does not have Meltdown";
	return "FAIL: PTI is off and this CPU has Meltdown, so the kernel can be read";
}

TEST(verdict)
{
	SKIP_IF(return, why_no_debugfs());
	if (!cpuinfo_has("pti")) {
		run_audit();
		EXPECT_STREQ(verdict_without_pti(), report + 1);
		return;
	}

	EXPECT_TRUE(passes());
	EXPECT_NE(NULL, strstr(report, "\nok: user mode has "));
	/* Only with pti_exempt=on does a process have an answer in its arch_status. */
	EXPECT_EQ(!*exemption_of(getpid()), !strstr(report, " exempt "));
	EXPECT_EQ(NULL, strcasestr(report, "ffff"));
}

/* The count that ends the audit's last line, or -1 */
static int count_exempt(void)
{
	const char *ending = passes() ? strrchr(report, ';') : NULL;
	int count = ending ? atoi(ending + 1) : -1;
	char expected[64];

	snprintf(expected, sizeof(expected), "; %d exempt %s all of the kernel", count,
		 count == 1 ? "process has" : "processes have");
	return ending && !strcmp(ending, expected) ? count : -1;
}

/* Start an exempt process, which ends when *@input is closed. */
static pid_t start_exempt(int *input)
{
	int in[2], out[2];
	char byte = 0;
	pid_t pid;

	if (pipe2(in, O_CLOEXEC) || pipe2(out, O_CLOEXEC))
		err(1, "pipe");
	pid = fork();
	if (!pid) {
		dup2(in[0], STDIN_FILENO);
		dup2(out[1], STDOUT_FILENO);
		if (!request_exemption(1))
			execlp("cat", "cat", NULL);
		_exit(1);
	}
	close(out[1]);
	if (pid < 0 || write(in[1], &byte, 1) != 1 || read(out[0], &byte, 1) != 1)
		errx(1, "cannot start an exempt process");
	close(in[0]);
	close(out[0]);
	*input = in[1];
	return pid;
}

TEST(counts_exempt_processes)
{
	int inputs[2], before, i;
	pid_t pids[2];

	SKIP_IF(return, why_no_debugfs());
	SKIP_IF(return, why_no_exemptions());
	before = count_exempt();
	ASSERT_GE(before, 0)
		TH_LOG("%s", report);

	for (i = 0; i < ARRAY_SIZE(pids); i++) {
		pids[i] = start_exempt(&inputs[i]);
		EXPECT_EQ(before + i + 1, count_exempt());
		EXPECT_EQ(before + i + 1, atoi(pti_setting("exempt_processes")));
	}
	while (i--) {
		close(inputs[i]);
		EXPECT_EQ(0, status_of(pids[i]));
		EXPECT_EQ(before + i, count_exempt());
		EXPECT_EQ(before + i, atoi(pti_setting("exempt_processes")));
	}
}

FIXTURE(audit) {};

FIXTURE_SETUP(audit)
{
	SKIP_IF(return, why_no_debugfs());
	if (!cpuinfo_has("pti"))
		SKIP(return, "PTI is off");
}

FIXTURE_TEARDOWN(audit)
{
	unload_test_module();
}

TEST_F(audit, lists_the_regions)
{
	long cpus = nr_possible_cpus(), for_cpus = PAGE_KIB * ((cpus + 63) / 64);
	bool direct = entry_is("direct"), hidden = entry_is("hidden");
	const char *code = hidden ? "alias_text" : "entry_text";
	const char *ist = hidden ? "ist_landings" : "ist_stacks";
	const char *level = strdup(pti_setting("global"));
	const char *entry = strcmp(level, "none") ? "global" : "local";
	/* Without NX every page is executable, and the audit says so. */
	bool nx = cpuinfo_has("nx");

	EXPECT_TRUE(passes());
	EXPECT_EQ(PAGE_KIB, row("idt").kib);
	EXPECT_EQ(PAGE_KIB * cpus, row("gdt").kib);
	EXPECT_EQ(PAGE_KIB * cpus, row("entry_stack").kib);
	EXPECT_EQ(hidden ? 0 : HUGE_SIZE / 1024, row("entry_text").kib);
	EXPECT_EQ(direct ? 0 : for_cpus + hidden * 5 * PAGE_KIB, row("alias_text").kib);
	EXPECT_EQ(direct ? 0 : for_cpus, row("syscall_slots").kib);
	EXPECT_LE(row("espfix").kib, PAGE_KIB * (cpus / 64 + 1));
	EXPECT_EQ(!strcmp(level, "text"), row("text").kib && row("rodata").kib);

	EXPECT_STREQ("r-x-", row(code).rights);
	EXPECT_STREQ(nx ? "r---" : "r-x-", row("tss").rights);
	EXPECT_STREQ(nx ? "rw--" : "rwx-", row(ist).rights);
	EXPECT_STREQ("rwxu", row("process").rights);

	EXPECT_STREQ(entry, row(code).global);
	EXPECT_STREQ(hidden ? "local" : entry, row(ist).global);
	EXPECT_STREQ(direct ? "local" : "", row("tss_scratch").global);
}

/* Each change moves the LDT to the other of its two slots. The old one must go. */
TEST_F(audit, follows_the_ldt)
{
	struct user_desc desc = { .limit = 0xfffff, .seg_32bit = 1 };
	int pages;

	EXPECT_TRUE(passes());
	EXPECT_EQ(0, row("ldt").kib);

	for (pages = 1; pages <= 3; pages++) {
		desc.entry_number = pages * PAGE_SIZE / LDT_ENTRY_SIZE - 1;
		if (syscall(SYS_modify_ldt, 1, &desc, sizeof(desc)))
			SKIP(return, "needs CONFIG_MODIFY_LDT_SYSCALL");
		EXPECT_TRUE(passes());
		EXPECT_EQ(pages * PAGE_KIB, row("ldt").kib);
	}
}

/* Their entries have bit 8, and are not Global. */
TEST_F(audit, leaves_out_prot_none)
{
	char *area = mmap(NULL, 4 * HUGE_SIZE, PROT_READ | PROT_WRITE,
			  MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
	long before;

	ASSERT_NE(MAP_FAILED, area);
	EXPECT_TRUE(passes());
	before = row("process").kib;
	ASSERT_EQ(0, mprotect(area, 4 * HUGE_SIZE, PROT_NONE));
	EXPECT_TRUE(passes());
	EXPECT_LT(row("process").kib, before - 3 * HUGE_SIZE / 1024);
}

static atomic_bool stop;

static void *churn(void *unused)
{
	const size_t size = HUGE_SIZE - PAGE_SIZE;
	void *area;
	int i;

	pin_to_cpu(1);
	while (!stop) {
		area = mmap((void *)(1UL << 44), size, PROT_READ,
			    MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
		if (area == MAP_FAILED)
			err(1, "mmap");
		/* The zero page stays read-only: each entry is cleared and put back as it was. */
		for (i = 0; i < 20; i++)
			mprotect(area, size, i % 2 ? PROT_READ : PROT_READ | PROT_WRITE);
		munmap(area, size);
	}
	return NULL;
}

TEST_F(audit, passes_while_page_tables_come_and_go)
{
	pthread_t thread;
	int i;

	if (nr_cpus() < 2)
		SKIP(return, "needs two CPUs");
	pin_to_cpu(0);
	ASSERT_EQ(0, pthread_create(&thread, NULL, churn, NULL));
	for (i = 0; i < 5; i++)
		EXPECT_TRUE(passes());
	stop = true;
	pthread_join(thread, NULL);
}

TEST_F(audit, fails_on_an_extra_page)
{
	/* A hidden entry shares no page table there, so only a Global page is in reach. */
	bool shared = !entry_is("hidden");

	SKIP_IF(return, load_test_module());
	ASSERT_EQ(0, write_text(MODULE_DEBUGFS "entry_area", "1"));
	if (!shared && !strcmp(pti_setting("global"), "none")) {
		EXPECT_TRUE(passes());
		return;
	}

	EXPECT_FALSE(run_audit());
	EXPECT_EQ(PAGE_KIB, row("entry_area").kib);
	EXPECT_STREQ(shared ? "FAIL: unexpected" : "FAIL: Global only in the kernel's page tables",
		     row("entry_area").verdict);
	EXPECT_EQ(0, strncmp(strrchr(report, '\n'), "\nFAIL", 5));

	ASSERT_EQ(0, write_text(MODULE_DEBUGFS "entry_area_unmap", "1"));
	EXPECT_TRUE(passes());
}

TEST_HARNESS_MAIN
