// SPDX-License-Identifier: GPL-2.0
/*
 * Eject the guest's memory module while this process is using pages on it. The kernel
 * moves them away, and takes the module out of the direct map. Its memory must be online
 * and movable.
 */
#include <err.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "lib/access.h"
#include "lib/system.h"
#include "lib/tables.h"

#define AREA		((char *)(1UL << 40))
#define AREA_SIZE	(2 * HUGE_SIZE)
#define STEP		(16 * PAGE_SIZE)
/* QEMU puts the module here, in a guest that has less. */
#define MODULE_START	(4ULL << 30)
#define MODULE		"/sys/bus/acpi/devices/PNP0C80:00/"

static int pages_on_module(void)
{
	int count = 0;
	char *page;

	for (page = AREA; page < AREA + AREA_SIZE; page += STEP)
		count += (page_info(page) & PAGEMAP_FRAME) * PAGE_SIZE >= MODULE_START;
	return count;
}

/* User mode and the kernel take turns to write, so that a stale entry of either shows. */
static void use_pages(void)
{
	static unsigned long round;
	unsigned long value;
	char *page;

	for (page = AREA; page < AREA + AREA_SIZE; page += STEP) {
		if (!try_read(page, &value) || value != round ||
		    !try_kernel_read(page, &value) || value != round ||
		    !(round % 2 ? try_write : try_kernel_write)(page, round + 1))
			errx(1, "a page has lost its contents");
	}
	round++;
}

static bool in_direct_map(void)
{
	return last_entry(KERNEL_TABLES, direct_map_base() + MODULE_START) & PTE_PRESENT;
}

int main(void)
{
	must(!why_no_kernel_tables(), "/proc/kcore");
	must(mmap(AREA, AREA_SIZE, PROT_RW, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) == AREA,
	     "mmap");
	madvise(AREA, HUGE_SIZE, MADV_NOHUGEPAGE);
	madvise(AREA + HUGE_SIZE, HUGE_SIZE, MADV_HUGEPAGE);
	catch_faults();
	memset(AREA, 0, AREA_SIZE);
	use_pages();
	if (!pages_on_module() || !in_direct_map())
		errx(1, "the module is not in use");

	/* The file waits for nothing, and a kernel thread does the work. */
	must(!write_text(MODULE "eject", "1"), "eject");
	while (strcmp(read_text(MODULE "status") ?: "", "0"))
		use_pages();
	use_pages();
	if (pages_on_module() || in_direct_map())
		errx(1, "the module is still mapped");
	puts("the pages have outlived their memory");
	return 0;
}
