// SPDX-License-Identifier: GPL-2.0
/* The operations that a mix is made of. The table at the end lists them. */
#include <linux/futex.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "lib/system.h"
#include "ops.h"

#define MAX_PAGES	512
#define TLB_SETS	128

/* Room for @pages that shares no page table. $LAYOUT decides which TLB set it starts in. */
static char *new_place(long pages)
{
	static unsigned long next = 1UL << 40;
	char *place = (char *)next + (1 + random() % TLB_SETS) * PAGE_SIZE;

	next += (pages * PAGE_SIZE / HUGE_SIZE + 3) * HUGE_SIZE;
	return place;
}

static void __attribute__((constructor)) seed_places(void)
{
	srandom(atoi(getenv("LAYOUT") ?: "1"));
}

static char *map_only(char *addr, long pages, int flags, int fd)
{
	flags |= MAP_FIXED_NOREPLACE | (fd < 0 ? MAP_ANONYMOUS : 0);
	must(mmap(addr, pages * PAGE_SIZE, PROT_RW, flags, fd, 0) == addr, "mmap");
	return addr;
}

static char *map_at(char *addr, long pages, int flags, int fd)
{
	madvise(map_only(addr, pages, flags, fd), pages * PAGE_SIZE, MADV_NOHUGEPAGE);
	return addr;
}

char *new_pages(long pages)
{
	return map_at(new_place(2 * pages), pages, MAP_PRIVATE, -1);
}

void read_pages(const char *start, long pages)
{
	while (pages--)
		__atomic_load_n(start + pages * PAGE_SIZE, __ATOMIC_RELAXED);
}

void write_pages(char *start, long pages)
{
	while (pages--)
		__atomic_store_n(start + pages * PAGE_SIZE, 1, __ATOMIC_RELAXED);
}

void set_priority(int priority)
{
	struct sched_param param = { priority };

	must(!sched_setscheduler(0, SCHED_FIFO, &param), "sched_setscheduler");
}

pid_t fork_urgent(void)
{
	pid_t pid = fork();

	must(pid >= 0, "fork");
	if (pid) {
		sched_yield();
		return pid;
	}
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	set_priority(2);
	return 0;
}

static void reprotect(char *start, size_t length)
{
	must(!mprotect(start, length, PROT_READ) && !mprotect(start, length, PROT_RW), "mprotect");
}

static void discard(char *start, long pages)
{
	must(!madvise(start, pages * PAGE_SIZE, MADV_DONTNEED), "madvise");
}

static void map_zero_pages(char *start, long pages)
{
	discard(start, pages);
	read_pages(start, pages);
}

static void use_once(char *addr, long pages, int flags, int fd)
{
	write_pages(map_only(addr, pages, flags, fd), pages);
	must(!munmap(addr, pages * PAGE_SIZE), "munmap");
}

static void run_guard(struct op *op)
{
	reprotect(op->area, op->size * PAGE_SIZE);
}

static void run_protect(struct op *op)
{
	run_guard(op);
	write_pages(op->area, op->size);
}

static void set_up_huge(struct op *op)
{
	long pages = op->size * HUGE_SIZE / PAGE_SIZE;

	op->area = (char *)((unsigned long)new_place(pages) & -HUGE_SIZE);
	write_pages(map_only(op->area, pages, MAP_PRIVATE, -1), pages);
	must(!madvise(op->area, op->size * HUGE_SIZE, MADV_COLLAPSE), "MADV_COLLAPSE");
}

static void run_huge(struct op *op)
{
	reprotect(op->area, op->size * HUGE_SIZE);
	write_pages(op->area, 1);
}

static void run_drop(struct op *op)
{
	write_pages(op->area, op->size);
	discard(op->area, op->size);
}

/* These pages share the page table of @area. */
static void run_anon(struct op *op)
{
	use_once(op->area + (op->size + 1) * PAGE_SIZE, op->size, MAP_PRIVATE, -1);
}

static void run_table(struct op *op)
{
	use_once(op->vacant, op->size, MAP_PRIVATE, -1);
}

static void run_file(struct op *op)
{
	use_once(op->vacant, op->size, MAP_SHARED, op->fd);
}

static void run_private(struct op *op)
{
	use_once(op->vacant, op->size, MAP_PRIVATE, op->fd);
}

static void run_populate(struct op *op)
{
	use_once(op->vacant, op->size, MAP_SHARED | MAP_POPULATE, op->fd);
}

static void run_punch(struct op *op)
{
	write_pages(op->shared, op->size);
	must(!madvise(op->shared, op->size * PAGE_SIZE, MADV_REMOVE), "madvise");
}

static void run_move(struct op *op)
{
	size_t length = op->size * PAGE_SIZE;
	char *to = op->vacant;

	must(mremap(op->area, length, length, MREMAP_MAYMOVE | MREMAP_FIXED, to) == to, "mremap");
	op->vacant = op->area;
	op->area = to;
	write_pages(to, op->size);
}

static void run_cow(struct op *op)
{
	map_zero_pages(op->area, op->size);
	write_pages(op->area, op->size);
}

static void store_bytes(struct op *op, long step)
{
	struct iovec parts[op->size];
	long i;

	discard(op->area, step * op->size);
	for (i = 0; i < op->size; i++) {
		parts[i] = (struct iovec){ op->area + i * step * PAGE_SIZE, 1 };
		read_pages(parts[i].iov_base, 1);
	}
	must(preadv(op->fd, parts, op->size, 0) == op->size, "preadv");
}

static void run_store(struct op *op)
{
	store_bytes(op, 1);
}

static void set_up_scatter(struct op *op)
{
	op->area = new_pages(2 * op->size);
}

static void run_scatter(struct op *op)
{
	store_bytes(op, 2);
}

static void run_read(struct op *op)
{
	must(pread(op->fd, op->area, op->size * PAGE_SIZE, 0) == op->size * PAGE_SIZE, "pread");
}

static void set_up_wake(struct op *op)
{
	if (fork_urgent())
		return;
	while (!syscall(SYS_futex, op->shared + sizeof(int), FUTEX_WAIT, 0, NULL))
		;
	_exit(1);
}

/* One call copies the zero page to store a word there, and then wakes the other process. */
static void run_wake(struct op *op)
{
	int store = FUTEX_OP(FUTEX_OP_SET, 1, FUTEX_OP_CMP_EQ, 1);
	long i;

	map_zero_pages(op->area, op->size);
	for (i = 0; i < op->size; i++)
		must(syscall(SYS_futex, op->shared + sizeof(int), FUTEX_WAKE_OP, 1, 0,
			     op->area + i * PAGE_SIZE, store) == 1, "futex");
}

static void set_up_switch(struct op *op)
{
	char byte;

	must(!pipe(op->pipes[0]) && !pipe(op->pipes[1]), "pipe");
	if (fork_urgent())
		return;
	while (read(op->pipes[0][0], &byte, 1) == 1 && write(op->pipes[1][1], &byte, 1) == 1)
		read_pages(op->area, op->size);
	_exit(1);
}

static void run_switch(struct op *op)
{
	char byte = 0;

	must(write(op->pipes[0][1], &byte, 1) == 1 && read(op->pipes[1][0], &byte, 1) == 1, "pipe");
}

static void run_fork(struct op *op)
{
	pid_t pid = fork();

	if (!pid)
		_exit(0);
	must(pid > 0 && waitpid(pid, NULL, 0) == pid, "fork");
	write_pages(op->area, op->size);
}

static void *short_thread(void *op)
{
	run_drop(op);
	return NULL;
}

static void run_spawn(struct op *op)
{
	pthread_t id;

	must(!pthread_create(&id, NULL, short_thread, op) && !pthread_join(id, NULL), "a thread");
}

static void run_call(struct op *op)
{
	long i;

	for (i = 0; i < op->size; i++)
		getppid();
}

/* What each does with N pages */
const struct op_kind op_kinds[] = {
	/* Take write access and give it back. "protect" then writes to them. */
	{ "guard", MAX_PAGES, run_guard },
	{ "protect", MAX_PAGES, run_protect },
	{ "huge", 4, run_huge, set_up_huge },
	/* Write, and then MADV_DONTNEED, or MADV_REMOVE on a file */
	{ "drop", MAX_PAGES, run_drop },
	{ "punch", MAX_PAGES, run_punch },
	/* Map, write and unmap. All but the first have a page table to themselves. */
	{ "anon", MAX_PAGES, run_anon },
	{ "table", MAX_PAGES, run_table },
	{ "file", MAX_PAGES, run_file },
	{ "private", MAX_PAGES, run_private },
	{ "populate", MAX_PAGES, run_populate },
	/* mremap(), and write */
	{ "move", MAX_PAGES, run_move },
	/* Copy on write: in user mode, in one call, in one call with gaps, and before a switch */
	{ "cow", MAX_PAGES, run_cow },
	{ "store", MAX_PAGES, run_store },
	{ "scatter", MAX_PAGES, run_scatter, set_up_scatter },
	{ "wake", MAX_PAGES, run_wake, set_up_wake },
	/* The kernel copies a file into them. */
	{ "read", MAX_PAGES, run_read },
	/* Another process reads them, the parent of a fork writes them, a new thread drops them. */
	{ "switch", MAX_PAGES, run_switch, set_up_switch },
	{ "fork", MAX_PAGES, run_fork },
	{ "spawn", MAX_PAGES, run_spawn },
	/* N system calls that do nothing */
	{ "call", MAX_PAGES, run_call },
	{ }
};

void set_up(struct op *op)
{
	op->area = new_pages(op->size);
	op->vacant = new_place(op->size);
	op->fd = memfd_create("mix", 0);
	must(!ftruncate(op->fd, op->size * PAGE_SIZE), "ftruncate");
	op->shared = map_at(new_place(op->size), op->size, MAP_SHARED, op->fd);
	write_pages(op->shared, op->size);
	if (op->kind->set_up)
		op->kind->set_up(op);
	/* After any fork, so that the pages are this process's own */
	write_pages(op->area, op->size);
}
