// SPDX-License-Identifier: GPL-2.0
/*
 * A flush too many gives no wrong result, so count them. For each operation, print how many
 * the test CPU has seen, and how far the one line of pti/stats that concerns it has moved.
 *
 * It needs one CPU and the default policy. With the argument "kernel" it goes on to flushes of
 * kernel addresses, which need the selftests' module.
 */
#include <linux/futex.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "command.h"
#include "lib/module.h"
#include "lib/system.h"

#define NR_PAGES	100
#define TRIES		5
/* Shared pages are flushed once for each page table. */
#define IN_ONE_TABLE	((void *)(1UL << 40))
#define ALONE		(IN_ONE_TABLE + 2 * HUGE_SIZE)

static const enum lab_event events[] = {
	LAB_INVLPGS, LAB_INVPCID_ADDRESS, LAB_CR3_FLUSHING_WRITES, LAB_INVPCID_ALL,
};

#define NR_EVENTS	(sizeof(events) / sizeof(*events))

static char *area, *shared;
static int *done, to_partner[2], from_partner[2];

static void *map(void *addr, int pages, int flags)
{
	addr = mmap(addr, pages * PAGE_SIZE, PROT_RW, flags | MAP_ANONYMOUS, -1, 0);
	must(addr != MAP_FAILED, "mmap");
	return addr;
}

static void drop(int first, int pages)
{
	must(!madvise(area + first * PAGE_SIZE, pages * PAGE_SIZE, MADV_DONTNEED), "madvise");
}

static void round_trip(void)
{
	char byte = 0;

	must(write(to_partner[1], &byte, 1) == 1 && read(from_partner[0], &byte, 1) == 1, "a pipe");
}

/* The child has the higher priority, so it runs before the exit of a call that wakes it. */
static pid_t fork_urgent(void)
{
	struct sched_param urgent = { 1 };
	pid_t pid = fork();

	must(!pid || !sched_setscheduler(pid, SCHED_FIFO, &urgent), "sched_setscheduler");
	return pid;
}

static void start_sleeper(void)
{
	done = map(NULL, 1, MAP_SHARED);
	if (fork_urgent())
		return;
	while (syscall(SYS_futex, done, FUTEX_WAIT, 0, NULL) == 0)
		;
	_exit(0);
}

static void start_partner(void)
{
	char byte;

	must(!pipe(to_partner) && !pipe(from_partner), "pipe");
	if (fork_urgent())
		return;
	close(to_partner[1]);
	while (read(to_partner[0], &byte, 1) == 1 && write(from_partner[1], &byte, 1) == 1)
		;
	_exit(0);
}

static void nothing(void)	{ }
static void drop_1(void)	{ drop(1, 1); }
static void drop_2(void)	{ drop(1, 2); }
static void drop_8(void)	{ drop(1, 8); }
static void drop_9(void)	{ drop(1, 9); }
static void fill_shared(void)	{ memset(shared, 1, NR_PAGES * PAGE_SIZE); }
static void kernel_page(void)	{ must(!write_text(MODULE_DEBUGFS "vmalloc", "1"), "remap"); }
static void kernel_range(void)	{ must(!write_text(MODULE_DEBUGFS "vmalloc", "64"), "remap"); }
static void purge(void)		{ must(!write_text(MODULE_DEBUGFS "purge", "1"), "purge"); }
static void global_page(void)	{ must(read_text(MODULE_DEBUGFS "stale_pte"), "stale_pte"); }

/* The first page is a VMA of its own, so this queues a range and then flushes all. */
static void drop_all(void)
{
	must(!madvise(shared, NR_PAGES * PAGE_SIZE, MADV_REMOVE), "madvise");
}

static void map_alone(void)
{
	*(char *)map(ALONE, 1, MAP_SHARED | MAP_FIXED_NOREPLACE) = 1;
}

/* This flushes the page, and then its table. */
static void unmap_alone(void)
{
	must(!munmap(ALONE, PAGE_SIZE), "munmap");
}

static void map_zero_pages(void)
{
	drop(0, 2);
	must(!__atomic_load_n(area, __ATOMIC_RELAXED) &&
	     !__atomic_load_n(area + PAGE_SIZE, __ATOMIC_RELAXED), "a dropped page");
}

/* One call copies the zero page twice, to store a word across the two. */
static void store_across(void)
{
	must(!syscall(SYS_rt_sigprocmask, SIG_BLOCK, NULL, area + PAGE_SIZE - 4, 8), "sigprocmask");
}

/* One call copies the zero page to store a word there, and then wakes the sleeper. */
static void flush_and_switch(void)
{
	int store = FUTEX_OP(FUTEX_OP_SET, 1, FUTEX_OP_CMP_EQ, 1);

	must(syscall(SYS_futex, done, FUTEX_WAKE_OP, 1, 0, area, store) == 1, "futex");
}

/* The least of a few tries is one that nothing else fell into. */
static void measure(const char *name, void (*prepare)(void), void (*run)(void), const char *stat)
{
	long long least[NR_EVENTS + 1], count[NR_EVENTS + 1];
	int i, try;

	for (try = 0; try < TRIES; try++) {
		memset(area, 1, NR_PAGES * PAGE_SIZE);
		round_trip();
		round_trip();
		prepare();

		count[NR_EVENTS] = pti_stat(stat);
		for (i = 0; i < NR_EVENTS; i++)
			count[i] = lab_command(LAB_COUNT, events[i], 0);
		run();
		for (i = 0; i < NR_EVENTS; i++)
			count[i] = lab_command(LAB_COUNT, events[i], 0) - count[i];
		count[NR_EVENTS] = pti_stat(stat) - count[NR_EVENTS];

		for (i = 0; i <= NR_EVENTS; i++)
			least[i] = try ? MIN(least[i], count[i]) : count[i];
	}
	printf("%s: %lld+%lld pages, %lld PCIDs, %lld whole; %s %lld\n", name, least[0], least[1],
	       least[2], least[3], stat, least[4]);
}

static void measure_kernel_flushes(void)
{
	measure("a switch after a kernel flush", kernel_page, round_trip, "kpcids_refreshed");
	measure("a later switch", nothing, round_trip, "kpcids_refreshed");
	/* The module's init code is freed late, and a purge that includes it is stock's. */
	usleep(500000);
	measure("a Global kernel page", purge, global_page, "kernel_global_ranges");
	measure("a later kernel range", nothing, kernel_range, "kernel_ranges");
}

int main(int argc, char **argv)
{
	start_sleeper();
	start_partner();
	area = map(NULL, NR_PAGES, MAP_PRIVATE);
	shared = map(IN_ONE_TABLE, NR_PAGES, MAP_SHARED | MAP_FIXED_NOREPLACE);
	map(shared, 1, MAP_SHARED | MAP_FIXED);

	measure("1 page", nothing, drop_1, "pages_queued");
	measure("2 pages", nothing, drop_2, "pages_queued");
	measure("8 pages", nothing, drop_8, "kpcids_flushed");
	measure("9 pages", nothing, drop_9, "kpcids_flushed");
	measure("a page and then the next", map_zero_pages, store_across, "ranges_merged");
	measure("a page and then its table", map_alone, unmap_alone, "ranges_drained");
	measure("a page and then all", fill_shared, drop_all, "widened_by_full_flush");
	measure("a switch before the exit", map_zero_pages, flush_and_switch, "flushes_resumed");
	if (argc > 1 && !strcmp(argv[1], "kernel"))
		measure_kernel_flushes();

	/* The library's exit handler waits until both are gone. */
	close(to_partner[1]);
	*done = 1;
	syscall(SYS_futex, done, FUTEX_WAKE, 1);
	return 0;
}
