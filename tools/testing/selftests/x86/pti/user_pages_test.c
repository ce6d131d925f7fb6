// SPDX-License-Identifier: GPL-2.0
/*
 * User pages are Global when they should be, and bit 8 keeps its other meaning.
 *
 * In an entry that is not present the bit says PROT_NONE, as opposed to a swap or
 * migration entry. Take a page out of the present state in each way there is,
 * and bring it back. Most tests do so in two processes at once, at one address.
 */
#include <err.h>
#include <fcntl.h>
#include <linux/mempolicy.h>
#include <sched.h>
#include <sys/syscall.h>
#include <time.h>

#include "../../kselftest_harness.h"
#include "lib/access.h"
#include "lib/promote.h"
#include "lib/tables.h"

#define PAGE		((void *)(1UL << 40))
#define PATIENCE_S	25

enum kind { SMALL, THP, HUGETLB };

static size_t size;
static unsigned long tag;
static bool global, has_tables, can_force, changes_meanwhile;

/* A check that works in a child too, where the harness's do not. */
#define CHECK(condition) do {						\
	if (!(condition))						\
		errx(1, "line %d: %s", __LINE__, #condition);		\
} while (0)

/* Returns why it cannot, or NULL. */
static const char *map_page(enum kind kind)
{
	int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED | (kind == HUGETLB ? MAP_HUGETLB : 0);

	size = kind == SMALL ? PAGE_SIZE : HUGE_SIZE;
	if (mmap(PAGE, size, PROT_RW, flags, -1, 0) != PAGE)
		return "no hugetlb page to be had";
	tag = (unsigned long)getpid() << 32;
	CHECK(try_write(PAGE, tag));
	if (kind == THP && madvise(PAGE, size, MADV_COLLAPSE))
		return "no transparent huge page to be had";
	return NULL;
}

static bool reads_tag(void)
{
	unsigned long value;

	return try_read(PAGE, &value) && value == tag;
}

static bool is_prot_none(void)
{
	uint64_t entry = last_entry(USER_TABLES, (uintptr_t)PAGE);

	return !(entry & PTE_PRESENT) && (entry & PTE_GLOBAL);
}

/*
 * The TLB leads to the frame that the page tables have now. /proc/self/mem
 * goes by those, so an old frame with the same contents will not do.
 */
static void check_present(void)
{
	int mem = open("/proc/self/mem", O_WRONLY);

	CHECK(reads_tag());
	tag++;
	CHECK(pwrite(mem, &tag, sizeof(tag), (uintptr_t)PAGE) == sizeof(tag));
	CHECK(reads_tag());
	close(mem);
	CHECK(!has_tables || is_global(last_entry(USER_TABLES, (uintptr_t)PAGE)) == global);
	sched_yield();
	CHECK(reads_tag());
}

/* The page is not present, and a change of the process's state has to leave it so. */
static void change_twice(void)
{
	if (!changes_meanwhile)
		return;
	promote();
	demote();
}

static void op_prot_none(void)
{
	CHECK(!mprotect(PAGE, size, PROT_NONE));
	change_twice();
	CHECK(!reads_tag());
	CHECK(!has_tables || is_prot_none());
	sched_yield();
	CHECK(!reads_tag());
	CHECK(!mprotect(PAGE, size, PROT_RW));
}

/* Splitting a huge page makes its entry invalid for a moment, and copies its bits. */
static void op_split(void)
{
	CHECK(!mprotect(PAGE + PAGE_SIZE, PAGE_SIZE, PROT_NONE));
	CHECK(!try_write(PAGE + PAGE_SIZE, 0));
	CHECK(!has_tables || !(last_entry(USER_TABLES, (uintptr_t)PAGE) & PTE_HUGE));
}

static bool is_swapped(void)
{
	return page_info(PAGE) & PAGEMAP_SWAPPED;
}

static void op_swap(void)
{
	int tries;

	for (tries = 0; tries < 10 && !is_swapped(); tries++) {
		CHECK(reads_tag());
		CHECK(!madvise(PAGE, size, MADV_PAGEOUT));
	}
	CHECK(is_swapped());
	if (changes_meanwhile) {
		promote();
		CHECK(is_swapped());
		demote();
	}
	CHECK(!has_tables || !is_prot_none());
	CHECK(reads_tag());
	CHECK(!is_swapped());
}

/* Move the page to @node unless that is NULL. Returns where it is, or an error. */
static int move_page(const int *node)
{
	void *page = PAGE;
	int status = -1;

	syscall(SYS_move_pages, 0, 1, &page, node, &status, MPOL_MF_MOVE);
	return status;
}

static void op_migrate(void)
{
	int other = !move_page(NULL);

	CHECK(reads_tag());
	CHECK(move_page(&other) == other);
}

/* The scanner makes a page on another node PROT_NONE, to see who touches it. */
static void op_numa_hint(void)
{
	time_t deadline = time(NULL) + PATIENCE_S;
	unsigned int node;
	int other;

	CHECK(!getcpu(NULL, &node));
	other = !node;
	CHECK(move_page(&other) == other);
	CHECK(reads_tag());
	while (!is_prot_none())
		CHECK(time(NULL) < deadline);
	CHECK(reads_tag());
	CHECK(!is_prot_none());
}

static void run(enum kind kind, void (*operation)(void))
{
	CHECK(!map_page(kind));
	check_present();
	operation();
	check_present();
}

static bool run_in_two_processes(enum kind kind, void (*operation)(void))
{
	pid_t child = fork();

	run(kind, operation);
	if (!child)
		child_exit(true);
	return child_succeeds(child);
}

/* With pti_user_global=auto: the page comes back after a demotion, and is promoted again. */
static void run_across_changes(enum kind kind, void (*operation)(void))
{
	CHECK(!map_page(kind));
	demote();
	global = false;
	changes_meanwhile = true;
	check_present();
	operation();
	check_present();

	promote();
	global = kind != HUGETLB;
	check_present();
}

static const char *why_no_swap(void)
{
	return strchr(read_text("/proc/swaps") ?: "", '\n') ? NULL : "there is no swap";
}

static const char *why_no_nodes(void)
{
	return strncmp(read_text("/sys/devices/system/node/has_memory") ?: "", "0-", 2) ?
	       "needs two NUMA nodes, as numa=fake=2 gives" : NULL;
}

static const char *why_no_hints(void)
{
	if (strcmp(read_text("/proc/sys/kernel/numa_balancing") ?: "", "1"))
		return "NUMA balancing is off";
	return why_no_nodes() ?: why_no_own_tables();
}

FIXTURE(page) {};

FIXTURE_VARIANT(page) {
	enum kind kind;
	void (*operation)(void);
	const char *(*why_not)(void);
};

FIXTURE_VARIANT_ADD(page, prot_none)		{ SMALL,   op_prot_none };
FIXTURE_VARIANT_ADD(page, thp_prot_none)	{ THP,	   op_prot_none };
FIXTURE_VARIANT_ADD(page, hugetlb_prot_none)	{ HUGETLB, op_prot_none };
FIXTURE_VARIANT_ADD(page, thp_split)		{ THP,	   op_split };
FIXTURE_VARIANT_ADD(page, swap)			{ SMALL,   op_swap,	 why_no_swap };
FIXTURE_VARIANT_ADD(page, thp_swap)		{ THP,	   op_swap,	 why_no_swap };
FIXTURE_VARIANT_ADD(page, migrate)		{ SMALL,   op_migrate,	 why_no_nodes };
FIXTURE_VARIANT_ADD(page, thp_migrate)		{ THP,	   op_migrate,	 why_no_nodes };
FIXTURE_VARIANT_ADD(page, hugetlb_migrate)	{ HUGETLB, op_migrate,	 why_no_nodes };
FIXTURE_VARIANT_ADD(page, numa_hint)		{ SMALL,   op_numa_hint, why_no_hints };
FIXTURE_VARIANT_ADD(page, thp_numa_hint)	{ THP,	   op_numa_hint, why_no_hints };

/* Before the harness forks, so that the kernel's symbols are looked up once. */
static void __attribute__((constructor)) look_around(void)
{
	global = user_pages_are_global();
	can_force = !why_no_forcing();
	/* A process that changes when it likes has tables that cannot be foretold. */
	has_tables = !why_no_own_tables() && can_force == kernel_promotes();
}

static void promote_if_possible(enum kind kind)
{
	if (!can_force)
		return;
	promote();
	global = kind != HUGETLB;
}

FIXTURE_SETUP(page)
{
	catch_faults();
	pin_to_cpu(0);
	SKIP_IF(return, variant->why_not ? variant->why_not() : NULL);
	if (variant->kind == HUGETLB && free_huge_pages(HUGE_SIZE) < 8)
		SKIP(return, "needs eight free hugetlb pages");
	promote_if_possible(variant->kind);
	SKIP_IF(return, map_page(variant->kind));
}

FIXTURE_TEARDOWN(page)
{
	restore_forcing();
}

TEST_F_TIMEOUT(page, comes_back, 4 * PATIENCE_S)
{
	/* A second process would double the wait, and flush the page meanwhile. */
	if (variant->operation == op_numa_hint) {
		run(variant->kind, variant->operation);
		return;
	}
	EXPECT_TRUE(run_in_two_processes(variant->kind, variant->operation));
	if (can_force)
		run_across_changes(variant->kind, variant->operation);
}

static void map_code(void)
{
	CHECK(!map_page(SMALL));
	/* RET */
	CHECK(try_write(PAGE, 0xc3));
	CHECK(!mprotect(PAGE, size, PROT_READ | PROT_EXEC));
}

/* SMEP keeps the kernel from running user code, or else its own NX bit if the CPU has NX. */
TEST(code_is_global_only_with_smep)
{
	bool code_global = (global || kernel_promotes()) && cpuinfo_has("smep");

	SKIP_IF(return, why_no_own_tables() ?: kernel_promotes() ? why_no_forcing() : NULL);
	pin_to_cpu(0);
	promote_if_possible(SMALL);
	map_code();
	EXPECT_EQ(code_global, is_global(last_entry(USER_TABLES, (uintptr_t)PAGE)));
	EXPECT_FALSE(last_entry(USER_TABLES, (uintptr_t)PAGE) & PTE_NX);
	EXPECT_EQ(!code_global && cpuinfo_has("nx"),
		  !!(last_entry(KERNEL_TABLES, (uintptr_t)PAGE) & PTE_NX));
	restore_forcing();
}

/* The kernel is the first to use the page. What it caches must not stop the process. */
TEST(code_runs_after_the_kernel_has_read_it)
{
	int fds[2], i;
	char byte;

	ASSERT_EQ(0, pipe(fds));
	for (i = 0; i < 10; i++) {
		map_code();
		ASSERT_EQ(1, write(fds[1], PAGE, 1));
		((void (*)(void))PAGE)();
		ASSERT_EQ(1, read(fds[0], &byte, 1));
	}
}

TEST_HARNESS_MAIN
