// SPDX-License-Identifier: GPL-2.0
/*
 * Count the user TLB entries that four processes lose while a fifth makes the
 * kernel flush its own addresses. Prints a JSON object for each kind of churn.
 *
 * It needs a TLB that evicts nothing, and no speculative fills.
 */
#include <asm/ldt.h>
#include <err.h>
#include <linux/filter.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "command.h"
#include "lib/module.h"
#include "lib/system.h"

#define NR_VICTIMS	4
#define NR_PAGES	128
/* Enough for two lazy purges, which come every 32 MiB on one CPU. */
#define ROUNDS		1024
#define WARM_UP		64

static int ask[NR_VICTIMS][2], answer[2];

/* An interrupt would add the kernel's misses, and it shows as a read of CR3 if PTI is on. */
static uint64_t misses_of_store(char *addr)
{
	uint64_t entries = lab_command(LAB_COUNT, LAB_CR3_READS, 0);
	uint64_t misses = lab_command(LAB_COUNT, LAB_TLB_MISSES, 0);

	__atomic_store_n(addr, 1, __ATOMIC_RELAXED);
	misses = lab_command(LAB_COUNT, LAB_TLB_MISSES, 0) - misses;
	return lab_command(LAB_COUNT, LAB_CR3_READS, 0) == entries ? misses : 0;
}

static void run_victim(int fd)
{
	char *pages = mmap(NULL, NR_PAGES * PAGE_SIZE, PROT_READ | PROT_WRITE,
			   MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
	uint64_t misses;
	int i;

	while (read(fd, &i, 1) == 1) {
		misses = 0;
		for (i = 0; i < NR_PAGES; i++)
			misses += misses_of_store(pages + i * PAGE_SIZE);
		if (write(answer[1], &misses, sizeof(misses)) < 0)
			break;
	}
	_exit(0);
}

static void nothing(void)
{
}

/* Each call replaces 64 KiB from vmalloc. The purges are long flushes. */
static void replace_ldt(void)
{
	struct user_desc last = { .entry_number = LDT_ENTRIES - 1, .limit = 1 };

	if (syscall(SYS_modify_ldt, 0x11, &last, sizeof(last)))
		err(1, "modify_ldt");
}

/* Each call makes a page from vmalloc read-only, which ends in flush_tlb_all(). */
static void replace_filter(void)
{
	struct sock_filter code = BPF_STMT(BPF_RET | BPF_K, 0);
	struct sock_fprog filter = { .len = 1, .filter = &code };
	static int fd;

	fd = fd ?: socket(AF_INET, SOCK_DGRAM, 0);
	if (setsockopt(fd, SOL_SOCKET, SO_ATTACH_FILTER, &filter, sizeof(filter)))
		err(1, "SO_ATTACH_FILTER");
}

/* Each call flushes one page from vmalloc. */
static void remap_page(void)
{
	if (write_text(MODULE_DEBUGFS "vmalloc", "1"))
		errx(1, "cannot remap the test module's page");
}

static void measure(const char *name, void (*churn)(void))
{
	uint64_t lost = 0, misses;
	int round, i;

	for (round = -WARM_UP; round < ROUNDS; round++) {
		churn();
		for (i = 0; i < NR_VICTIMS; i++) {
			if (write(ask[i][1], "", 1) != 1 ||
			    read(answer[0], &misses, sizeof(misses)) != sizeof(misses))
				err(1, "a process does not answer");
			lost += round < 0 ? 0 : misses;
		}
	}
	printf("{\"churn\": \"%s\", \"lost\": %lu}\n", name, lost);
}

int main(void)
{
	int i;

	if (lab_command(LAB_HELLO, 0, 0) != LAB_LEAF)
		errx(1, "this is not the test CPU");
	pin_to_cpu(0);
	if (pipe(answer))
		err(1, "pipe");
	for (i = 0; i < NR_VICTIMS; i++) {
		if (pipe(ask[i]))
			err(1, "pipe");
		if (!fork()) {
			close(ask[i][1]);
			run_victim(ask[i][0]);
		}
	}

	measure("idle", nothing);
	measure("vmalloc", replace_ldt);
	if (!access(MODULE_DEBUGFS, F_OK))
		measure("page", remap_page);
	/* Last, as the filters are freed later, each with a full flush. */
	measure("protection", replace_filter);

	/* The library's exit handler waits until the victims are gone. */
	for (i = 0; i < NR_VICTIMS; i++)
		close(ask[i][1]);
	return 0;
}
