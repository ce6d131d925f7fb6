// SPDX-License-Identifier: GPL-2.0
/*
 * A page of memfd_secret() leaves the direct map, and must leave the TLB with it. Ask the
 * test CPU whether it has. Run this exempt, for only then is the kernel's PCID loaded.
 */
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "command.h"
#include "lib/access.h"
#include "lib/system.h"
#include "lib/tables.h"

#define NR_PAGES	16

/* The kernel has just cleared each page, through the direct map. */
static void probe(const char *what, int flags, int fd)
{
	char *pages = mmap(NULL, NR_PAGES * PAGE_SIZE, PROT_RW, flags, fd, 0), *page;
	int found = 0;

	must(pages != MAP_FAILED, "mmap");
	for (page = pages; page < pages + NR_PAGES * PAGE_SIZE; page += PAGE_SIZE) {
		must(try_write(page, 1), "a writable page");
		found += lab_command(LAB_IN_REACH, direct_map_base() +
				     (page_info(page) & PAGEMAP_FRAME) * PAGE_SIZE, 0);
	}
	printf("the direct map has %d of %d %s pages\n", found, NR_PAGES, what);
}

int main(void)
{
	int fd = syscall(SYS_memfd_secret, 0);

	must(fd >= 0 && !ftruncate(fd, NR_PAGES * PAGE_SIZE), "memfd_secret");
	must(!why_no_kernel_tables(), "/proc/kcore");
	pin_to_cpu(0);
	probe("ordinary", MAP_PRIVATE | MAP_ANONYMOUS, -1);
	probe("secret", MAP_SHARED, fd);
	return 0;
}
