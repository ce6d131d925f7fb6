// SPDX-License-Identifier: GPL-2.0
/* The flush tracepoint, read through ftrace, against flushes of known sizes. */
#include <fcntl.h>
#include <pthread.h>
#include <sys/stat.h>

#include "../../kselftest_harness.h"
#include "lib/policy.h"

#define TRACEFS		"/sys/kernel/tracing/"
#define INSTANCE	TRACEFS "instances/pti_trace_test/"
#define ENABLE		INSTANCE "events/pti/pti_flush/enable"
#define NR_FLUSHES	20

static bool has_user_pcid(void)
{
	return cpuinfo_has("pti") && cpuinfo_has("pcid");
}

/* Record this process while it flushes @pages pages again and again. */
static void record_flushes(struct __test_metadata *_metadata, size_t pages)
{
	char *area = map_from_table_start(pages * PAGE_SIZE);
	int i;

	ASSERT_EQ(0, close(open(INSTANCE "trace", O_WRONLY | O_TRUNC)));
	ASSERT_EQ(0, write_text(ENABLE, "1"));
	for (i = 0; i < NR_FLUSHES; i++) {
		memset(area, 1, pages * PAGE_SIZE);
		ASSERT_EQ(0, madvise(area, pages * PAGE_SIZE, MADV_DONTNEED));
	}
	ASSERT_EQ(0, write_text(ENABLE, "0"));
	munmap(area, pages * PAGE_SIZE);
}

/* How many recorded events took time and have these fields. */
static int count_events(long pages, const char *deferred, int remote)
{
	FILE *trace = fopen(INSTANCE "trace", "r");
	char line[256], left[16], *fields;
	int count = 0, was_remote;
	long size, cycles;

	while (trace && fgets(line, sizeof(line), trace)) {
		fields = strstr(line, "pti_flush: ");
		if (fields &&
		    sscanf(fields, "pti_flush: pages=%ld cycles=%ld deferred=%15s remote=%d",
			   &size, &cycles, left, &was_remote) == 4)
			count += size == pages && cycles > 0 && was_remote == remote &&
				 (!deferred || !strcmp(left, deferred));
	}
	if (trace)
		fclose(trace);
	return count;
}

FIXTURE(trace) {};

FIXTURE_SETUP(trace)
{
	char pid[16];

	SKIP_IF(return, why_no_debugfs());
	if (access(TRACEFS "instances", W_OK))
		SKIP(return, "tracefs is not mounted");
	if (flush_ceiling() < 3 || flush_ceiling() > 256)
		SKIP(return, "tlb_single_page_flush_ceiling is %d", flush_ceiling());

	ASSERT_TRUE(!mkdir(INSTANCE, 0700) || errno == EEXIST);
	snprintf(pid, sizeof(pid), "%d", getpid());
	ASSERT_EQ(0, write_text(INSTANCE "set_event_pid", pid));
	ASSERT_EQ(0, write_text(INSTANCE "options/event-fork", "1"));
	pin_to_cpu(0);
}

FIXTURE_TEARDOWN(trace)
{
	rmdir(INSTANCE);
	set_policy(initial_policy);
}

/* Preemption can turn a few page flushes into full ones. */
TEST_F(trace, tells_immediate_from_deferred)
{
	/* Preemption can also leave a flush of the user PCID pending, under any policy. */
	static const struct { const char *policy, *deferred, *if_preempted; } cases[] = {
		{ "none",	"none" },
		{ "invpcid",	"none",		"pcid" },
		{ "deferred",	"pcid" },
		{ "ranged",	"range",	"pcid" },
	};
	int i, expected, tried = 0;

	for (i = 0; i < ARRAY_SIZE(cases); i++) {
		if (!policy_offered(cases[i].policy))
			continue;
		set_policy(cases[i].policy);
		record_flushes(_metadata, 3);
		expected = count_events(3, cases[i].deferred, 0);
		EXPECT_GE(expected, NR_FLUSHES / 2)
			TH_LOG("under %s", cases[i].policy);
		if (cases[i].if_preempted)
			expected += count_events(3, cases[i].if_preempted, 0);
		EXPECT_EQ(count_events(3, NULL, 0), expected);
		tried++;
	}
	EXPECT_GT(tried, 0);
}

TEST_F(trace, full_flush)
{
	record_flushes(_metadata, flush_ceiling() + 1);
	EXPECT_GE(count_events(-1, has_user_pcid() ? "pcid" : "none", 0), NR_FLUSHES);
	EXPECT_EQ(0, count_events(flush_ceiling() + 1, NULL, 0));
}

static void *spin(void *state)
{
	pin_to_cpu(1);
	__atomic_store_n((int *)state, 1, __ATOMIC_SEQ_CST);
	while (__atomic_load_n((int *)state, __ATOMIC_SEQ_CST) == 1)
		;
	return NULL;
}

TEST_F(trace, remote_flush)
{
	pthread_t thread;
	int state = 0;

	if (nr_cpus() < 2)
		SKIP(return, "needs two CPUs");

	ASSERT_EQ(0, pthread_create(&thread, NULL, spin, &state));
	while (!__atomic_load_n(&state, __ATOMIC_SEQ_CST))
		usleep(1000);
	record_flushes(_metadata, 2);
	__atomic_store_n(&state, 2, __ATOMIC_SEQ_CST);
	pthread_join(thread, NULL);

	EXPECT_GT(count_events(2, NULL, 1), 0);
	EXPECT_GT(count_events(2, NULL, 0), 0);
}

TEST_HARNESS_MAIN
