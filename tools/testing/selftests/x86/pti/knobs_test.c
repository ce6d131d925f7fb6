// SPDX-License-Identifier: GPL-2.0
/* The flush policy's files: what they take, what they refuse, and that it counts. */
#include <sys/stat.h>

#include "../../kselftest_harness.h"
#include "lib/policy.h"

#define DEBUGFS_POLICY	X86_DEBUGFS "pti/flush_policy"
#define USE_INVPCID	X86_DEBUGFS "use_invpcid_flush_one"
#define NR_FLUSHES	200

static bool has_user_pcid(void)
{
	return cpuinfo_has("pti") && cpuinfo_has("pcid");
}

/* Whether policy @name can work here, going by cpuinfo and not by the file itself. */
static bool can_work(const char *name)
{
	if (!has_user_pcid())
		return !strcmp(name, "none");
	if (!strcmp(name, "invpcid"))
		return cpuinfo_has("invpcid");
	return strcmp(name, "none");
}

static bool means_invpcid(const char *name)
{
	return can_work("invpcid") && has_word("auto invpcid", name);
}

static void expect_policy(struct __test_metadata *_metadata, const char *name)
{
	char selected[32];

	snprintf(selected, sizeof(selected), "[%s]", name);
	EXPECT_TRUE(has_word(read_text(FLUSH_POLICY), selected))
		TH_LOG("no %s in '%s'", selected, read_text(FLUSH_POLICY));
}

FIXTURE(knobs) {};

FIXTURE_SETUP(knobs)
{
	SKIP_IF(return, why_no_knob());
}

FIXTURE_TEARDOWN(knobs)
{
	set_policy(initial_policy);
}

static void try_each_policy(struct __test_metadata *_metadata, const char *file)
{
	static const char * const names[] = { "deferred", "invpcid", "ranged", "none", "auto" };
	const char *now = initial_policy;
	char line[32];
	int i;

	for (i = 0; i < ARRAY_SIZE(names); i++) {
		bool works = can_work(names[i]);

		EXPECT_EQ(works, policy_offered(names[i]));
		/* With and without echo's newline. */
		snprintf(line, sizeof(line), "%s%s", names[i], i % 2 ? "\n" : "");
		EXPECT_EQ(works ? 0 : EOPNOTSUPP, write_text(file, line));
		if (works)
			now = names[i];
		expect_policy(_metadata, now);
	}
}

TEST_F(knobs, each_policy_is_taken_or_refused)
{
	try_each_policy(_metadata, FLUSH_POLICY);
}

TEST_F(knobs, reason_follows_a_change)
{
	int i, changed = 0;

	for (i = 0; i < nr_policies; i++) {
		set_policy(policies[i]);
		changed += !strcmp(pti_setting("flush_policy_reason"), "it was changed after boot");
	}
	EXPECT_EQ(nr_policies - 1, changed);
}

static void try_bad_writes(struct __test_metadata *_metadata, const char *file)
{
	static const char * const bad[] = {
		"\n", "2", "bogus", "defer", "deferredx", "DEFERRED", "[auto]", "auto deferred",
		"deferred\n\n", "deferred-and-a-tail-that-is-longer-than-any-buffer",
	};
	int i;

	for (i = 0; i < ARRAY_SIZE(bad); i++) {
		EXPECT_EQ(EINVAL, write_text(file, bad[i]))
			TH_LOG("wrote '%s'", bad[i]);
		expect_policy(_metadata, initial_policy);
	}
}

TEST_F(knobs, bad_writes_change_nothing)
{
	try_bad_writes(_metadata, FLUSH_POLICY);
}

static void flush_pages(struct __test_metadata *_metadata)
{
	char *page = mmap(NULL, PAGE_SIZE, PROT_READ | PROT_WRITE,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	int i;

	ASSERT_NE(MAP_FAILED, page);
	for (i = 0; i < NR_FLUSHES; i++) {
		*page = 1;
		ASSERT_EQ(0, madvise(page, PAGE_SIZE, MADV_DONTNEED));
	}
	munmap(page, PAGE_SIZE);
}

/* The counter for the pages that flush_pages() flushes under policy @name. */
static const char *counter_of(const char *name)
{
	if (!strcmp(name, "invpcid"))
		return "pages_invpcid";
	return strcmp(name, "deferred") ? "pages_queued" : "pages_deferred";
}

static bool may_count(const char *name, const char *counter)
{
	if (!has_user_pcid())
		return false;
	if (!strcmp(counter, counter_of(name)) || !strcmp(counter, "pages_covered"))
		return true;
	/* What cannot be queued */
	return !strcmp(counter_of(name), "pages_queued") &&
	       !strcmp(counter, means_invpcid(name) ? "pages_invpcid" : "pages_deferred");
}

/*
 * Other processes add to the counters of the policy in force, and preemption can
 * turn a few page flushes into full ones. The other counters must stand still.
 */
TEST_F(knobs, counters_show_the_policy_ran)
{
	static const char * const counters[] = {
		"pages_invpcid", "pages_deferred", "pages_queued", "pages_covered",
	};
	long long before, pages;
	int i, j;

	SKIP_IF(return, why_no_debugfs());
	if (!flush_ceiling())
		SKIP(return, "tlb_single_page_flush_ceiling is 0");

	for (i = 0; i < nr_policies; i++) {
		set_policy(policies[i]);
		/* Let a flush that has read the old policy finish. */
		usleep(10000);
		for (j = 0; j < ARRAY_SIZE(counters); j++) {
			before = pti_stat(counters[j]);
			ASSERT_GE(before, 0);
			flush_pages(_metadata);
			pages = pti_stat(counters[j]) - before;

			TH_LOG("%s: %s %lld", policies[i], counters[j], pages);
			if (!may_count(policies[i], counters[j]))
				EXPECT_EQ(0, pages);
			if (has_user_pcid() && !strcmp(counters[j], counter_of(policies[i])))
				EXPECT_GE(pages, NR_FLUSHES / 2);
		}
	}
}

/* One mremap() unmaps a long range, which is a full flush, and then moves a page. */
TEST_F(knobs, pending_flush_covers_a_page)
{
	size_t pages = flush_ceiling() + 1;
	long long covered;
	char *from, *to;
	int i;

	SKIP_IF(return, why_no_debugfs());
	if (!can_work("invpcid"))
		SKIP(return, "needs a user PCID and INVPCID");
	if (pages == 1)
		SKIP(return, "tlb_single_page_flush_ceiling is 0");
	set_policy("invpcid");

	covered = pti_stat("pages_covered");
	for (i = 0; i < 10; i++) {
		from = mmap(NULL, PAGE_SIZE, PROT_READ | PROT_WRITE,
			    MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
		to = mmap(NULL, pages * PAGE_SIZE, PROT_READ | PROT_WRITE,
			  MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
		ASSERT_NE(MAP_FAILED, from);
		ASSERT_EQ(to, mremap(from, PAGE_SIZE, pages * PAGE_SIZE,
				     MREMAP_MAYMOVE | MREMAP_FIXED, to));
		munmap(to, pages * PAGE_SIZE);
	}
	EXPECT_GT(pti_stat("pages_covered"), covered);
}

/* Under lockdown they can only be read. */
static const char *why_no_debugfs_knobs(void)
{
	const char *why = why_no_debugfs();

	return why ?: write_text(DEBUGFS_POLICY, initial_policy) == EPERM ? "locked down" : NULL;
}

TEST_F(knobs, debugfs_has_the_settings)
{
	static const char * const names[] = {
		"mode", "flush_policy", "global", "user_global", "entry", "exempt",
	};
	char path[80], *value;
	struct stat st;
	int i;

	SKIP_IF(return, why_no_debugfs());
	for (i = 0; i < ARRAY_SIZE(names); i++) {
		snprintf(path, sizeof(path), X86_DEBUGFS "pti/%s", names[i]);
		value = strdupa(pti_setting(names[i]));
		ASSERT_EQ(0, stat(path, &st));
		EXPECT_STREQ(value, read_text(path));
		EXPECT_EQ(strcmp(names[i], "flush_policy") ? 0400 : 0600, st.st_mode & 0777);
		EXPECT_NE(0, write_text(path, "0"));
	}
}

TEST_F(knobs, debugfs_takes_the_same_words)
{
	SKIP_IF(return, why_no_debugfs_knobs());
	try_bad_writes(_metadata, DEBUGFS_POLICY);
	/* kstrtobool() looks at the start alone, and may take a "d" for "disable". */
	EXPECT_EQ(EINVAL, write_text(USE_INVPCID, "\n"));
	EXPECT_EQ(EINVAL, write_text(USE_INVPCID, "2"));
	EXPECT_EQ(EINVAL, write_text(USE_INVPCID, "auto"));
	expect_policy(_metadata, initial_policy);
	try_each_policy(_metadata, DEBUGFS_POLICY);
}

TEST_F(knobs, boolean_selects_a_policy)
{
	static const char * const values[] = { "N", "Y", "0\n", "1\n", "off", "on", "n", "y" };
	const char *now = initial_policy;
	int i;

	SKIP_IF(return, why_no_debugfs_knobs());
	for (i = 0; i < ARRAY_SIZE(values); i++) {
		const char *name = i % 2 ? "invpcid" : "deferred";

		EXPECT_EQ(can_work(name) ? 0 : EOPNOTSUPP, write_text(USE_INVPCID, values[i]));
		if (can_work(name))
			now = name;
		expect_policy(_metadata, now);
	}

	for (i = 0; i < nr_policies; i++) {
		set_policy(policies[i]);
		EXPECT_STREQ(means_invpcid(policies[i]) ? "Y" : "N", read_text(USE_INVPCID));
	}
}

TEST_F(knobs, debugfs_is_for_root_only)
{
	static const char * const paths[] = {
		USE_INVPCID, X86_DEBUGFS "pti/audit", X86_DEBUGFS "pti/stats",
	};
	struct stat st;
	int i;

	SKIP_IF(return, why_no_debugfs());
	for (i = 0; i < ARRAY_SIZE(paths); i++) {
		ASSERT_EQ(0, stat(paths[i], &st));
		EXPECT_EQ(i ? 0400 : 0600, st.st_mode & 0777);
	}
}

TEST_HARNESS_MAIN
