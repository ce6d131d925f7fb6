// SPDX-License-Identifier: GPL-2.0
/*
 * No flush is lost between its place in the queue and the exit.
 *
 * Most tests have pages that map the zero page and are in the TLB, and let one
 * system call store into them. Each store copies a page and flushes it, and a
 * stale entry reads as 0 afterwards. They run under each policy, and under
 * "ranged" the counters must show that the case in question did come up.
 */
#include <asm/ldt.h>
#include <fcntl.h>
#include <sys/syscall.h>
#include <sys/uio.h>

#include "../../kselftest_harness.h"
#include "lib/access.h"
#include "lib/exempt.h"
#include "lib/module.h"
#include "lib/policy.h"
#include "lib/promote.h"

#define MAX_QUEUED	33
#define NR_PAGES	100
#define NR_HUGE		3
/* An interrupt's mm switch can spoil a round by flushing everything. */
#define ROUNDS		8

static char *area, *huge;
static int ones;

static char peek(const char *addr)
{
	return __atomic_load_n(addr, __ATOMIC_RELAXED);
}

static char *page(int index)
{
	return area + index * PAGE_SIZE;
}

/* The first pass takes the page faults. */
static void cache_zero_pages(void)
{
	int i;

	must(!madvise(area, NR_PAGES * PAGE_SIZE, MADV_DONTNEED), "madvise");
	for (i = 0; i < 2 * NR_PAGES; i++)
		must(!peek(page(i % NR_PAGES)), "a dropped page");
}

/* Store to @count pages, @step apart, in one system call. */
static bool store_to_pages(int first, int step, int count)
{
	struct iovec parts[NR_PAGES];
	bool fresh = true;
	int i;

	for (i = 0; i < count; i++)
		parts[i] = (struct iovec){ page(first + i * step), 1 };
	cache_zero_pages();
	must(preadv(ones, parts, count, 0) == count, "preadv");
	for (i = 0; i < count; i++)
		fresh &= peek(parts[i].iov_base);
	return fresh;
}

/* Whether none of the @count pages at @start, @stride apart, takes a write once it must not. */
static bool protect_pages(char *start, size_t stride, int count)
{
	size_t length = count * stride;
	bool fresh = true;
	int i;

	must(!mprotect(start, length, PROT_RW), "mprotect");
	for (i = 0; i < 2 * count; i++)
		must(try_write(start + i % count * stride, 1), "a writable page");
	must(!mprotect(start, length, PROT_READ), "mprotect");
	/* From the end, which a loop that stops short would leave. */
	for (i = count - 1; i >= 0; i--)
		fresh &= !try_write(start + i * stride, 2);
	must(!mprotect(start, length, PROT_RW), "mprotect");
	return fresh;
}

static void check_and_count(struct __test_metadata *_metadata, bool (*run)(void),
			    const char *counting_policy, const char *counter)
{
	long long before;
	int i, round;

	for (i = 0; i < nr_policies; i++) {
		set_policy(policies[i]);
		before = pti_stat(counter);
		for (round = 0; round < ROUNDS; round++) {
			ASSERT_TRUE(run())
				TH_LOG("a stale entry under policy %s", policies[i]);
		}
		if (before >= 0 && !strcmp(policies[i], counting_policy)) {
			EXPECT_GE(pti_stat(counter) - before, ROUNDS / 2)
				TH_LOG("%s did not count", counter);
		}
	}
}

static void check(struct __test_metadata *_metadata, bool (*run)(void), const char *counter)
{
	check_and_count(_metadata, run, "ranged", counter);
}

FIXTURE(range) {
	char *ceiling;
};

FIXTURE_SETUP(range)
{
	char bytes[NR_PAGES];

	catch_faults();
	pin_to_cpu(0);
	area = map_from_table_start(NR_PAGES * PAGE_SIZE);

	ones = memfd_create("ones", 0);
	ASSERT_EQ(NR_PAGES, write(ones, memset(bytes, 1, NR_PAGES), NR_PAGES));

	if (flush_ceiling() < MAX_QUEUED)
		SKIP(return, "tlb_single_page_flush_ceiling is below its default");
}

FIXTURE_TEARDOWN(range)
{
	set_policy(initial_policy);
	if (self->ceiling)
		EXPECT_EQ(0, write_text(FLUSH_CEILING, self->ceiling));
	unload_test_module();
}

/* For a range that cannot wait for the exit */
static void check_settled(struct __test_metadata *_metadata, bool (*run)(void), const char *widened)
{
	check(_metadata, run, widened);
	if (cpuinfo_has("invpcid"))
		check_and_count(_metadata, run, "auto", "ranges_drained");
}

static bool upwards(void)	{ return store_to_pages(0, 1, MAX_QUEUED); }
static bool downwards(void)	{ return store_to_pages(MAX_QUEUED, -1, MAX_QUEUED); }
static bool with_gaps(void)	{ return store_to_pages(0, 3, 4); }
static bool one_too_many(void)	{ return store_to_pages(0, 1, MAX_QUEUED + 1); }
static bool far_too_many(void)	{ return store_to_pages(0, 1, NR_PAGES); }

TEST_F(range, merges_upwards)
{
	check(_metadata, upwards, "ranges_merged");
}

TEST_F(range, merges_downwards)
{
	check(_metadata, downwards, "ranges_merged");
}

TEST_F(range, pages_apart)
{
	check(_metadata, with_gaps, "refused_apart");
}

TEST_F(range, overflows)
{
	check(_metadata, one_too_many, "refused_too_long");
	check(_metadata, far_too_many, "widened_by_overflow");
}

static bool longest(void)
{
	return protect_pages(area, PAGE_SIZE, MAX_QUEUED);
}

static bool too_long(void)
{
	return protect_pages(area, PAGE_SIZE, MAX_QUEUED + 1);
}

/* The exit runs with interrupts off, so its work must not follow the ceiling. */
TEST_F(range, bounded_under_any_ceiling)
{
	SKIP_IF(return, why_no_policies() ?: why_no_debugfs());
	self->ceiling = strdup(read_text(FLUSH_CEILING));
	ASSERT_EQ(0, write_text(FLUSH_CEILING, "1000000"));
	check(_metadata, longest, "ranges_queued");
	check(_metadata, too_long, "refused_too_long");
}

static bool kernel_can_read(int index)
{
	return pwrite(ones, page(index), 1, NR_PAGES) == 1;
}

/* The kernel's own accesses to the pages go through the kernel PCID. */
static bool hide_from_kernel(int count)
{
	bool fresh = true;
	int i;

	for (i = 0; i < count; i++)
		must(try_write(page(i), 1) && kernel_can_read(i), "pwrite");
	must(!mprotect(area, count * PAGE_SIZE, PROT_NONE), "mprotect");
	for (i = count - 1; i >= 0; i--)
		fresh &= !kernel_can_read(i);
	must(!mprotect(area, count * PAGE_SIZE, PROT_RW), "mprotect");
	return fresh;
}

static bool hide_two(void)	{ return hide_from_kernel(2); }
static bool hide_many(void)	{ return hide_from_kernel(MAX_QUEUED); }

TEST_F(range, kernel_pcid_by_page)
{
	check(_metadata, hide_two, "ranges_queued");
	check(_metadata, hide_many, "ranges_queued");
}

static int unmap;

/* Without PCID the exit flushes all, so only the same system call can meet a stale entry. */
static bool unmap_in_kernel(int count)
{
	int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED | MAP_POPULATE;

	must(mmap(page(1), count * PAGE_SIZE, PROT_RW, flags, -1, 0) == page(1), "mmap");
	return !read(unmap, page(1), count);
}

static bool unmap_two(void)	{ return unmap_in_kernel(2); }
static bool unmap_many(void)	{ return unmap_in_kernel(MAX_QUEUED); }

static bool exit_empties_tlb(void)
{
	if (user_pages_are_global() || kernel_promotes() || is_exempt())
		return false;
	return cpuinfo_has("pti") && !cpuinfo_has("pcid");
}

TEST_F(range, kernel_loses_pages_at_once)
{
	SKIP_IF(return, load_test_module());
	unmap = open(MODULE_DEBUGFS "unmap", O_RDONLY);
	ASSERT_GE(unmap, 0);
	check(_metadata, unmap_two, "ranges_queued");
	check(_metadata, unmap_many, "ranges_queued");
	if (exit_empties_tlb() && !has_foreign_module())
		check_and_count(_metadata, unmap_many, "none", "kpcids_flushed");
	close(unmap);
}

static bool huge_pages(void)
{
	return protect_pages(huge, HUGE_SIZE, NR_HUGE);
}

/* MADV_REMOVE needs shared memory. Unlike MADV_DONTNEED, it flushes each VMA by itself. */
static void map_shared(char *addr, size_t size, int advice)
{
	int flags = MAP_SHARED | MAP_ANONYMOUS | MAP_FIXED;

	must(mmap(addr, size, PROT_RW, flags, -1, 0) == addr, "mmap");
	madvise(addr, size, advice);
}

/* One madvise() drops two small pages and then, in the next VMA, the huge pages above them. */
static bool mix_strides(char *small)
{
	char *second = small + PAGE_SIZE;
	bool fresh;
	int i;

	for (i = 0; i < NR_HUGE; i++)
		huge[i * HUGE_SIZE] = 1;
	madvise(huge, NR_HUGE * HUGE_SIZE, MADV_COLLAPSE);
	for (i = 0; i < 2 * NR_HUGE; i++) {
		must(try_write(huge + i % NR_HUGE * HUGE_SIZE, 1), "write");
		must(try_write(small, 1) && try_write(second, 1), "write");
	}

	must(!madvise(small, huge - small + NR_HUGE * HUGE_SIZE, MADV_REMOVE), "madvise");
	fresh = !peek(second) && !peek(small);
	for (i = 0; i < NR_HUGE; i++)
		fresh &= !peek(huge + i * HUGE_SIZE);
	return fresh;
}

static bool mixed_strides(void)		{ return mix_strides(huge - 2 * PAGE_SIZE); }
/* Taken for huge ones, these small pages would line up with the others. */
static bool aligned_strides(void)	{ return mix_strides(huge - HUGE_SIZE); }

TEST_F(range, huge_strides)
{
	size_t size = NR_HUGE * HUGE_SIZE;
	char *all = mmap(NULL, size + 2 * HUGE_SIZE, PROT_RW, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	int i;

	ASSERT_NE(MAP_FAILED, all);
	huge = (char *)(((unsigned long)all + 2 * HUGE_SIZE) & -HUGE_SIZE);
	madvise(huge, size, MADV_HUGEPAGE);
	for (i = 0; i < NR_HUGE; i++)
		huge[i * HUGE_SIZE] = 1;
	if (madvise(huge, size, MADV_COLLAPSE))
		SKIP(return, "no transparent huge pages to be had");

	check(_metadata, huge_pages, "ranges_queued");

	map_shared(all, huge - all, MADV_NOHUGEPAGE);
	map_shared(huge, size, MADV_HUGEPAGE);
	*huge = 1;
	if (madvise(huge, HUGE_SIZE, MADV_COLLAPSE))
		SKIP(return, "no shared huge pages to be had");
	check(_metadata, mixed_strides, "refused_apart");
	check(_metadata, aligned_strides, "refused_apart");
}

static void map_two_vmas(void)
{
	map_shared(page(0), PAGE_SIZE, MADV_NOHUGEPAGE);
	map_shared(page(1), (NR_PAGES - 1) * PAGE_SIZE, MADV_NOHUGEPAGE);
}

/* One madvise() drops a page and then, in the next VMA, more than the ceiling. */
static bool then_full_flush(void)
{
	memset(area, 1, NR_PAGES * PAGE_SIZE);
	must(!madvise(area, NR_PAGES * PAGE_SIZE, MADV_REMOVE), "madvise");
	return !peek(page(0)) && !peek(page(1));
}

TEST_F(range, full_flush_before_exit)
{
	if (flush_ceiling() >= NR_PAGES - 1)
		SKIP(return, "tlb_single_page_flush_ceiling is too high");
	map_two_vmas();
	check(_metadata, then_full_flush, "widened_by_full_flush");
}

/*
 * Dirty shared pages are flushed once for each page table. The second VMA's pages in the
 * first table fill the queue, overflow it, or are a full flush themselves.
 */
TEST_F(range, full_flush_across_tables)
{
	char *edge = map_from_table_start(2 * HUGE_SIZE) + HUGE_SIZE;
	int pages;

	for (pages = MAX_QUEUED; pages <= MAX_QUEUED + 2; pages++) {
		area = edge - pages * PAGE_SIZE;
		map_two_vmas();
		check(_metadata, then_full_flush, "ranges_queued");
	}
}

static int poke;

static bool store_and_poke(void)
{
	cache_zero_pages();
	return pread(poke, page(0), 1, 0) == 1 && peek(page(0));
}

/* text_poke() loads an mm of its own, and then the caller's again. */
TEST_F(range, text_poke_before_exit)
{
	SKIP_IF(return, load_test_module());
	poke = open(MODULE_DEBUGFS "poke", O_RDONLY);
	ASSERT_GE(poke, 0);
	check_settled(_metadata, store_and_poke, "widened_by_switch");
	close(poke);
}

static char seen_by_handler;

static void on_signal(int sig)
{
	seen_by_handler = peek(page(0));
}

/* Unblocking the signal stores the old mask, whose first byte is not 0, and delivers it. */
static bool store_and_signal(void)
{
	sigset_t set;

	sigemptyset(&set);
	sigaddset(&set, SIGHUP);
	must(!sigprocmask(SIG_BLOCK, &set, NULL) && !raise(SIGHUP), "raise");
	seen_by_handler = 0;
	cache_zero_pages();
	must(!syscall(SYS_rt_sigprocmask, SIG_UNBLOCK, &set, page(0), sizeof(long)), "unblock");
	return __atomic_load_n(&seen_by_handler, __ATOMIC_RELAXED);
}

TEST_F(range, signal_before_exit)
{
	signal(SIGHUP, on_signal);
	check(_metadata, store_and_signal, "ranges_queued");
}

/* The page has a table to itself. freed_table_test has the case of an empty one. */
static bool free_table(void)
{
	unsigned long value;

	must(mmap(huge, PAGE_SIZE, PROT_RW, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) == huge,
	     "mmap");
	must(try_write(huge, 1) && try_write(huge, 1) && !munmap(huge, PAGE_SIZE), "munmap");
	return !try_read(huge, &value);
}

TEST_F(range, freed_tables_are_not_queued)
{
	char *all = mmap(NULL, 5 * HUGE_SIZE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	ASSERT_NE(MAP_FAILED, all);
	huge = (char *)(((unsigned long)all + 2 * HUGE_SIZE) & -HUGE_SIZE);
	ASSERT_EQ(0, munmap(huge, HUGE_SIZE));
	check(_metadata, free_table, "refused_freed_tables");
}

static long page_table_kb(void)
{
	return atol(strstr(read_text("/proc/self/status"), "VmPTE:") + strlen("VmPTE:"));
}

/* Some kernels free a table when madvise() drops all that it maps, here one page. */
static bool empty_table(void)
{
	must(try_write(huge, 1) && try_write(huge, 1) && !madvise(huge, HUGE_SIZE, MADV_DONTNEED),
	     "madvise");
	return !peek(huge);
}

TEST_F(range, reclaimed_tables_are_not_queued)
{
	char *all = mmap(NULL, 2 * HUGE_SIZE, PROT_RW, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	long before;

	ASSERT_NE(MAP_FAILED, all);
	madvise(all, 2 * HUGE_SIZE, MADV_NOHUGEPAGE);
	huge = (char *)(((unsigned long)all + HUGE_SIZE) & -HUGE_SIZE);
	ASSERT_TRUE(empty_table());
	before = page_table_kb();
	ASSERT_EQ(0, madvise(huge, HUGE_SIZE, MADV_DONTNEED));
	if (page_table_kb() == before)
		SKIP(return, "this kernel keeps empty page tables");
	check(_metadata, empty_table, "refused_freed_tables");
}

/*
 * mremap() unmaps its target, which is @count pages, and then flushes its source as if it
 * had freed tables. Beside huge pages the source starts at the end of a page table, or its
 * flush would be a full one.
 */
static bool move_onto(char *to, size_t stride, int count)
{
	int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, i;
	size_t length = count * stride;
	char *from = to + length + stride - PAGE_SIZE;
	bool fresh;

	must(mmap(from, length, PROT_RW, flags, -1, 0) == from, "mmap");
	madvise(from, length, MADV_NOHUGEPAGE);
	*from = 3;

	must(mmap(to, length, PROT_RW, flags, -1, 0) == to, "mmap");
	for (i = 0; i < 3 * count; i++) {
		if (i == count && stride == HUGE_SIZE)
			madvise(to, length, MADV_COLLAPSE);
		must(try_write(to + i % count * stride, 1), "write");
	}

	must(mremap(from, length, length, MREMAP_MAYMOVE | MREMAP_FIXED, to) == to, "mremap");
	fresh = peek(to) == 3;
	for (i = 1; i < count; i++)
		fresh &= !peek(to + i * stride);
	return fresh;
}

static bool move_onto_pages(void)	{ return move_onto(page(1), PAGE_SIZE, 3); }
static bool move_onto_huge_pages(void)	{ return move_onto(huge, HUGE_SIZE, 2); }

TEST_F(range, freed_tables_before_exit)
{
	check_settled(_metadata, move_onto_pages, "widened_by_freed_tables");
}

TEST_F(range, freed_tables_after_huge_pages)
{
	char *all = mmap(NULL, 8 * HUGE_SIZE, PROT_RW, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	ASSERT_NE(MAP_FAILED, all);
	huge = (char *)(((unsigned long)all + 2 * HUGE_SIZE) & -HUGE_SIZE);
	*huge = 1;
	if (madvise(huge, HUGE_SIZE, MADV_COLLAPSE))
		SKIP(return, "no transparent huge pages to be had");
	check_settled(_metadata, move_onto_huge_pages, "widened_by_freed_tables");
}

static bool set_ldt_limit(unsigned int limit)
{
	struct user_desc desc = { .limit = limit, .seg_32bit = 1 };

	return !syscall(SYS_modify_ldt, 0x11, &desc, sizeof(desc));
}

/* Each change moves the LDT to the other of two addresses, so the third meets the first. */
static bool change_ldt(void)
{
	static unsigned int limit;
	unsigned int seen = 0;

	must(set_ldt_limit(++limit), "modify_ldt");
	asm volatile("lsl %1, %0" : "+r" (seen) : "r" (7) : "cc", "memory");
	return seen == limit;
}

TEST_F(range, ldt_is_not_queued)
{
	if (!set_ldt_limit(1))
		SKIP(return, "needs CONFIG_MODIFY_LDT_SYSCALL");
	check(_metadata, change_ldt, "refused_kernel_address");
}

TEST_HARNESS_MAIN
