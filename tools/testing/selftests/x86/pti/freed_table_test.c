// SPDX-License-Identifier: GPL-2.0
/*
 * The CPU caches the way to a page table, as well as pages. When the table is
 * freed that must go too, even if none of its pages was mapped any more.
 */
#include "../../kselftest_harness.h"
#include "lib/access.h"
#include "lib/policy.h"

#define TABLE_SPAN	(2UL << 20)
#define ROUNDS		20

FIXTURE(tables) {};

FIXTURE_SETUP(tables)
{
	catch_faults();
	pin_to_cpu(0);
}

FIXTURE_TEARDOWN(tables)
{
	set_policy(initial_policy);
}

static char *map_page(char *addr)
{
	return mmap(addr, PAGE_SIZE, PROT_READ | PROT_WRITE,
		    MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
}

TEST_F(tables, freed_table_is_not_walked)
{
	char *area = mmap(NULL, 8 * TABLE_SPAN, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	char *old = (char *)(((unsigned long)area + 2 * TABLE_SPAN) & -TABLE_SPAN);
	char *new = old + 2 * TABLE_SPAN;
	unsigned long value;
	int i;

	/* Each of the two pages gets a page table to itself. */
	ASSERT_NE(MAP_FAILED, area);
	ASSERT_EQ(0, munmap(old, 3 * TABLE_SPAN));

	for (i = 0; i < nr_policies * ROUNDS; i++) {
		set_policy(policies[i / ROUNDS]);
		ASSERT_EQ(old, map_page(old));
		ASSERT_EQ(new, map_page(new));
		ASSERT_TRUE(try_write(old, 1));

		/* Empty the table. The CPU is free to cache the way to it again. */
		ASSERT_EQ(0, madvise(old, PAGE_SIZE, MADV_DONTNEED));
		ASSERT_EQ(0, munmap(old, PAGE_SIZE));

		/* The next page table is most likely the one that was just freed. */
		ASSERT_TRUE(try_write(new, 2));
		ASSERT_FALSE(try_read(old, &value))
			TH_LOG("read %lu under policy %s", value, policies[i / ROUNDS]);
		ASSERT_EQ(0, munmap(new, PAGE_SIZE));
	}
}

TEST_HARNESS_MAIN
