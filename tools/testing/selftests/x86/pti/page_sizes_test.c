// SPDX-License-Identifier: GPL-2.0
/*
 * Once a page has lost a right, neither user mode nor the kernel can use it.
 *
 * With PTI the two have TLB entries of their own for each user page, and different code
 * flushes them. So try each size of page with each way to a flush: under each policy, with
 * lengths on both sides of each limit, and with the flush coming from this CPU or another.
 */
#include <linux/memfd.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>

#include "../../kselftest_harness.h"
#include "lib/access.h"
#include "lib/policy.h"

#define AREA		((char *)(1UL << 40))
#define ELSEWHERE	((char *)(2UL << 40))

/* The kernel PCID is flushed whole above 8 pages, and both are above 33. */
static const int lengths[] = { 1, 2, 8, 9, 33, 34 };

struct kind {
	size_t size;
	/* For memfd_create(), or 0 for anonymous memory */
	unsigned int hugetlb;
	int max_pages;
};

static const struct kind *kind;
static int file, nr_pages;

static size_t length(void)
{
	return nr_pages * kind->size;
}

static char *last_page(void)
{
	return AREA + length() - kind->size;
}

/* A flush covers all from the first page to the last, so only those and the second exist. */
static char *page_below(char *page)
{
	return page == AREA ? NULL : page == AREA + kind->size ? AREA : AREA + kind->size;
}

/* Returns whether the pages have their size. */
static bool map_pages(void)
{
	int flags = MAP_NORESERVE | (file < 0 ? MAP_PRIVATE | MAP_ANONYMOUS : MAP_SHARED);
	bool thp = file < 0 && kind->size > PAGE_SIZE;
	char *page;

	must(mmap(AREA, length(), PROT_RW, flags | MAP_FIXED, file, 0) == AREA, "mmap");
	madvise(AREA, length(), thp ? MADV_HUGEPAGE : MADV_NOHUGEPAGE);
	for (page = last_page(); page; page = page_below(page)) {
		if (!try_write(page, 1) || (thp && madvise(page, kind->size, MADV_COLLAPSE)))
			return false;
	}
	return true;
}

static void protect(void)	{ must(!mprotect(AREA, length(), PROT_READ), "mprotect"); }
static void hide(void)		{ must(!mprotect(AREA, length(), PROT_NONE), "mprotect"); }
static void allow(void)		{ must(!mprotect(AREA, length(), PROT_RW), "mprotect"); }
static void unmap(void)		{ must(!munmap(AREA, length()), "munmap"); }
static void map_again(void)	{ must(map_pages(), "no page to be had"); }

static void move(char *from, char *to)
{
	must(mremap(from, length(), length(), MREMAP_MAYMOVE | MREMAP_FIXED, to) == to, "mremap");
}

static void move_away(void)	{ move(AREA, ELSEWHERE); }
static void move_back(void)	{ move(ELSEWHERE, AREA); }

/* The last two free page tables, which takes a flush on another path. */
static const struct change {
	const char *name;
	void (*make)(void);
	void (*undo)(void);
	bool stays_readable;
} changes[] = {
	{ "PROT_READ", protect, allow, true },
	{ "PROT_NONE", hide, allow },
	{ "mremap()", move_away, move_back },
	{ "munmap()", unmap, map_again },
};

/* Who makes the change: the test itself, or another CPU while the test runs or sleeps */
enum origin { ITSELF, WHILE_RUNNING, WHILE_ASLEEP };
static const char * const origins[] = { "itself", "another CPU", "another CPU while asleep" };

static sem_t asked, answered;
static const struct change *request;
static atomic_bool done;

static void *other_thread(void *unused)
{
	pin_to_cpu(1);
	while (!sem_wait(&asked)) {
		request->make();
		done = true;
		sem_post(&answered);
	}
	return NULL;
}

static void make_change(const struct change *change, enum origin origin)
{
	if (origin == ITSELF) {
		change->make();
		return;
	}

	request = change;
	done = false;
	sem_post(&asked);
	while (origin == WHILE_RUNNING && !done)
		__builtin_ia32_pause();
	sem_wait(&answered);
}

/* Returns the access that still works, or NULL. */
static const char *stale_access(const struct change *change, enum origin origin)
{
	unsigned long value;
	char *page;
	int pass;

	/* The first pass takes the page faults. */
	for (pass = 0; pass < 2; pass++) {
		for (page = last_page(); page; page = page_below(page))
			must(try_kernel_write(page, 1) && try_write(page, 1), "a writable page");
	}
	make_change(change, origin);

	/* A page fault drops the entry that caused it, so each page gets one try in each mode. */
	for (page = last_page(); page; page = page_below(page)) {
		if (change->stays_readable ? try_write(page, 2) : try_read(page, &value))
			return "user mode";
		if (change->stays_readable && try_kernel_write(page, 2))
			return "copy_to_user()";
		if (!change->stays_readable && try_kernel_read(page, &value))
			return "copy_from_user()";
	}
	return NULL;
}

static void check_changes(struct __test_metadata *_metadata, enum origin origin)
{
	const struct change *change;
	const char *stale;
	int i;

	for (i = 0; i < nr_policies; i++) {
		set_policy(policies[i]);
		for (change = changes; change < changes + ARRAY_SIZE(changes); change++) {
			stale = stale_access(change, origin);
			ASSERT_EQ(NULL, stale)
				TH_LOG("%s works after %s of %d pages by %s, under policy %s",
				       stale, change->name, nr_pages, origins[origin], policies[i]);
			change->undo();
		}
	}
}

FIXTURE(size) {};

FIXTURE_VARIANT(size) {
	struct kind kind;
};

FIXTURE_VARIANT_ADD(size, small)	{ { PAGE_SIZE, 0, 34 } };
FIXTURE_VARIANT_ADD(size, thp)		{ { HUGE_SIZE, 0, 34 } };
FIXTURE_VARIANT_ADD(size, hugetlb)	{ { HUGE_SIZE, MFD_HUGETLB | MFD_HUGE_2MB, 34 } };
FIXTURE_VARIANT_ADD(size, gigantic)	{ { GIGANTIC_SIZE, MFD_HUGETLB | MFD_HUGE_1GB, 2 } };

FIXTURE_SETUP(size)
{
	int needed;

	catch_faults();
	sem_init(&asked, 0, 0);
	sem_init(&answered, 0, 0);
	kind = &variant->kind;
	file = -1;
	if (!kind->hugetlb)
		return;

	/* The file keeps the last page of each length. */
	needed = kind->max_pages < ARRAY_SIZE(lengths) ? kind->max_pages : ARRAY_SIZE(lengths);
	if (free_huge_pages(kind->size) < needed)
		SKIP(return, "needs %d free hugetlb pages of %zu MiB", needed, kind->size >> 20);
	file = memfd_create("huge", kind->hugetlb);
	ASSERT_GE(file, 0);
}

FIXTURE_TEARDOWN(size)
{
	set_policy(initial_policy);
}

TEST_F_TIMEOUT(size, loses_its_rights, 240)
{
	enum origin origin, last = nr_cpus() > 1 ? WHILE_ASLEEP : ITSELF;
	pthread_t thread;
	int i;

	ASSERT_EQ(0, pthread_create(&thread, NULL, other_thread, NULL));
	pin_to_cpu(0);

	for (i = 0; i < ARRAY_SIZE(lengths) && lengths[i] <= kind->max_pages; i++) {
		nr_pages = lengths[i];
		if (!map_pages())
			SKIP(return, "no such pages to be had");
		for (origin = ITSELF; origin <= last; origin++)
			check_changes(_metadata, origin);
	}
}

TEST_HARNESS_MAIN
