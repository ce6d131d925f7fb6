// SPDX-License-Identifier: GPL-2.0
/*
 * Features that change page tables behind a process's back, or count on a page fault to
 * learn of a write. Each is tried under each policy, with accesses from user mode and
 * from the kernel, on pages that are in the TLB.
 */
#include <fcntl.h>
#include <linux/memfd.h>
#include <linux/rseq.h>
#include <linux/userfaultfd.h>
#include <pthread.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <time.h>

#include "../../kselftest_harness.h"
#include "lib/access.h"
#include "lib/policy.h"

#define AREA		((char *)(1UL << 40))
#define KSM_RUN		"/sys/kernel/mm/ksm/run"
#define PATIENCE_S	20

FIXTURE(feature) {
	char *ksm_run;
};

FIXTURE_VARIANT(feature) {
	bool (*read)(const void *addr, unsigned long *value);
	bool (*write)(void *addr, unsigned long value);
};

FIXTURE_VARIANT_ADD(feature, user)	{ try_read, try_write };
FIXTURE_VARIANT_ADD(feature, kernel)	{ try_kernel_read, try_kernel_write };

static bool (*read_word)(const void *addr, unsigned long *value);
static bool (*write_word)(void *addr, unsigned long value);

FIXTURE_SETUP(feature)
{
	catch_faults();
	pin_to_cpu(0);
	read_word = variant->read;
	write_word = variant->write;
}

FIXTURE_TEARDOWN(feature)
{
	set_policy(initial_policy);
	if (self->ksm_run)
		EXPECT_EQ(0, write_text(KSM_RUN, self->ksm_run));
}

static bool select_policy(int i)
{
	if (i < nr_policies)
		set_policy(policies[i]);
	return i < nr_policies;
}

static void map_at(char *addr, size_t size, int flags, int fd)
{
	must(mmap(addr, size, PROT_RW, flags | MAP_FIXED, fd, 0) == addr, "mmap");
}

/* The first write may take a page fault. */
static void cache_writable(void *addr, unsigned long value)
{
	must(write_word(addr, value) && write_word(addr, value), "a writable page");
}

static bool reads(void *addr, unsigned long expected)
{
	unsigned long value;

	return read_word(addr, &value) && value == expected;
}

/* One small page, and after it a huge one where there are such */
static void map_both_sizes(void)
{
	map_at(AREA - PAGE_SIZE, PAGE_SIZE + HUGE_SIZE, MAP_PRIVATE | MAP_ANONYMOUS, -1);
	must(try_write(AREA - PAGE_SIZE, 1) && try_write(AREA, 1), "a writable page");
	madvise(AREA, HUGE_SIZE, MADV_COLLAPSE);
}

static void write_protect(int uffd, char *addr, size_t size, bool on)
{
	struct uffdio_writeprotect range = {
		{ (uintptr_t)addr, size }, on ? UFFDIO_WRITEPROTECT_MODE_WP : 0
	};

	must(!ioctl(uffd, UFFDIO_WRITEPROTECT, &range), "UFFDIO_WRITEPROTECT");
}

/* With UFFD_FEATURE_SIGBUS a write that is noticed fails, and needs no handler thread. */
TEST_F(feature, userfaultfd_write_protection)
{
	struct uffdio_api api = { UFFD_API, UFFD_FEATURE_SIGBUS | UFFD_FEATURE_PAGEFAULT_FLAG_WP };
	struct uffdio_register range = {
		{ (uintptr_t)AREA - PAGE_SIZE, PAGE_SIZE + HUGE_SIZE }, UFFDIO_REGISTER_MODE_WP
	};
	int i, huge, uffd = syscall(SYS_userfaultfd, UFFD_USER_MODE_ONLY);

	if (uffd < 0 || ioctl(uffd, UFFDIO_API, &api))
		SKIP(return, "needs CONFIG_USERFAULTFD");

	for (i = 0; select_policy(i); i++) {
		map_both_sizes();
		ASSERT_EQ(0, ioctl(uffd, UFFDIO_REGISTER, &range));
		for (huge = 0; huge < 2; huge++) {
			char *page = huge ? AREA : AREA - PAGE_SIZE;
			size_t size = huge ? HUGE_SIZE : PAGE_SIZE;

			cache_writable(page, 1);
			write_protect(uffd, page, size, true);
			EXPECT_FALSE(write_word(page, 2));
			EXPECT_TRUE(reads(page, 1));
			write_protect(uffd, page, size, false);
			EXPECT_TRUE(write_word(page, 3));
		}
	}
}

/* A huge page has a full flush of its own, so the small one is tried with none around. */
TEST_F(feature, soft_dirty)
{
	int i, huge;

	map_at(AREA, PAGE_SIZE, MAP_PRIVATE | MAP_ANONYMOUS, -1);
	if (!(page_info(AREA) & PAGEMAP_SOFT_DIRTY))
		SKIP(return, "needs CONFIG_MEM_SOFT_DIRTY");

	for (huge = 0; huge < 2; huge++) {
		if (huge)
			map_both_sizes();
		for (i = 0; select_policy(i); i++) {
			cache_writable(AREA, 1);
			ASSERT_EQ(0, write_text("/proc/self/clear_refs", "4"));
			ASSERT_FALSE(page_info(AREA) & PAGEMAP_SOFT_DIRTY);
			ASSERT_TRUE(write_word(AREA, 2));
			EXPECT_TRUE(page_info(AREA) & PAGEMAP_SOFT_DIRTY);
		}
	}
}

static bool same_frame(char *a, char *b)
{
	return !((page_info(a) ^ page_info(b)) & PAGEMAP_FRAME);
}

/* ksmd takes the right to write from both pages, and frees one. */
TEST_F(feature, ksm)
{
	unsigned long tag = (unsigned long)getpid() << 32;
	time_t deadline = time(NULL) + PATIENCE_S;
	int i;

	if (access(KSM_RUN, W_OK))
		SKIP(return, "needs CONFIG_KSM, and root");
	self->ksm_run = strdup(read_text(KSM_RUN));
	ASSERT_EQ(0, write_text(KSM_RUN, "1"));

	for (i = 0; select_policy(i); i++) {
		/* ksmd skips a page more as it ages, so two of different ages may never meet. */
		char *first = AREA + i * HUGE_SIZE, *second = first + PAGE_SIZE;

		map_at(first, 2 * PAGE_SIZE, MAP_PRIVATE | MAP_ANONYMOUS, -1);
		cache_writable(first, ++tag);
		cache_writable(second, tag);
		ASSERT_EQ(0, madvise(first, 2 * PAGE_SIZE, MADV_MERGEABLE));
		/* On a machine that has much else to merge, ksmd may not get here. */
		while (!same_frame(first, second)) {
			if (time(NULL) > deadline)
				SKIP(return, "ksmd did not merge the pages in time");
			ASSERT_TRUE(reads(first, tag) && reads(second, tag));
		}

		ASSERT_TRUE(write_word(first, ~tag));
		EXPECT_FALSE(same_frame(first, second));
		EXPECT_TRUE(reads(second, tag));
		ASSERT_TRUE(write_word(second, 1));
		EXPECT_TRUE(try_kernel_write(first, 2) && reads(first, 2));
		EXPECT_TRUE(reads(second, 1));
	}
}

/* Each page fault takes a page out of the direct map, and flushes that kernel address. */
TEST_F(feature, secretmem)
{
	int i, fd = syscall(SYS_memfd_secret, 0), mem = open("/proc/self/mem", O_RDONLY);
	unsigned long value;

	if (fd < 0)
		SKIP(return, "needs CONFIG_SECRETMEM");
	ASSERT_EQ(0, ftruncate(fd, PAGE_SIZE));

	for (i = 0; select_policy(i); i++) {
		map_at(AREA, PAGE_SIZE, MAP_SHARED, fd);
		ASSERT_TRUE(reads(AREA, i));
		cache_writable(AREA, i + 1);
		EXPECT_EQ(-1, pread(mem, &value, sizeof(value), (uintptr_t)AREA));
		ASSERT_EQ(0, munmap(AREA, PAGE_SIZE));
		EXPECT_FALSE(read_word(AREA, &value));
	}
}

/*
 * Two mappings of a hugetlb file share a PMD table. mprotect() takes one of them off it,
 * and the table lives on. Neither a page in it nor the table itself may stay cached.
 */
TEST_F(feature, hugetlb_pmd_unshare)
{
	char *one = AREA, *other = AREA + 2 * GIGANTIC_SIZE;
	int i, fd;

	if (free_huge_pages(HUGE_SIZE) < 3)
		SKIP(return, "needs three free hugetlb pages");
	fd = memfd_create("huge", MFD_HUGETLB | MFD_HUGE_2MB);

	for (i = 0; select_policy(i); i++) {
		map_at(one, GIGANTIC_SIZE, MAP_SHARED | MAP_NORESERVE, fd);
		map_at(other, GIGANTIC_SIZE, MAP_SHARED | MAP_NORESERVE, fd);
		cache_writable(other + HUGE_SIZE, 1);
		cache_writable(one, 1);
		ASSERT_TRUE(page_info(one + HUGE_SIZE) & PAGEMAP_PRESENT)
			TH_LOG("the table is not shared");

		ASSERT_EQ(0, mprotect(one, GIGANTIC_SIZE, PROT_READ));
		cache_writable(other + 2 * HUGE_SIZE, 1);
		EXPECT_FALSE(write_word(one + 2 * HUGE_SIZE, 2));
		EXPECT_FALSE(write_word(one, 2));
		EXPECT_TRUE(write_word(other, 3) && reads(one, 3));
		ASSERT_EQ(0, munmap(one, 3 * GIGANTIC_SIZE));
	}
}

/* From 2.35 on, glibc registers an area with this signature, this far from the thread pointer. */
#define RSEQ_SIG	0x53053053
extern const ptrdiff_t __rseq_offset;
#pragma weak __rseq_offset

/* The first struct rseq had this size. */
#define RSEQ_MIN_SIZE	32

static int rseq(void *area, unsigned int size, int flags)
{
	return syscall(SYS_rseq, area, size, flags, RSEQ_SIG);
}

/* A thread can have only one area. On x86, glibc's pthread_t is the thread pointer. */
static void drop_libc_rseq(void)
{
	unsigned int size;

	/* The size must be the one that glibc gave, which depends on its version. */
	for (size = RSEQ_MIN_SIZE; &__rseq_offset && size < PAGE_SIZE; size++) {
		if (!rseq((char *)pthread_self() + __rseq_offset, size, RSEQ_FLAG_UNREGISTER))
			break;
	}
}

static unsigned long seen_ids;

static void read_ids(int sig)
{
	read_word(AREA, &seen_ids);
}

/*
 * The kernel writes the CPU's number to the rseq area on its way to a signal handler. Let
 * that write copy the page, so that a flush arises during the exit. A stale entry shows
 * the file's page.
 */
TEST_F(feature, rseq_update_copies_its_page)
{
	struct rseq blank = { .cpu_id = RSEQ_CPU_ID_UNINITIALIZED };
	unsigned long cpu = sched_getcpu();
	int i, fd = memfd_create("rseq", 0);

	ASSERT_EQ(sizeof(blank), write(fd, &blank, sizeof(blank)));
	map_at(AREA, PAGE_SIZE, MAP_PRIVATE, fd);
	drop_libc_rseq();
	if (rseq(AREA, RSEQ_MIN_SIZE, 0))
		SKIP(return, "needs CONFIG_RSEQ");
	signal(SIGUSR1, read_ids);

	for (i = 0; select_policy(i); i++) {
		ASSERT_EQ(0, madvise(AREA, PAGE_SIZE, MADV_DONTNEED));
		ASSERT_TRUE(read_word(AREA, &seen_ids) && read_word(AREA, &seen_ids));
		raise(SIGUSR1);
		EXPECT_EQ(cpu << 32 | cpu, __atomic_load_n(&seen_ids, __ATOMIC_RELAXED));
	}
}

TEST_HARNESS_MAIN
