// SPDX-License-Identifier: GPL-2.0
/*
 * A driver chooses page protections of its own. The Global bit in one must not keep
 * an entry in the TLB past the flush that is meant to remove it.
 */
#include <fcntl.h>

#include "../../kselftest_harness.h"
#include "lib/module.h"
#include "lib/system.h"
#include "lib/tables.h"

#define ROUNDS	5

FIXTURE(freed) {};

FIXTURE_VARIANT(freed) {
	const char *file;
};

FIXTURE_VARIANT_ADD(freed, vmap)	{ MODULE_DEBUGFS "stale_vmap" };
FIXTURE_VARIANT_ADD(freed, own_pte)	{ MODULE_DEBUGFS "stale_pte" };
FIXTURE_VARIANT_ADD(freed, own_pmd)	{ MODULE_DEBUGFS "stale_pmd" };

FIXTURE_SETUP(freed)
{
	SKIP_IF(return, load_test_module());
}

FIXTURE_TEARDOWN(freed)
{
	unload_test_module();
}

TEST_F(freed, global_mapping_is_gone)
{
	const char *stale;
	int round;

	for (round = 0; round < ROUNDS; round++) {
		stale = read_text(variant->file);
		if (!stale && errno == EOPNOTSUPP)
			SKIP(return, "vmalloc has no page of that size");
		ASSERT_STREQ("0", stale ?: strerror(errno))
			TH_LOG("that many CPUs still reach the page");
	}
}

FIXTURE(driver) {};

FIXTURE_VARIANT(driver) {
	/* As in test_driver.c */
	int way;
};

FIXTURE_VARIANT_ADD(driver, remap_pfn_range)	{ 0 };
FIXTURE_VARIANT_ADD(driver, vm_insert_page)	{ 1 };
FIXTURE_VARIANT_ADD(driver, vmf_insert_pfn)	{ 2 };
FIXTURE_VARIANT_ADD(driver, vmap)		{ 3 };

#define IN_KERNEL	3

FIXTURE_SETUP(driver)
{
	SKIP_IF(return, load_test_module());
}

FIXTURE_TEARDOWN(driver)
{
	unload_test_module();
}

/* Without PTI the driver gets what it asks for. */
TEST_F(driver, global_only_where_flushes_expect_it)
{
	bool expected = variant->way != IN_KERNEL &&
			(user_pages_are_global() || !cpuinfo_has("pti"));
	int fd = open(MODULE_DEBUGFS "map", O_RDONLY);
	void *addr = mmap(NULL, PAGE_SIZE, PROT_READ, MAP_SHARED, fd, variant->way * PAGE_SIZE);
	uint64_t entry = strtoull(read_text(MODULE_DEBUGFS "mapped_entry") ?: "", NULL, 0);

	close(fd);
	ASSERT_NE(MAP_FAILED, addr);
	munmap(addr, PAGE_SIZE);
	ASSERT_TRUE(entry & PTE_PRESENT);
	EXPECT_EQ(expected, is_global(entry));
}

TEST_HARNESS_MAIN
