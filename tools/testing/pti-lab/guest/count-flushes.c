// SPDX-License-Identifier: GPL-2.0
/*
 * A flush too many gives no wrong result, so count them. For each operation, print how many
 * the test CPU has seen, and how far the one line of pti/stats that concerns it has moved.
 *
 * It needs one CPU, PCID and INVPCID, the policy "auto" and the selftests' module.
 */
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>
#include <sys/sendfile.h>
#include <unistd.h>

#include "command.h"
#include "lib/module.h"
#include "lib/system.h"

#define NR_PAGES	100
#define TRIES		5

static const enum lab_event events[] = { LAB_INVLPGS, LAB_CR3_FLUSHING_WRITES, LAB_INVPCID_ALL };
#define NR_EVENTS	(sizeof(events) / sizeof(*events))

static char *area;
static int file, to_partner[2], from_partner[2];

static void drop(int first, int pages)
{
	must(!madvise(area + first * PAGE_SIZE, pages * PAGE_SIZE, MADV_DONTNEED), "madvise");
}

static void round_trip(void)
{
	char byte = 0;

	must(write(to_partner[1], &byte, 1) == 1 && read(from_partner[0], &byte, 1) == 1, "a pipe");
}

/* It has the higher priority, so that it runs before the exit of the call that wakes it. */
static void start_partner(void)
{
	struct sched_param urgent = { 1 };
	char byte;

	must(!pipe(to_partner) && !pipe(from_partner), "pipe");
	if (fork())
		return;
	must(!sched_setscheduler(0, SCHED_FIFO, &urgent), "sched_setscheduler");
	close(to_partner[1]);
	while (read(to_partner[0], &byte, 1) == 1 && write(from_partner[1], &byte, 1) == 1)
		;
	_exit(0);
}

static void nothing(void)	{ }
static void drop_8(void)	{ drop(1, 8); }
static void drop_9(void)	{ drop(1, 9); }
/* The first page is a VMA of its own, so this queues a range and then flushes all. */
static void drop_all(void)	{ drop(0, NR_PAGES); }
static void kernel_page(void)	{ must(!write_text(MODULE_DEBUGFS "vmalloc", "1"), "remap"); }
static void kernel_range(void)	{ must(!write_text(MODULE_DEBUGFS "vmalloc", "64"), "remap"); }
static void global_page(void)	{ must(read_text(MODULE_DEBUGFS "stale_pte"), "stale_pte"); }

static void map_zero_page(void)
{
	drop(0, 1);
	must(!__atomic_load_n(area, __ATOMIC_RELAXED), "a dropped page");
}

/* One call wakes the partner, and copies the zero page to store its new offset there. */
static void flush_and_switch(void)
{
	char byte;

	must(sendfile(to_partner[1], file, (off_t *)area, 1) == 1, "sendfile");
	must(read(from_partner[0], &byte, 1) == 1, "a pipe");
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
	printf("%s: %lld pages, %lld PCIDs, %lld whole; %s %lld\n", name, least[0], least[1],
	       least[2], stat, least[3]);
}

int main(void)
{
	start_partner();
	file = memfd_create("byte", 0);
	must(!ftruncate(file, 1), "a file");
	area = mmap(NULL, NR_PAGES * PAGE_SIZE, PROT_RW, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	must(area != MAP_FAILED && !madvise(area, PAGE_SIZE, MADV_DONTDUMP), "mmap");

	measure("8 pages", nothing, drop_8, "kpcids_flushed");
	measure("9 pages", nothing, drop_9, "kpcids_flushed");
	measure("a page and then all", nothing, drop_all, "widened_by_full_flush");
	measure("a switch before the exit", map_zero_page, flush_and_switch, "flushes_resumed");
	measure("a switch after a kernel flush", kernel_page, round_trip, "kpcids_refreshed");
	measure("a later switch", nothing, round_trip, "kpcids_refreshed");
	measure("a Global kernel page", nothing, global_page, "kernel_global_ranges");
	measure("a later kernel range", nothing, kernel_range, "kernel_ranges");

	/* The library's exit handler waits until the partner is gone. */
	close(to_partner[1]);
	return 0;
}
