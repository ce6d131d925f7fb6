// SPDX-License-Identifier: GPL-2.0
/*
 * User mode has whole pages mapped, so the objects in them must have no
 * neighbours, and what they leave of their pages must be zero.
 */
#include <sched.h>

#include "../../kselftest_harness.h"
#include "lib/kcore.h"
#include "lib/system.h"
#include "lib/tables.h"

#define GDT_SIZE	128
/* The first CPU's GDT, TSS and entry stack, and unless it is hidden the IDT and IST stacks */
#define KNOWN_OBJECTS	(entry_is("hidden") ? 3 : 5)

static uint64_t *frames, text, text_phys, per_cpu_start, per_cpu_end;
static int nr_frames, objects, neighbours;

/* The rodata of pti_global=text is there to be seen. */
static void note_frame(uint64_t addr, uint64_t size, uint64_t entry)
{
	if (is_code(addr, entry) || (addr >= KERNEL_IMAGE && addr < MODULES))
		return;
	frames = reallocarray(frames, nr_frames + 1, sizeof(*frames));
	frames[nr_frames++] = physical_address(USER_TABLES, addr);
}

/* Symbols come in order, and a walk is slow, so one serves all of a page. */
static uint64_t per_cpu_frame(uint64_t offset)
{
	static uint64_t page = -1, frame;

	if (page != offset / PAGE_SIZE) {
		page = offset / PAGE_SIZE;
		frame = physical_address(KERNEL_TABLES, per_cpu_address(offset, 0)) & -PAGE_SIZE;
	}
	return frame;
}

static void check_symbol(uint64_t addr, const char *name)
{
	uint64_t frame;
	int i;

	if (addr && addr >= per_cpu_start && addr < per_cpu_end)
		frame = per_cpu_frame(addr);
	else if (addr >= text && addr < MODULES)
		frame = (addr - text + text_phys) & -PAGE_SIZE;
	else
		return;

	for (i = 0; i < nr_frames && frames[i] != frame; i++)
		;
	if (i == nr_frames)
		return;
	if (addr % PAGE_SIZE == 0)
		objects++;
	else if (!neighbours++)
		ksft_print_msg("%s shares a page that user mode has mapped\n", name);
}

FIXTURE(mapped) {};

FIXTURE_SETUP(mapped)
{
	SKIP_IF(return, why_no_tables());
}

FIXTURE_TEARDOWN(mapped) {}

TEST_F(mapped, objects_have_no_neighbours)
{
	text = kernel_symbol("_stext");
	per_cpu_start = kernel_symbol("__per_cpu_start");
	text_phys = physical_address(KERNEL_TABLES, text);
	/* Without CONFIG_SMP per-CPU variables are in the image, like any other. */
	if (kernel_symbol("__per_cpu_offset"))
		per_cpu_end = kernel_symbol("__per_cpu_end");

	walk_user_tables(note_frame);
	walk_symbols(check_symbol);
	EXPECT_GE(objects, KNOWN_OBJECTS);
	EXPECT_EQ(0, neighbours);
}

/* How many words from @addr to the end of its page are not zero */
static int words_in_use(uint64_t addr)
{
	uint64_t words[PAGE_SIZE / sizeof(uint64_t)];
	size_t size = PAGE_SIZE - addr % PAGE_SIZE, i;
	int used = 0;

	read_mapped(KERNEL_TABLES, addr, words, size);
	for (i = 0; i < size / sizeof(*words); i++)
		used += !!words[i];
	return used;
}

TEST_F(mapped, rest_is_zero)
{
	uint64_t gdts = kernel_symbol("gdt_page"), tsss = kernel_symbol("cpu_tss_rw"), gdt;
	uint16_t tss_limit;
	int nth;

	for (nth = 0; nth < nr_cpus(); nth++) {
		pin_to_cpu(nth);
		gdt = per_cpu_address(gdts, sched_getcpu());
		ASSERT_TRUE(kernel_read(gdt + GDT_ENTRY_TSS * 8, &tss_limit, sizeof(tss_limit)));
		EXPECT_NE(0, words_in_use(gdt));
		EXPECT_EQ(0, words_in_use(gdt + GDT_SIZE));
		EXPECT_EQ(0, words_in_use(per_cpu_address(tsss, sched_getcpu()) + tss_limit + 1));
	}
	if (!entry_is("direct"))
		EXPECT_LE(words_in_use(SYSCALL_SLOTS), nr_possible_cpus());
}

TEST_HARNESS_MAIN
