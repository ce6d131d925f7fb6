// SPDX-License-Identifier: GPL-2.0
/*
 * Work out from the command line and the CPU which kernel pages should be
 * Global, and look at the real page tables.
 *
 * A stock kernel ignores pti_global=, so passing there shows that "auto" is
 * stock's choice.
 */
#include "../../kselftest_harness.h"
#include "lib/cmdline.h"
#include "lib/kcore.h"
#include "lib/system.h"
#include "lib/tables.h"

#define IDT_ALIAS		0xfffffe0000000000ULL
#define TAINT_RANDSTRUCT	17

enum level { NONE, ENTRY, TEXT, ALL };

static const char * const names[] = { "none", "entry", "text", "all" };

static enum level expected_level(void)
{
	struct cmdline asks = parse_cmdline(early_cmdline(), !why_not_lean());
	bool no_text = strstr(read_text("/proc/cpuinfo"), "AuthenticAMD") ||
		       strstr(read_text("/proc/cpuinfo"), "HygonGenuine") || entry_is("hidden");
	bool randstruct = atol(read_text("/proc/sys/kernel/tainted")) >> TAINT_RANDSTRUCT & 1;

	if (!cpuinfo_has("pti"))
		return ALL;
	if (!strcmp(asks.global, "auto"))
		return cpuinfo_has("pcid") || strcmp(asks.pti, "auto") || no_text ||
		       randstruct ? ENTRY : TEXT;
	if (!strcmp(asks.global, "text"))
		return no_text ? ENTRY : TEXT;
	return strcmp(asks.global, "none") ? ENTRY : NONE;
}

TEST(sysfs_names_the_level)
{
	const char *name = names[expected_level()];

	SKIP_IF(return, why_not_lean());
	EXPECT_STREQ(name, pti_setting("global"));
}

static void expect_page(struct __test_metadata *_metadata, uint64_t addr, bool mapped, bool global)
{
	uint64_t kernel, user;

	ASSERT_NE(0, addr);
	kernel = last_entry(KERNEL_TABLES, addr);
	user = last_entry(USER_TABLES, addr);

	EXPECT_TRUE(kernel & PTE_PRESENT);
	EXPECT_EQ(mapped, !!(user & PTE_PRESENT));
	EXPECT_EQ(global, is_global(kernel));
	EXPECT_EQ(global, is_global(user));
}

/* The address of CPU 0's copy of a per-CPU variable, or 0 */
static uint64_t on_cpu_0(const char *name)
{
	return per_cpu_address(kernel_symbol(name), 0);
}

FIXTURE(level) { enum level is; };

FIXTURE_SETUP(level)
{
	SKIP_IF(return, why_no_tables());
	self->is = expected_level();
	TH_LOG("the level is %s", names[self->is]);
}

FIXTURE_TEARDOWN(level) {}

TEST_F(level, entry_pages)
{
	bool mapped = !entry_is("hidden");
	uint64_t stacks = 0, espfix = 0;

	expect_page(_metadata, kernel_symbol("entry_SYSCALL_64"), mapped,
		    mapped && self->is >= ENTRY);
	if (!entry_is("direct")) {
		expect_page(_metadata, alias_symbol("pti_syscall_stub"), true, self->is >= ENTRY);
		expect_page(_metadata, alias_symbol("pti_hops"), false, false);
	}
	expect_page(_metadata, IDT_ALIAS, true, self->is >= ENTRY);

	/* The first stack follows a guard page. */
	ASSERT_TRUE(kernel_read(on_cpu_0("cea_exception_stacks"), &stacks, sizeof(stacks)));
	expect_page(_metadata, stacks + PAGE_SIZE, mapped, mapped && self->is >= ENTRY);

	if (kernel_symbol("espfix_pages")) {
		ASSERT_TRUE(kernel_read(on_cpu_0("espfix_stack"), &espfix, sizeof(espfix)));
		expect_page(_metadata, espfix, true, self->is >= ENTRY);
	}
}

TEST_F(level, text_and_rodata)
{
	uint64_t rodata = kernel_symbol("linux_banner");

	expect_page(_metadata, kernel_symbol("do_syscall_64"), self->is == TEXT, self->is == TEXT);

	/* Only whole large pages of it become Global. */
	expect_page(_metadata, rodata, self->is == TEXT,
		    self->is == TEXT && (last_entry(KERNEL_TABLES, rodata) & PTE_HUGE));
}

TEST_F(level, data_is_never_global)
{
	expect_page(_metadata, kernel_symbol("jiffies_64"), false, false);
	expect_page(_metadata, on_cpu_0("cpu_tlbstate"), false, false);
	expect_page(_metadata, on_cpu_0("cpu_tss_rw"), entry_is("direct"), false);
}

TEST_HARNESS_MAIN
