// SPDX-License-Identifier: GPL-2.0
/*
 * The CPU caches the way to a page table, as well as pages. When the table is
 * freed that must go too, even if none of its pages was mapped any more.
 */
#include <linux/membarrier.h>
#include <sys/syscall.h>

#include "../../kselftest_harness.h"
#include "lib/access.h"
#include "lib/policy.h"

#define TABLE_SPAN	(2UL << 20)
#define NEW_TABLES	8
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

/*
 * Most kernels free a page table only after an RCU grace period. This command waits
 * for one, and the second wait gives the callbacks of the first their turn.
 */
static void wait_for_freed_tables(void)
{
	syscall(SYS_membarrier, MEMBARRIER_CMD_GLOBAL, 0, 0);
	syscall(SYS_membarrier, MEMBARRIER_CMD_GLOBAL, 0, 0);
}

TEST_F(tables, freed_table_is_not_walked)
{
	char *area = mmap(NULL, (NEW_TABLES + 6) * TABLE_SPAN, PROT_NONE,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	char *old = (char *)(((unsigned long)area + 2 * TABLE_SPAN) & -TABLE_SPAN);
	char *new = old + 2 * TABLE_SPAN;
	unsigned long value;
	int i, n;

	/* Each page gets a page table to itself. */
	ASSERT_NE(MAP_FAILED, area);
	ASSERT_EQ(0, munmap(old, (NEW_TABLES + 2) * TABLE_SPAN));

	for (i = 0; i < nr_policies * ROUNDS; i++) {
		set_policy(policies[i / ROUNDS]);
		ASSERT_EQ(old, map_page(old));
		for (n = 0; n < NEW_TABLES; n++)
			ASSERT_NE(MAP_FAILED, map_page(new + n * TABLE_SPAN));
		ASSERT_TRUE(try_write(old, 1));

		/* Empty the table. The CPU is free to cache the way to it again. */
		ASSERT_EQ(0, madvise(old, PAGE_SIZE, MADV_DONTNEED));
		ASSERT_EQ(0, munmap(old, PAGE_SIZE));
		wait_for_freed_tables();

		/* One of the next page tables is most likely the one that was just freed. */
		for (n = 0; n < NEW_TABLES; n++)
			ASSERT_TRUE(try_write(new + n * TABLE_SPAN, 2));
		ASSERT_FALSE(try_read(old, &value))
			TH_LOG("read %lu under policy %s", value, policies[i / ROUNDS]);
		ASSERT_EQ(0, munmap(new, NEW_TABLES * TABLE_SPAN));
		wait_for_freed_tables();
	}
}

TEST_HARNESS_MAIN
