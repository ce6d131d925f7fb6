// SPDX-License-Identifier: GPL-2.0
/*
 * Random memory operations, with each access checked against a model.
 *
 * Several processes keep different data at the same addresses. In each, every
 * thread works on a stripe of its own, all at once. After a round the stripes
 * change hands, so that a thread meets what others did to pages that its CPU
 * may still have cached.
 *
 * With pti_user_global=auto, each process is promoted and demoted all the time.
 *
 * A thread's operations depend on the seed and on nothing else. PTI_SEED replays
 * a run, though not its timing, and PTI_ROUNDS makes it longer.
 */
#include <err.h>
#include <limits.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <sys/auxv.h>

#include "../../kselftest_harness.h"
#include "lib/access.h"
#include "lib/policy.h"
#include "lib/promote.h"

#define NR_PROCESSES	3
#define NR_THREADS	3
#define STEPS_PER_ROUND	20
#define DEFAULT_ROUNDS	9

/* Far from where mmap() would put anything into a hole. */
#define ARENA		((char *)0x200000000000)
#define TABLE_PAGES	512
#define STRIPE_PAGES	(2 * TABLE_PAGES)
/* Accesses keep to this many pages at the start of each page table, to hit in the TLB. */
#define HOT_PAGES	40

/* A page that is unmapped has PROT_NONE too, but cannot be given access again. */
struct page {
	bool mapped;
	int prot;
	unsigned long value;
};

struct stripe {
	char *base;
	struct page pages[STRIPE_PAGES];
};

struct thread {
	unsigned short random[3];
	/* A hash of every choice made */
	uint64_t digest;
	int process, index, round;
	struct stripe *stripe;
};

static uint64_t seed;
static int nr_rounds;
static struct stripe stripes[NR_THREADS];
static atomic_int arrivals;
static bool flips;

static void fail(struct thread *t, const char *what, int page)
{
	errx(1, "PTI_SEED=%lu: process %d, thread %d, round %d, page %d: %s",
	     seed, t->process, t->index, t->round, page, what);
}

static unsigned int pick(struct thread *t, unsigned int choices)
{
	unsigned int choice = (nrand48(t->random) >> 7) % choices;

	t->digest = (t->digest ^ choice) * 0x100000001b3;
	return choice;
}

static char *address(struct thread *t, int page)
{
	return t->stripe->base + page * PAGE_SIZE;
}

static void check_read(struct thread *t, int page)
{
	struct page *model = &t->stripe->pages[page];
	unsigned long value;

	if (try_read(address(t, page), &value) != !!model->prot)
		fail(t, model->prot ? "a read faulted" : "a read did not fault", page);
	if (model->prot && value != model->value)
		fail(t, "a read saw the wrong value", page);
}

static void check_write(struct thread *t, int page)
{
	struct page *model = &t->stripe->pages[page];
	unsigned long value = t->digest + page;
	bool writable = model->prot & PROT_WRITE;

	if (try_write(address(t, page), value) != writable)
		fail(t, writable ? "a write faulted" : "a write did not fault", page);
	if (writable)
		model->value = value;
}

static int hot_page(struct thread *t)
{
	int table = pick(t, 2);

	return table * TABLE_PAGES + pick(t, HOT_PAGES);
}

struct span { int first, count; };

/* One page, a few, about the flush ceiling, a whole page table, or the stripe. */
static struct span pick_range(struct thread *t)
{
	static const int counts[] = { 1, 1, 1, 2, 5, 32, 33, 34, TABLE_PAGES, STRIPE_PAGES };
	struct span range = { hot_page(t) };

	range.count = counts[pick(t, ARRAY_SIZE(counts))];
	if (range.count >= TABLE_PAGES)
		range.first -= range.first % range.count;
	return range;
}

static int end_of(struct span range)
{
	return range.first + range.count;
}

/* Access the ends of a range and some pages between. */
static void access_range(struct thread *t, struct span range)
{
	int hot = range.count < HOT_PAGES ? range.count : HOT_PAGES, i, page;

	for (i = 0; i < 6 && i < 2 * hot; i++) {
		page = range.first + (i == 0 ? 0 : i == 1 ? hot - 1 : pick(t, hot));
		check_read(t, page);
		if (pick(t, 2))
			check_write(t, page);
	}
}

static void set_model(struct thread *t, struct span range, struct page state)
{
	for (int page = range.first; page < end_of(range); page++)
		t->stripe->pages[page] = state;
}

static void op_mmap(struct thread *t, struct span range)
{
	/* Populated pages are mapped but untouched: only speculation can cache them. */
	int flags = pick(t, 2) && range.count < TABLE_PAGES ? MAP_POPULATE : 0;
	char *addr = address(t, range.first);

	if (mmap(addr, range.count * PAGE_SIZE, PROT_RW,
		 MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED | flags, -1, 0) != addr)
		fail(t, "mmap() failed", range.first);
	madvise(addr, range.count * PAGE_SIZE, pick(t, 4) ? MADV_NOHUGEPAGE : MADV_HUGEPAGE);
	set_model(t, range, (struct page){ true, PROT_RW });
}

static void op_munmap(struct thread *t, struct span range)
{
	if (munmap(address(t, range.first), range.count * PAGE_SIZE))
		fail(t, "munmap() failed", range.first);
	set_model(t, range, (struct page){});
}

/* mprotect() stops at the first hole. */
static void op_mprotect(struct thread *t, struct span range)
{
	static const int prots[] = { PROT_NONE, PROT_READ, PROT_RW, PROT_RW };
	int prot = prots[pick(t, ARRAY_SIZE(prots))];
	bool failed = mprotect(address(t, range.first), range.count * PAGE_SIZE, prot);
	bool hole = false;

	for (int page = range.first; page < end_of(range); page++) {
		hole |= !t->stripe->pages[page].mapped;
		if (!hole)
			t->stripe->pages[page].prot = prot;
	}
	if (failed != hole)
		fail(t, "mprotect() gave the wrong result", range.first);
}

/* madvise() goes on past holes. */
static void op_dontneed(struct thread *t, struct span range)
{
	if (madvise(address(t, range.first), range.count * PAGE_SIZE, MADV_DONTNEED) &&
	    errno != ENOMEM)
		fail(t, "madvise() failed", range.first);
	for (int page = range.first; page < end_of(range); page++)
		t->stripe->pages[page].value = 0;
}

/* Move fresh pages here from the other page table. mremap() takes only one VMA. */
static void op_mremap(struct thread *t, struct span to)
{
	struct span from = { to.first ^ TABLE_PAGES, to.count };
	size_t size = to.count * PAGE_SIZE;

	if (to.count > TABLE_PAGES)
		return;
	op_mmap(t, from);
	access_range(t, from);
	if (mremap(address(t, from.first), size, size, MREMAP_MAYMOVE | MREMAP_FIXED,
		   address(t, to.first)) == MAP_FAILED)
		fail(t, "mremap() failed", to.first);
	for (int page = to.first; page < end_of(to); page++)
		t->stripe->pages[page] = t->stripe->pages[page ^ TABLE_PAGES];
	set_model(t, from, (struct page){});
	access_range(t, from);
}

/* The child has a copy of the model, and checks it once the parent has written. */
static void op_fork(struct thread *t, struct span range)
{
	pid_t child = fork();
	int status;

	if (!child) {
		raise(SIGSTOP);
		for (int page = range.first; page < end_of(range); page++) {
			if (page % TABLE_PAGES < HOT_PAGES)
				check_read(t, page);
		}
		_exit(0);
	}
	access_range(t, range);
	if (child < 0 || waitpid(child, &status, WUNTRACED) != child || kill(child, SIGCONT) ||
	    waitpid(child, &status, 0) != child || status)
		fail(t, "a child failed", range.first);
}

static void op_migrate(struct thread *t, struct span range)
{
	pin_to_cpu(pick(t, 64));
}

static void op_policy(struct thread *t, struct span range)
{
	set_policy(policies[pick(t, 120) % nr_policies]);
}

static void (* const operations[])(struct thread *, struct span) = {
	op_mmap, op_mmap, op_mmap, op_mmap, op_munmap, op_munmap, op_mprotect, op_mprotect,
	op_mprotect, op_dontneed, op_dontneed, op_mremap, op_mremap, op_fork, op_migrate, op_policy,
};

static void *run_thread(void *arg)
{
	struct thread *t = arg;
	struct span range;
	int step;

	for (t->round = 0; t->round < nr_rounds; t->round++) {
		t->stripe = &stripes[(t->index + t->round) % NR_THREADS];
		for (step = 0; step < HOT_PAGES; step++)
			check_read(t, hot_page(t));

		for (step = 0; step < STEPS_PER_ROUND; step++) {
			range = pick_range(t);
			access_range(t, range);
			/* Ticks and switches bring further steps, at any point. */
			if (flips && step % 2)
				force_globals("flip");
			operations[pick(t, ARRAY_SIZE(operations))](t, range);
			access_range(t, range);
		}

		/* To sleep would often be to flush. */
		for (arrivals++; arrivals < (t->round + 1) * NR_THREADS; __builtin_ia32_pause())
			sched_yield();
	}
	return NULL;
}

static uint64_t run_process(int process)
{
	size_t stripe_size = STRIPE_PAGES * PAGE_SIZE;
	struct thread threads[NR_THREADS];
	pthread_t ids[NR_THREADS];
	uint64_t digest = 0, start;
	int i;

	if (mmap(ARENA, NR_THREADS * stripe_size, PROT_NONE,
		 MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0) != ARENA)
		err(1, "the arena's address is taken");
	munmap(ARENA, NR_THREADS * stripe_size);

	for (i = 0; i < NR_THREADS; i++)
		stripes[i].base = ARENA + i * stripe_size;
	for (i = 0; i < NR_THREADS; i++) {
		start = (seed * NR_PROCESSES * NR_THREADS + process * NR_THREADS + i) *
			0x9e3779b97f4a7c15;
		threads[i] = (struct thread){
			.random = { start >> 16, start >> 32, start >> 48 },
			.digest = start, .process = process, .index = i,
		};
		if (pthread_create(&ids[i], NULL, run_thread, &threads[i]))
			errx(1, "cannot start a thread");
	}
	for (i = 0; i < NR_THREADS; i++) {
		pthread_join(ids[i], NULL);
		digest += threads[i].digest;
	}
	return digest;
}

/* Returns a hash of all the operations, or 0 if a check failed. */
static uint64_t run(uint64_t run_seed, int rounds)
{
	atomic_ulong *digest = mmap(NULL, sizeof(*digest), PROT_RW,
				    MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	pid_t pids[NR_PROCESSES];
	int i, status, failures = 0;

	seed = run_seed;
	nr_rounds = rounds;
	catch_faults();
	for (i = 0; i < NR_PROCESSES; i++) {
		pids[i] = fork();
		if (!pids[i]) {
			*digest += run_process(i);
			_exit(0);
		}
	}
	for (i = 0; i < NR_PROCESSES; i++)
		failures += pids[i] < 0 || waitpid(pids[i], &status, 0) != pids[i] || status;
	return failures ? 0 : *digest;
}

static uint64_t number_from(const char *variable, uint64_t otherwise)
{
	const char *text = getenv(variable);
	uint64_t number;
	char *end;

	if (!text)
		return otherwise;
	errno = 0;
	number = strtoull(text, &end, 10);
	if (!isdigit(*text) || *end || errno)
		errx(1, "%s=%s is not a number", variable, text);
	return number;
}

FIXTURE(model) {
	uint64_t seed;
};

FIXTURE_SETUP(model)
{
	const uint32_t *fresh = (const uint32_t *)getauxval(AT_RANDOM);

	self->seed = number_from("PTI_SEED", *fresh);
	TH_LOG("PTI_SEED=%lu", self->seed);
	flips = !why_no_forcing();
}

FIXTURE_TEARDOWN(model)
{
	set_policy(initial_policy);
	restore_forcing();
}

/* The runner has its own time limit, and a long run must outlast the harness's. */
TEST_F_TIMEOUT(model, random_operations, 24 * 3600)
{
	uint64_t rounds = number_from("PTI_ROUNDS", DEFAULT_ROUNDS), digest;
	long long demotions = pti_stat("user_global_demotions");

	if (!rounds || rounds > INT_MAX / NR_THREADS)
		errx(1, "PTI_ROUNDS=%lu is out of range", rounds);
	digest = run(self->seed, rounds);
	TH_LOG("%lu rounds, digest %016lx", rounds, digest);
	EXPECT_NE(0, digest);
	if (flips) {
		demotions = pti_stat("user_global_demotions") - demotions;
		TH_LOG("%lld demotions", demotions);
		EXPECT_GE(demotions, rounds * NR_PROCESSES);
	}
}

TEST_F(model, seed_replays)
{
	uint64_t digest = run(self->seed, 1);

	EXPECT_NE(0, digest);
	EXPECT_EQ(digest, run(self->seed, 1));
	EXPECT_NE(digest, run(self->seed + 1, 1));
}

TEST_HARNESS_MAIN
