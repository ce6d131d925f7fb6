// SPDX-License-Identifier: GPL-2.0
/*
 * Threads on two CPUs write and check while their process forks.
 *
 * stale_test holds its threads still during each change. Here they race with
 * the shootdowns of fork() and of copy-on-write.
 */
#include <pthread.h>
#include <sched.h>
#include <stdalign.h>
#include <stdatomic.h>

#include "../../kselftest_harness.h"
#include "lib/policy.h"

#define NR_WRITERS	2
#define NR_PAGES	8
#define NR_FORKS	25
/* A child watches for this many rounds of each writer. */
#define WATCHED_ROUNDS	3

/* In round N a writer stores N to each of its pages, and then to its shared word. */
static struct {
	alignas(PAGE_SIZE) atomic_ulong round;
} pages[NR_WRITERS][NR_PAGES];

static atomic_ulong *rounds_done;
static atomic_int stale_reads;
static atomic_bool quit;

static void do_round(int writer)
{
	unsigned long round = rounds_done[writer] + 1, others = rounds_done[!writer];
	int i;

	/* An older value comes from a page that the other writer has replaced by a copy. */
	for (i = 0; i < NR_PAGES; i++) {
		stale_reads += pages[!writer][i].round < others;
		pages[writer][i].round = round;
	}
	rounds_done[writer] = round;
	__builtin_ia32_pause();
}

static void *second_writer(void *unused)
{
	pin_to_cpu(1);
	while (!quit)
		do_round(1);
	return NULL;
}

/* A writer may have been in the middle of a round, but no later one may show. */
static bool child_keeps_its_copy(int writer)
{
	unsigned long last = rounds_done[writer] + 1;
	int i;

	while (rounds_done[writer] < last + WATCHED_ROUNDS)
		sched_yield();
	for (i = 0; i < NR_PAGES; i++) {
		if (pages[writer][i].round > last)
			return false;
	}
	return true;
}

static bool fork_once(void)
{
	pid_t child = fork();
	siginfo_t ended = { };

	if (!child)
		child_exit(child_keeps_its_copy(0) && child_keeps_its_copy(1));

	while (!waitid(P_PID, child, &ended, WEXITED | WNOHANG | WNOWAIT) && !ended.si_pid) {
		do_round(0);
		sched_yield();
	}
	return child_succeeds(child);
}

FIXTURE(forks) {};

FIXTURE_SETUP(forks)
{
	if (nr_cpus() < NR_WRITERS)
		SKIP(return, "needs two CPUs");
	rounds_done = mmap(NULL, PAGE_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS,
			   -1, 0);
	ASSERT_NE(MAP_FAILED, rounds_done);
}

FIXTURE_TEARDOWN(forks)
{
	set_policy(initial_policy);
}

TEST_F_TIMEOUT(forks, under_running_threads, 120)
{
	int policy, i, children_that_saw_more = 0;
	pthread_t thread;

	ASSERT_EQ(0, pthread_create(&thread, NULL, second_writer, NULL));
	pin_to_cpu(0);
	for (policy = 0; policy < nr_policies; policy++) {
		set_policy(policies[policy]);
		for (i = 0; i < NR_FORKS; i++)
			children_that_saw_more += !fork_once();
	}
	quit = true;
	pthread_join(thread, NULL);

	EXPECT_EQ(0, children_that_saw_more);
	EXPECT_EQ(0, (int)stale_reads);
}

TEST_HARNESS_MAIN
