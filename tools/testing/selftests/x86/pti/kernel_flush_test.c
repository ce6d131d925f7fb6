// SPDX-License-Identifier: GPL-2.0
/*
 * A kernel mapping that changes is gone from every ASID, on every CPU.
 *
 * Several processes have the kernel read a page, each on its own kernel PCID.
 * One of them then has the page remapped, and all look again.
 */
#include <err.h>

#include "../../kselftest_harness.h"
#include "lib/module.h"
#include "lib/system.h"

/* With this process, few enough to keep their ASIDs. The last runs on another CPU. */
#define NR_READERS	4
#define ROUNDS		10

static struct { int ask[2], answer[2]; pid_t pid; } readers[NR_READERS];

static bool sees_current_frame(const char *slot)
{
	return !strcmp(read_text(slot) ?: "", "1");
}

static void start_reader(int i, const char *slot)
{
	char byte;

	if (pipe(readers[i].ask) || pipe(readers[i].answer))
		err(1, "pipe");
	readers[i].pid = fork();
	if (readers[i].pid < 0)
		err(1, "fork");
	if (readers[i].pid)
		return;

	pin_to_cpu(i == NR_READERS - 1);
	close(readers[i].ask[1]);
	while (read(readers[i].ask[0], &byte, 1) == 1) {
		byte = sees_current_frame(slot);
		if (write(readers[i].answer[1], &byte, 1) != 1)
			break;
	}
	_exit(0);
}

static bool reader_sees_current_frame(int i)
{
	char byte = 0;

	return write(readers[i].ask[1], &byte, 1) == 1 &&
	       read(readers[i].answer[0], &byte, 1) == 1 && byte;
}

FIXTURE(kernel) {};

FIXTURE_VARIANT(kernel) {
	const char *slot;
	bool above_ceiling;
	/* The counter for the path that such a flush takes */
	const char *counter;
};

FIXTURE_VARIANT_ADD(kernel, page)	  { MODULE_DEBUGFS "vmalloc", false, "kernel_pages" };
FIXTURE_VARIANT_ADD(kernel, range)	  { MODULE_DEBUGFS "vmalloc", true, "kernel_ranges" };
FIXTURE_VARIANT_ADD(kernel, global_page)  { MODULE_DEBUGFS "entry_area", false, "kernel_shared" };
FIXTURE_VARIANT_ADD(kernel, global_range) { MODULE_DEBUGFS "entry_area", true, "kernel_shared" };

FIXTURE_SETUP(kernel)
{
	int i;

	SKIP_IF(return, load_test_module());
	pin_to_cpu(0);
	for (i = 0; i < NR_READERS; i++)
		start_reader(i, variant->slot);
}

FIXTURE_TEARDOWN(kernel)
{
	int i;

	for (i = 0; i < NR_READERS; i++) {
		kill(readers[i].pid, SIGKILL);
		waitpid(readers[i].pid, NULL, 0);
	}
	write_text(MODULE_DEBUGFS "entry_area_unmap", "1");
	unload_test_module();
}

TEST_F(kernel, remapped_under_other_asids)
{
	long ceiling = flush_ceiling();
	const char *counter = has_foreign_module() ? "kernel_shared" : variant->counter;
	long long before = pti_stat(counter);
	char pages[32];
	int round, i;

	if (ceiling < 1 || ceiling > 512)
		SKIP(return, "tlb_single_page_flush_ceiling is %ld", ceiling);
	snprintf(pages, sizeof(pages), "%ld", variant->above_ceiling ? ceiling + 1 : 1);

	for (round = 0; round < ROUNDS; round++) {
		for (i = 0; i < NR_READERS; i++) {
			ASSERT_TRUE(reader_sees_current_frame(i))
				TH_LOG("reader %d has a stale entry", i);
		}
		ASSERT_TRUE(sees_current_frame(variant->slot));
		ASSERT_EQ(0, write_text(variant->slot, pages));
		ASSERT_TRUE(sees_current_frame(variant->slot))
			TH_LOG("the process that flushed has a stale entry");
	}

	if (cpuinfo_has("pti") && cpuinfo_has("pcid"))
		EXPECT_GE(pti_stat(counter) - before, ROUNDS);
}

TEST_HARNESS_MAIN
