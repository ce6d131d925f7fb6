// SPDX-License-Identifier: GPL-2.0
/*
 * No process sees what another keeps at the same address.
 *
 * With pti_user_global=on a CR3 write does not part two processes, and only a
 * flush does. Each process here has a page of data and one of code at fixed
 * addresses, with a tag of its own in both.
 */
#include <err.h>
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <stdatomic.h>

#include "../../kselftest_harness.h"
#include "lib/access.h"
#include "lib/kcore.h"
#include "lib/module.h"
#include "lib/promote.h"

#define DATA		((void *)(1UL << 40))
#define CODE		(DATA + PAGE_SIZE)
#define ROUNDS		10

/* In the environment, it makes this program the other side of an exec. */
#define AFTER_EXEC	"PTI_AFTER_EXEC"

static void map_at(void *addr, size_t size)
{
	must(mmap(addr, size, PROT_RW, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) == addr,
	     "mmap");
}

/* Whether both pages show @tag. It leaves them in the TLB. */
static bool sees(unsigned int tag)
{
	unsigned long value;

	return try_read(DATA, &value) && value == tag && ((unsigned int (*)(void))CODE)() == tag;
}

static bool sees_nothing(void)
{
	unsigned long value;

	return !try_read(DATA, &value) && !try_read(CODE, &value);
}

/* Get two new pages, and return their tag. No page table is freed for it. */
static unsigned int claim(void)
{
	static unsigned int count;
	unsigned int tag = getpid() << 8 | (++count & 0xff);

	if (mprotect(DATA, 2 * PAGE_SIZE, PROT_RW))
		map_at(DATA, 3 * PAGE_SIZE);
	must(!madvise(DATA, 2 * PAGE_SIZE, MADV_DONTNEED), "madvise");
	*(unsigned long *)DATA = tag;
	/* mov $tag, %eax; ret */
	*(unsigned long *)CODE = 0xb8 | (unsigned long)tag << 8 | 0xc3UL << 40;
	must(!mprotect(CODE, PAGE_SIZE, PROT_READ | PROT_EXEC), "mprotect");
	must(sees(tag), "reading back");
	return tag;
}

/* Run @body in this process and in a child. */
static bool in_two_processes(bool (*body)(void))
{
	pid_t child = fork();
	bool ok = body();

	if (!child)
		child_exit(ok);
	return child_succeeds(child) && ok;
}

/* Let another process use the addresses on this CPU, and exit. */
static bool visit(void)
{
	pid_t child = fork();

	if (!child)
		child_exit(sees(claim()));
	return child_succeeds(child);
}

static void __attribute__((constructor)) after_exec(void)
{
	if (!getenv(AFTER_EXEC))
		return;
	catch_faults();
	child_exit(sees_nothing() && sees(claim()));
}

static void exec_self(void)
{
	execle("/proc/self/exe", "address_space_test", NULL, (char *[]){ AFTER_EXEC "=1", NULL });
	_exit(127);
}

static char online_file[64];

FIXTURE(spaces) {};

FIXTURE_SETUP(spaces)
{
	catch_faults();
	pin_to_cpu(0);
}

FIXTURE_TEARDOWN(spaces)
{
	if (*online_file)
		write_text(online_file, "1");
	unload_test_module();
}

TEST_F(spaces, fork)
{
	long long flushes = pti_stat("user_global_flushes");
	unsigned int tag = claim();
	int there[2], back[2], i;
	pid_t child;
	char byte;

	ASSERT_EQ(0, pipe(there) || pipe(back));
	child = fork();
	if (!child) {
		close(there[1]);
		must(sees(tag), "inheriting");
		tag = claim();
		while (read(there[0], &byte, 1) == 1)
			must(sees(tag) && write(back[1], &byte, 1) == 1, "the child's turn");
		child_exit(true);
	}

	close(back[1]);
	for (i = 0; i < ROUNDS; i++) {
		ASSERT_TRUE(sees(tag));
		ASSERT_TRUE(write(there[1], "", 1) == 1 && read(back[0], &byte, 1) == 1);
	}
	close(there[1]);
	EXPECT_TRUE(child_succeeds(child));

	/* Where the kernel can tell, check that it flushed in this mode alone. */
	if (flushes >= 0 && !kernel_promotes())
		EXPECT_EQ(user_pages_are_global(), pti_stat("user_global_flushes") > flushes);
}

/* An exec that is preempted gets its flush from the switch, so one try may show nothing. */
TEST_F(spaces, exec)
{
	unsigned int tag = claim();
	pid_t child;
	int i;

	for (i = 0; i < 8; i++) {
		child = fork();
		if (!child) {
			claim();
			exec_self();
		}
		ASSERT_TRUE(child_succeeds(child));
		ASSERT_TRUE(sees(tag));
	}
}

TEST_F(spaces, exit)
{
	unsigned int tag;

	EXPECT_TRUE(visit());
	EXPECT_TRUE(sees_nothing());
	tag = claim();
	EXPECT_TRUE(visit());
	EXPECT_TRUE(sees(tag));
}

/* The child leaves the mm with its pages in the TLB, and the mm lives on. */
TEST_F(spaces, vfork)
{
	unsigned int tag = claim();
	pid_t child = vfork();

	if (!child) {
		if (sees(tag))
			exec_self();
		_exit(1);
	}
	EXPECT_TRUE(sees(tag));
	EXPECT_TRUE(child_succeeds(child));
	EXPECT_TRUE(sees(tag));
}

static sem_t wake, done;
static atomic_uint tag_to_see;

static void *sleeper(void *unused)
{
	long stale = 0, i;

	pin_to_cpu(1);
	for (i = 0; i < ROUNDS; i++) {
		sem_wait(&wake);
		stale += !sees(tag_to_see);
		sem_post(&done);
	}
	return (void *)stale;
}

/*
 * A CPU that idles keeps the mm, and gets no IPI for it. It has to catch up when
 * the thread wakes. If a page table is freed it gets one, and drops the mm.
 */
static long sleep_through_changes(bool free_tables)
{
	pthread_t thread;
	void *stale;
	int i;

	must(!sem_init(&wake, 0, 0) && !sem_init(&done, 0, 0), "sem_init");
	must(!pthread_create(&thread, NULL, sleeper, NULL), "pthread_create");
	for (i = 0; i < ROUNDS; i++) {
		usleep(5000);
		if (free_tables)
			munmap(DATA, 3 * PAGE_SIZE);
		tag_to_see = claim();
		sem_post(&wake);
		sem_wait(&done);
	}
	pthread_join(thread, &stale);
	return (long)stale;
}

TEST_F(spaces, lazy_tlb)
{
	if (nr_cpus() < 2)
		SKIP(return, "needs two CPUs");
	EXPECT_EQ(0, sleep_through_changes(false));
	EXPECT_EQ(0, sleep_through_changes(true));
}

/* Each CPU is left with old pages of this process, or with those of the other. */
static bool hop(void)
{
	unsigned int tag, i;

	for (i = 1; i <= ROUNDS; i++) {
		tag = claim();
		pin_to_cpu(i);
		if (!sees(tag))
			return false;
	}
	return true;
}

TEST_F(spaces, cpu_migration)
{
	if (nr_cpus() < 2)
		SKIP(return, "needs two CPUs");
	EXPECT_TRUE(in_two_processes(hop));
}

TEST_F(spaces, cpu_hotplug)
{
	unsigned int tag;

	pin_to_cpu(1);
	snprintf(online_file, sizeof(online_file), "/sys/devices/system/cpu/cpu%d/online",
		 sched_getcpu());
	if (nr_cpus() < 2 || access(online_file, W_OK))
		SKIP(return, "needs root, and a CPU that can go offline");

	claim();
	ASSERT_EQ(0, write_text(online_file, "0"));
	tag = claim();
	ASSERT_EQ(0, write_text(online_file, "1"));

	pin_to_cpu(1);
	EXPECT_TRUE(sees(tag));
	EXPECT_TRUE(visit());
	EXPECT_TRUE(sees(tag));
}

/* text_poke() writes through an mm of its own, at an address that any process can use. */
TEST_F(spaces, text_poke)
{
	static const char zeroes[PAGE_SIZE];
	uint64_t addr;
	int i;

	SKIP_IF(return, load_test_module() ?: why_no_kcore());
	ASSERT_TRUE(kernel_read(kernel_symbol("poking_addr"), &addr, sizeof(addr)));
	if (mmap((void *)addr, PAGE_SIZE, PROT_RW, MAP_PRIVATE | MAP_ANONYMOUS |
		 MAP_FIXED_NOREPLACE, -1, 0) != (void *)addr)
		SKIP(return, "the address is taken");

	for (i = 0; i < ROUNDS; i++) {
		ASSERT_TRUE(try_write((void *)addr, 0));
		ASSERT_NE(NULL, read_text(MODULE_DEBUGFS "poke"));
		ASSERT_EQ(0, memcmp((void *)addr, zeroes, PAGE_SIZE));
	}
}

TEST_HARNESS_MAIN
