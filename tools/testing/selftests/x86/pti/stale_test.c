// SPDX-License-Identifier: GPL-2.0
/*
 * No stale translation survives a change to the page tables.
 *
 * Each operation has every thread load a region into its TLB, changes the
 * region, and has every thread check what it sees. Each test runs all the
 * operations under all the flush policies, in different company.
 */
#include <err.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <sys/ptrace.h>

#include "../../kselftest_harness.h"
#include "lib/access.h"
#include "lib/exempt.h"
#include "lib/policy.h"

#define MAX_THREADS	4
/* Twice TLB_NR_DYN_ASIDS */
#define NR_PROCESSES	12

/* A region has @nr checked pages, @stride apart. The others stay untouched. */
static struct { size_t size, stride, nr; bool huge; } shape;

/* Where the two regions go: the same addresses in every process. */
static char *region, *spare;

static const char *policy_name, *operation_name;
static atomic_int failures;

/* What the threads do to each page. WRITE and READ use the tag plus the page's index. */
enum action { WRITE, READ, READ_ZERO, READ_FAULTS, WRITE_FAULTS, QUIT };

static struct { enum action action; char *base; unsigned long tag; } job;
static atomic_uint job_number, busy_threads;
static int nr_helpers;

/* Called before each step, to let other processes run. */
static void (*between_steps)(void);

static void do_job(void)
{
	size_t i;

	for (i = 0; i < shape.nr; i++) {
		unsigned long value = 0, tag = job.tag + i;
		char *addr = job.base + i * shape.stride;
		bool ok;

		if (job.action == WRITE || job.action == WRITE_FAULTS)
			ok = try_write(addr, tag) == (job.action == WRITE);
		else if (job.action == READ_FAULTS)
			ok = !try_read(addr, &value);
		else
			ok = try_read(addr, &value) && value == (job.action == READ ? tag : 0);

		if (!ok && !failures++)
			ksft_print_msg("%s, policy %s: page %zu fails action %d (read %#lx)\n",
				       operation_name, policy_name, i, job.action, value);
	}
}

/* Wait in user mode: to sleep would be to flush, through an mm switch or lazy TLB. */
static void spin(void)
{
	if (nr_helpers >= nr_cpus())
		sched_yield();
	__builtin_ia32_pause();
}

static void *helper(void *cpu)
{
	unsigned int seen = 0;

	pin_to_cpu((long)cpu);
	for (;; seen++) {
		while (job_number == seen)
			spin();
		if (job.action == QUIT)
			return NULL;
		do_job();
		busy_threads--;
	}
}

static void all_threads(enum action action, char *base, unsigned long tag)
{
	if (between_steps)
		between_steps();
	job = (typeof(job)){ action, base, tag };
	busy_threads = nr_helpers;
	job_number++;
	do_job();
	while (busy_threads)
		spin();
}

static unsigned long new_tag(void)
{
	static unsigned long count;

	return (unsigned long)getpid() << 40 | ++count << 20;
}

static void require(bool ok, const char *call)
{
	if (!ok)
		err(1, "%s in %s", call, operation_name);
}

static void map(char *base)
{
	require(mmap(base, shape.size, PROT_RW, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED,
		     -1, 0) == base, "mmap");
	madvise(base, shape.size, shape.huge ? MADV_HUGEPAGE : MADV_NOHUGEPAGE);
}

/* Map a region and get it into each thread's TLB, writable. Returns its tag. */
static unsigned long fill(char *base)
{
	unsigned long tag = new_tag();

	map(base);
	if (shape.huge) {
		*base = 1;
		require(!madvise(base, shape.size, MADV_COLLAPSE), "MADV_COLLAPSE");
	}
	/* The first pass takes the page faults, whose flushes would empty the TLB. */
	all_threads(WRITE, base, tag);
	all_threads(WRITE, base, tag);
	return tag;
}

static void op_munmap(void)
{
	fill(region);
	require(!munmap(region, shape.size), "munmap");
	all_threads(READ_FAULTS, region, 0);
}

static void op_mmap_over(void)
{
	fill(region);
	map(region);
	all_threads(READ_ZERO, region, 0);
}

static void op_mprotect(void)
{
	unsigned long tag = fill(region);

	require(!mprotect(region, shape.size, PROT_READ), "mprotect");
	all_threads(WRITE_FAULTS, region, 0);
	all_threads(READ, region, tag);
	require(!mprotect(region, shape.size, PROT_NONE), "mprotect");
	all_threads(READ_FAULTS, region, 0);
}

static void op_madvise(void)
{
	fill(region);
	require(!madvise(region, shape.size, MADV_DONTNEED), "madvise");
	all_threads(READ_ZERO, region, 0);
}

static void op_mremap(void)
{
	unsigned long tag = fill(spare);

	fill(region);
	all_threads(READ, spare, tag);
	require(mremap(spare, shape.size, shape.size, MREMAP_MAYMOVE | MREMAP_FIXED,
		       region) == region, "mremap");
	all_threads(READ, region, tag);
	all_threads(READ_FAULTS, spare, 0);
}

/*
 * The child must not see the parent's writes, which takes a flush in fork().
 * The parent's threads must, which takes a flush when a page is copied.
 */
static void op_copy_on_write(void)
{
	unsigned long old = fill(region), new = new_tag();
	int written[2], status;
	pid_t child;
	char byte;

	require(!pipe(written), "pipe");
	child = fork();
	require(child >= 0, "fork");
	if (!child) {
		close(written[1]);
		require(!read(written[0], &byte, 1), "read");
		job = (typeof(job)){ READ, region, old };
		do_job();
		_exit(!!failures);
	}

	all_threads(READ, region, old);
	job = (typeof(job)){ WRITE, region, new };
	do_job();
	all_threads(READ, region, new);

	close(written[0]);
	close(written[1]);
	require(waitpid(child, &status, 0) == child, "waitpid");
	failures += !!status;
}

static void run_operations(void)
{
	static const struct { const char *name; void (*run)(void); } operations[] = {
		{ "munmap", op_munmap },	{ "mmap over", op_mmap_over },
		{ "mprotect", op_mprotect },	{ "madvise", op_madvise },
		{ "mremap", op_mremap },	{ "copy-on-write", op_copy_on_write },
	};
	int i;

	/* After one stale translation this program's own memory is in doubt. */
	for (i = 0; i < ARRAY_SIZE(operations) && !failures; i++) {
		operation_name = operations[i].name;
		operations[i].run();
	}
}

/* One helper for each other CPU, and one even if there is none. */
static void run_with_threads(void)
{
	pthread_t threads[MAX_THREADS];
	long i;

	nr_helpers = (nr_cpus() < MAX_THREADS ? nr_cpus() : MAX_THREADS) - 1 ?: 1;
	job_number = 0;
	job.action = READ;
	for (i = 0; i < nr_helpers; i++)
		require(!pthread_create(&threads[i], NULL, helper, (void *)(i + 1)),
			"pthread_create");

	run_operations();

	job.action = QUIT;
	job_number++;
	for (i = 0; i < nr_helpers; i++)
		pthread_join(threads[i], NULL);
	nr_helpers = 0;
}

/* Processes in a ring pass a token, so that all the others run between two steps of one. */
static int token_in, token_out;

static void pass_token(void)
{
	char token = 0;

	require(write(token_out, &token, 1) == 1 && read(token_in, &token, 1) == 1, "the ring");
}

static void run_with_processes(void)
{
	int ring[NR_PROCESSES][2], i, j, status;
	pid_t pids[NR_PROCESSES];
	char token = 0;

	for (i = 0; i < NR_PROCESSES; i++)
		require(!pipe(ring[i]), "pipe");
	require(write(ring[0][1], &token, 1) == 1, "write");

	for (i = 0; i < NR_PROCESSES; i++) {
		pids[i] = fork();
		require(pids[i] >= 0, "fork");
		if (pids[i])
			continue;
		token_in = ring[i][0];
		token_out = ring[(i + 1) % NR_PROCESSES][1];
		/* If a process dies, the next one reads end-of-file. */
		for (j = 0; j < NR_PROCESSES; j++) {
			if (ring[j][1] != token_out)
				close(ring[j][1]);
		}
		require(read(token_in, &token, 1) == 1, "the ring");
		between_steps = pass_token;
		run_operations();
		require(write(token_out, &token, 1) == 1, "the ring");
		_exit(!!failures);
	}

	for (i = 0; i < NR_PROCESSES; i++) {
		close(ring[i][0]);
		close(ring[i][1]);
	}
	for (i = 0; i < NR_PROCESSES; i++) {
		require(waitpid(pids[i], &status, 0) == pids[i], "waitpid");
		failures += !!status;
	}
}

/*
 * A tracee stops at the end of each system call, after its flush and before its
 * exit to user mode. The tracer, on the same CPU, then makes exits of its own.
 */
static void run_with_tracer(void)
{
	pid_t child = fork();
	int status, sig;

	require(child >= 0, "fork");
	if (!child) {
		require(!ptrace(PTRACE_TRACEME, 0, 0, 0), "PTRACE_TRACEME");
		raise(SIGSTOP);
		run_operations();
		_exit(!!failures);
	}

	while (waitpid(child, &status, 0) == child && WIFSTOPPED(status)) {
		sig = WSTOPSIG(status) == SIGSEGV ? SIGSEGV : 0;
		require(!ptrace(PTRACE_SYSCALL, child, 0, sig), "PTRACE_SYSCALL");
	}
	failures += !!status;
}

static int under_each_policy(void (*run)(void))
{
	int i;

	for (i = 0; i < nr_policies && !failures; i++) {
		policy_name = policies[i];
		set_policy(policy_name);
		run();
	}
	return failures;
}

FIXTURE(stale) {};

FIXTURE_VARIANT(stale) {
	/* Up to the ceiling pages are flushed one by one, and above it all at once. */
	enum { ONE_PAGE, AT_CEILING, HUGE_PAGE } size;
	int extra_pages;
};

FIXTURE_VARIANT_ADD(stale, one_page)		{ ONE_PAGE };
FIXTURE_VARIANT_ADD(stale, below_ceiling)	{ AT_CEILING, -1 };
FIXTURE_VARIANT_ADD(stale, at_ceiling)		{ AT_CEILING };
FIXTURE_VARIANT_ADD(stale, above_ceiling)	{ AT_CEILING, 1 };
FIXTURE_VARIANT_ADD(stale, huge_page)		{ HUGE_PAGE };

FIXTURE_SETUP(stale)
{
	long ceiling = flush_ceiling();
	long pages = variant->size == AT_CEILING ? ceiling + variant->extra_pages : 1;
	char *area;

	if (pages < 1 || pages >= HUGE_SIZE / PAGE_SIZE)
		SKIP(return, "tlb_single_page_flush_ceiling is %ld", ceiling);
	shape = (typeof(shape)){ pages * PAGE_SIZE, PAGE_SIZE, pages };
	if (variant->size == HUGE_PAGE)
		shape = (typeof(shape)){ HUGE_SIZE, HUGE_SIZE / 4, 4, true };

	/*
	 * The rest of this area keeps the regions' page tables from being freed,
	 * which would widen each flush.
	 */
	area = mmap(NULL, 4 * HUGE_SIZE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	ASSERT_NE(MAP_FAILED, area);
	region = (char *)(((unsigned long)area + HUGE_SIZE) & -HUGE_SIZE);
	spare = region + HUGE_SIZE;

	operation_name = "setup";
	map(region);
	*region = 1;
	if (shape.huge && madvise(region, shape.size, MADV_COLLAPSE))
		SKIP(return, "no transparent huge page to be had");

	catch_faults();
	pin_to_cpu(0);
}

FIXTURE_TEARDOWN(stale)
{
	set_policy(initial_policy);
}

/* This comes first, as a kernel that loses such a flush can hang the ring of processes. */
TEST_F(stale, switch_between_flush_and_exit)
{
	long long resumed = pti_stat("flushes_resumed"), widened = pti_stat("widened_by_switch");

	EXPECT_EQ(0, under_each_policy(run_with_tracer));

	/* Where the kernel can tell, check that the switches did find flushes pending. */
	if (why_no_policies() || why_no_debugfs() || is_exempt())
		return;
	EXPECT_GT(pti_stat("flushes_resumed"), resumed);
	if (variant->size == ONE_PAGE && policy_offered("ranged"))
		EXPECT_GT(pti_stat("widened_by_switch"), widened);
}

TEST_F(stale, one_thread)
{
	EXPECT_EQ(0, under_each_policy(run_operations));
}

TEST_F(stale, several_threads)
{
	EXPECT_EQ(0, under_each_policy(run_with_threads));
}

TEST_F_TIMEOUT(stale, more_processes_than_asids, 120)
{
	EXPECT_EQ(0, under_each_policy(run_with_processes));
}

TEST_F_TIMEOUT(stale, policy_flipping, 120)
{
	int flipper, i;

	SKIP_IF(return, why_no_policies());
	policy_name = "flipping";
	flipper = start_flipping();
	for (i = 0; i < 3; i++) {
		run_operations();
		run_with_threads();
	}
	stop_flipping(flipper);
	EXPECT_EQ(0, failures);
}

TEST_HARNESS_MAIN
