// SPDX-License-Identifier: GPL-2.0
/* What PTI leaves within reach of user mode. */
#include "../../kselftest_harness.h"
#include "lib/kcore.h"
#include "lib/system.h"

#define ESPFIX_STACK_SIZE	64

/*
 * A Global TLB entry is in reach of user mode, whatever its page tables say. The
 * same goes for the other areas that are the kernel's alone.
 */
TEST(direct_map_is_not_global)
{
	bool kernel_only = false;
	int ranges = 0;
	char line[256];
	FILE *dump;

	if (!cpuinfo_has("pti"))
		SKIP(return, "PTI is off");
	dump = fopen("/sys/kernel/debug/page_tables/kernel", "r");
	if (!dump)
		SKIP(return, "needs root and CONFIG_PTDUMP_DEBUGFS");

	while (fgets(line, sizeof(line), dump)) {
		if (line[0] == '-') {
			/* The espfix area is slow to dump, so stop before it. */
			if (strstr(line, "CPU entry Area"))
				break;
			kernel_only |= !!strstr(line, "Low Kernel Mapping");
		} else if (kernel_only) {
			ranges++;
			EXPECT_FALSE(has_word(line, "GLB"))
				TH_LOG("%s", line);
		}
	}
	fclose(dump);
	EXPECT_GT(ranges, 0);
}

/*
 * Each CPU writes one slot of the page, and the others must be zero. Boot with
 * page_poison=1 to be sure that the page was dirty when it was allocated.
 */
TEST(espfix_page_is_zeroed)
{
	static const char zeroes[ESPFIX_STACK_SIZE];
	uint64_t pages, first_page;
	char page[PAGE_SIZE];
	long used = 0, i;

	SKIP_IF(return, why_no_kcore());
	pages = kernel_symbol("espfix_pages");
	if (!pages)
		SKIP(return, "needs CONFIG_X86_ESPFIX64 and CONFIG_KALLSYMS_ALL");
	ASSERT_TRUE(kernel_read(pages, &first_page, sizeof(first_page)));
	if (!first_page)
		SKIP(return, "FRED needs no espfix");
	ASSERT_TRUE(kernel_read(first_page, page, sizeof(page)));

	for (i = 0; i < PAGE_SIZE; i += ESPFIX_STACK_SIZE)
		used += !!memcmp(page + i, zeroes, sizeof(zeroes));
	EXPECT_LE(used, sysconf(_SC_NPROCESSORS_CONF));
}

TEST_HARNESS_MAIN
