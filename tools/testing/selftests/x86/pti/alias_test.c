// SPDX-License-Identifier: GPL-2.0
/* The CPU enters where pti_entry= says, and the kernel's tools treat that code as they should. */
#include <fcntl.h>
#include <sched.h>
#include <time.h>

#include "../../kselftest_harness.h"
#include "lib/kcore.h"
#include "lib/module.h"
#include "lib/samples.h"
#include "lib/system.h"
#include "lib/tables.h"

#define SYSCALL_STUBS	0xffffffffffa05000ULL
#define STUB_SIZE	64
#define MSR_LSTAR	0xc0000082
#define KPROBE_EVENTS	"/sys/kernel/tracing/kprobe_events"
#define MAX_SYMBOLS	64

/* What /proc/kallsyms lists of the area */
static uint64_t symbols[MAX_SYMBOLS];
static int nr_symbols;

static void note_symbol(uint64_t addr, const char *name)
{
	if (nr_symbols < MAX_SYMBOLS && addr >= ALIAS_AREA)
		symbols[nr_symbols++] = addr;
}

FIXTURE(alias) {};

FIXTURE_SETUP(alias)
{
	SKIP_IF(return, why_not_lean() ?: why_no_kcore());
	walk_symbols(note_symbol);
}

FIXTURE_TEARDOWN(alias)
{
	unload_test_module();
}

TEST_F(alias, has_symbols)
{
	EXPECT_EQ(entry_is("direct"), !nr_symbols);
	EXPECT_EQ(entry_is("direct") ? 0 : SYSCALL_STUBS, alias_symbol("pti_syscall_stub"));
	EXPECT_EQ(entry_is("direct"), !alias_symbol("pti_hops"));
	EXPECT_EQ(entry_is("hidden"), !!alias_symbol("pti_vector_stub"));
	EXPECT_EQ(entry_is("hidden"), !!alias_symbol("pti_sysret_tail"));
}

/* A decoder of branch traces needs the code as the CPU runs it. */
TEST_F(alias, is_in_kcore)
{
	char listed[8], mapped[8];
	int i;

	SKIP_IF(return, why_no_kernel_tables());
	EXPECT_EQ(!entry_is("direct"), kernel_read(SYSCALL_STUBS, listed, sizeof(listed)));
	for (i = 0; i < nr_symbols; i++) {
		ASSERT_TRUE(kernel_read(symbols[i], listed, sizeof(listed)));
		read_mapped(KERNEL_TABLES, symbols[i], mapped, sizeof(mapped));
		EXPECT_EQ(0, memcmp(listed, mapped, sizeof(listed)));
	}
}

TEST_F(alias, each_cpu_has_its_own_stub)
{
	uint64_t direct = kernel_symbol("entry_SYSCALL_64"), lstar = 0;
	char path[32];
	int nth, cpu, fd;

	for (nth = 0; nth < nr_cpus(); nth++) {
		pin_to_cpu(nth);
		cpu = sched_getcpu();
		snprintf(path, sizeof(path), "/dev/cpu/%d/msr", cpu);
		fd = open(path, O_RDONLY);
		if (fd < 0)
			SKIP(return, "needs CONFIG_X86_MSR");
		EXPECT_EQ(sizeof(lstar), pread(fd, &lstar, sizeof(lstar), MSR_LSTAR));
		EXPECT_EQ(entry_is("direct") ? direct : SYSCALL_STUBS + cpu * STUB_SIZE, lstar);
		close(fd);
	}
}

TEST_F(alias, refuses_breakpoints)
{
	int i;

	if (open_breakpoint(kernel_symbol("jiffies_64"), HW_BREAKPOINT_RW, false) < 0)
		SKIP(return, "no kernel address can be watched");

	EXPECT_EQ(-1, open_breakpoint(SYSCALL_SLOTS, HW_BREAKPOINT_RW, false));
	EXPECT_EQ(EINVAL, errno);
	for (i = 0; i < nr_symbols; i++) {
		EXPECT_EQ(-1, open_breakpoint(symbols[i], HW_BREAKPOINT_X, false));
		EXPECT_EQ(EINVAL, errno);
		EXPECT_EQ(-1, open_breakpoint(symbols[i], HW_BREAKPOINT_RW, false));
		EXPECT_EQ(EINVAL, errno);
	}
}

static int check_as_text(uint64_t addr)
{
	char number[32];

	snprintf(number, sizeof(number), "%#lx", addr);
	return write_text(MODULE_DEBUGFS "readable_text", number);
}

/*
 * perf's branch decoder reads 15 bytes at any address that kernel_text_address()
 * accepts. User mode can choose that address, and unmapped pages follow these.
 */
TEST_F(alias, is_not_text_to_be_read)
{
	int i;

	SKIP_IF(return, load_test_module());
	EXPECT_EQ(0, check_as_text(kernel_symbol("entry_SYSCALL_64")));
	for (i = 0; i < nr_symbols; i++) {
		EXPECT_EQ(EFAULT, check_as_text(symbols[i]));
		EXPECT_EQ(EFAULT, check_as_text(symbols[i] | (PAGE_SIZE - 1)));
	}
}

/* A probe is checked as it is defined. Other people's stay, as the file is not truncated. */
static bool takes_kprobe(uint64_t addr)
{
	char probe[64];

	snprintf(probe, sizeof(probe), "p:lean_pti/probe %#lx", addr);
	if (write_text(KPROBE_EVENTS, probe))
		return false;
	write_text(KPROBE_EVENTS, "-:lean_pti/probe");
	return true;
}

TEST_F(alias, refuses_kprobes)
{
	int i;

	if (!takes_kprobe(kernel_symbol("vfs_read")))
		SKIP(return, "needs CONFIG_KPROBE_EVENTS");

	/* The templates, and the way to the tails */
	EXPECT_FALSE(takes_kprobe(kernel_symbol("pti_syscall_stub")));
	EXPECT_FALSE(takes_kprobe(kernel_symbol("pti_sysret_tail")));
	EXPECT_FALSE(takes_kprobe(kernel_symbol("pti_exit_sysret")));
	for (i = 0; i < nr_symbols; i++)
		EXPECT_FALSE(takes_kprobe(symbols[i]));
}

static uint64_t entry_text, entry_text_end;
static int entry_symbols, open_symbols;

static void try_to_probe(uint64_t addr, const char *name)
{
	if (addr < entry_text || addr >= entry_text_end)
		return;
	entry_symbols++;
	if (takes_kprobe(addr) || open_breakpoint(addr, HW_BREAKPOINT_X, false) >= 0) {
		if (!open_symbols++)
			ksft_print_msg("%s takes a probe or a breakpoint\n", name);
	}
}

TEST(entry_text_refuses_probes)
{
	SKIP_IF(return, why_no_kcore());
	if (!takes_kprobe(kernel_symbol("vfs_read")))
		SKIP(return, "needs CONFIG_KPROBE_EVENTS");
	ASSERT_GE(open_breakpoint(kernel_symbol("vfs_read"), HW_BREAKPOINT_X, false), 0);

	entry_text = kernel_symbol("__entry_text_start");
	entry_text_end = kernel_symbol("__entry_text_end");
	walk_symbols(try_to_probe);
	EXPECT_GT(entry_symbols, 0);
	EXPECT_EQ(0, open_symbols);
}

static bool sampled_at_stub, sampled_elsewhere_in_kernel;
static time_t give_up_at;

/* Go back to the stub, which faults again, until a sample has been taken there. */
static void on_fault(int sig)
{
	const struct sample *sample;

	while ((sample = next_sample())) {
		if (sample->ip == SYSCALL_STUBS)
			sampled_at_stub = true;
		else if ((int64_t)sample->ip < 0)
			sampled_elsewhere_in_kernel = true;
	}
	if (sampled_at_stub || sampled_elsewhere_in_kernel || time(NULL) > give_up_at)
		child_exit(sampled_at_stub && !sampled_elsewhere_in_kernel);
}

/* perf gives the template's address for a stub's, but user mode must not get that answer. */
TEST(user_samples_keep_their_address)
{
	pid_t pid;

	if (!start_sampling(PERF_COUNT_SW_CPU_CLOCK, 1000000000, false))
		SKIP(return, "perf refuses: %s", strerror(errno));

	pid = fork();
	if (!pid) {
		give_up_at = time(NULL) + 20;
		signal(SIGSEGV, on_fault);
		if (start_sampling(PERF_COUNT_SW_CPU_CLOCK, 1000000, false))
			((void (*)(void))SYSCALL_STUBS)();
		child_exit(false);
	}
	EXPECT_TRUE(child_succeeds(pid));
}

TEST_HARNESS_MAIN
