// SPDX-License-Identifier: GPL-2.0
/*
 * Read the user page tables and what they map, and look for the kernel's address.
 * A hidden entry must pass each check. The others must fail those that they are
 * known to, which shows that the checks can fail.
 */
#include <sched.h>

#include "../../kselftest_harness.h"
#include "lib/kcore.h"
#include "lib/system.h"
#include "lib/tables.h"

#define IDT_ALIAS	0xfffffe0000000000ULL
#define NR_VECTORS	256
#define JMP32		0xe9

#define MAX_TEXT_KIB	32
#define CPUS_PER_PAGE	64
#define MAX_SCAN	(4 * PAGE_SIZE)

/* The image, the direct map, and the vmalloc area, which per-CPU data can be in */
static bool in_kernel(uint64_t addr)
{
	return (addr >= KERNEL_IMAGE && addr < MODULES) ||
	       (addr >= direct_map_base() && addr < IDT_ALIAS);
}

static struct {
	uint64_t in_kernel, text_bytes, text_pointers;
	/* FNV-1a of the text, its addresses, and the IDT */
	uint64_t digest;
} found;

static void digest(const void *data, size_t size)
{
	const unsigned char *byte = data;

	while (size--)
		found.digest = (found.digest ^ *byte++) * 0x100000001b3;
}

static void scan_text(uint64_t addr, const unsigned char *page)
{
	int32_t distance;
	uint64_t word;
	size_t i;

	for (i = 0; i + sizeof(word) <= PAGE_SIZE; i++) {
		memcpy(&word, page + i, sizeof(word));
		memcpy(&distance, page + i + 1, sizeof(distance));
		/* Any other four bytes could look like a part of an address by chance. */
		found.text_pointers += word - direct_map_base() < 1ULL << 40;
		found.text_pointers += page[i] == JMP32 && in_kernel(addr + i + 5 + distance);
	}
	digest(&addr, sizeof(addr));
	digest(page, PAGE_SIZE);
}

static void visit(uint64_t addr, uint64_t size, uint64_t entry)
{
	unsigned char page[PAGE_SIZE];

	found.in_kernel += in_kernel(addr);
	if (entry & PTE_NX)
		return;

	found.text_bytes += size;
	for (; size; addr += PAGE_SIZE, size -= PAGE_SIZE) {
		/* Text in the image fails anyway, and is slow to read. */
		if (addr % HUGE_SIZE >= MAX_SCAN && in_kernel(addr))
			break;
		read_mapped(USER_TABLES, addr, page, PAGE_SIZE);
		scan_text(addr, page);
	}
}

FIXTURE(user_tables) { bool hidden; };

FIXTURE_SETUP(user_tables)
{
	SKIP_IF(return, why_no_tables());
	self->hidden = entry_is("hidden");
}

FIXTURE_TEARDOWN(user_tables) {}

TEST_F(user_tables, pages)
{
	uint64_t cpus = nr_possible_cpus(), idt[PAGE_SIZE / sizeof(uint64_t)];
	uint64_t most = MAX_TEXT_KIB * 1024 + (cpus - 1) / CPUS_PER_PAGE * PAGE_SIZE;

	walk_user_tables(visit);
	EXPECT_EQ(self->hidden, !found.in_kernel);
	EXPECT_EQ(self->hidden, found.text_bytes <= most);
	EXPECT_EQ(self->hidden, !found.text_pointers);
	EXPECT_GT(found.text_bytes, 0);

	/* With a hidden entry, this is the same after each boot of one kernel on one machine. */
	read_mapped(USER_TABLES, IDT_ALIAS, idt, sizeof(idt));
	digest(idt, sizeof(idt));
	ksft_print_msg("%lu KiB of text, digest %016lx\n", found.text_bytes / 1024, found.digest);
}

/* A gate and a TSS descriptor each have their address in pieces. */
static uint64_t gate_target(const uint64_t *gate)
{
	return (gate[0] & 0xffff) | gate[0] >> 48 << 16 | gate[1] << 32;
}

static uint64_t system_base(const uint64_t *desc)
{
	return (desc[0] >> 16 & 0xffffff) | desc[0] >> 56 << 24 | desc[1] << 32;
}

TEST_F(user_tables, idt)
{
	uint64_t idt[NR_VECTORS][2];
	int vector, direct = 0;

	read_mapped(USER_TABLES, IDT_ALIAS, idt, sizeof(idt));
	for (vector = 0; vector < NR_VECTORS; vector++)
		direct += in_kernel(gate_target(idt[vector]));
	EXPECT_EQ(self->hidden ? 0 : NR_VECTORS, direct);
}

/* crash reads this table in a dump, to tell the IST stacks by their handlers. */
TEST(idt_table_is_stocks)
{
	uint64_t nmi[2];

	SKIP_IF(return, why_no_kcore());
	ASSERT_TRUE(kernel_read(kernel_symbol("idt_table") + 2 * sizeof(nmi), nmi, sizeof(nmi)));
	EXPECT_EQ(kernel_symbol("asm_exc_nmi"), gate_target(nmi));
}

/* These pass with any entry. The hidden one must not undo that. */
TEST_F(user_tables, gdt_and_tss)
{
	uint64_t gdts = kernel_symbol("gdt_page"), desc[2] = { };
	/* The TSS from its fifth byte on */
	struct {
		uint64_t sp0, sp1, user_rsp, reserved2, ist[7];
	} tss;
	int nth, i;

	for (nth = 0; nth < nr_cpus(); nth++) {
		pin_to_cpu(nth);
		ASSERT_TRUE(kernel_read(per_cpu_address(gdts, sched_getcpu()) + GDT_ENTRY_TSS * 8,
					desc, sizeof(desc)));
		EXPECT_FALSE(in_kernel(system_base(desc)));

		read_mapped(USER_TABLES, system_base(desc) + 4, &tss, sizeof(tss));
		EXPECT_NE(0, tss.sp0);
		EXPECT_FALSE(in_kernel(tss.sp0) || in_kernel(tss.sp1));
		for (i = 0; i < ARRAY_SIZE(tss.ist); i++)
			EXPECT_FALSE(in_kernel(tss.ist[i]));
	}
}

TEST(audit_agrees)
{
	const char *report;

	SKIP_IF(return, why_no_debugfs());
	report = read_text(X86_DEBUGFS "pti/audit_hidden");
	ASSERT_NE(NULL, report);
	report = strdup(report);

	EXPECT_EQ(entry_is("hidden"), !strstr(report, "FAIL"))
		TH_LOG("%s", report);
	if (cpuinfo_has("pti") && !entry_is("hidden")) {
		EXPECT_NE(NULL, strstr(report, "FAIL: its address tells where the kernel is\n"));
		EXPECT_NE(NULL, strstr(report, "FAIL: it points into the kernel\ngdt "));
		EXPECT_NE(NULL, strstr(report, "more than user mode's registers\ntss "));
	}
}

TEST_HARNESS_MAIN
