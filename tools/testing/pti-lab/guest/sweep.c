// SPDX-License-Identifier: GPL-2.0
/*
 * Send an NMI, and then a machine check, at each instruction boundary of each
 * entry and exit path in turn, and check that the crossing still works.
 *
 * The test CPU records which boundaries of the entry code an operation passes,
 * and then injects at one of them for each further run of it. The 32-bit and
 * the 64-bit program add up their tallies in a file.
 *
 * The arguments, if any, are a command that copies its input, such as cat. It gets
 * the CPU before each run.
 */
#include <err.h>
#include <fcntl.h>
#include <linux/const.h>
#include <stdalign.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "entry-code.h"
#include "lib/exempt.h"
#include "lib/stepping.h"
#include "lib/tables.h"

#define EITHER		(_BITUL(LAB_NMI) | _BITUL(LAB_MACHINE_CHECK))
/*
 * A path is what all recordings have, which leaves stray interrupts out. Linux
 * logs up to 10 unknown NMIs in a row, each with an IPI, so it takes more.
 */
#define RECORDINGS	12
#define MAX_TRIES	50
#define ENDBR64		0xfa1e0ff3

struct step {
	uint64_t address;
	enum lab_action action;
};

struct operation {
	const char *name;
	const struct way *way;
	bool (*run)(const struct way *way);
	/* What happens first, up to an address of 0 */
	struct step steps[5];
};

/* For each byte of the entry code, a bit for each action. LAB_PASS means reached. */
static struct { unsigned char done[MAX_CODE]; unsigned int injections; } *tally;

static const char *place(size_t index)
{
	const struct span *span = span_at(&index);
	static char text[64];

	snprintf(text, sizeof(text), "%s+%#zx", span->name, index);
	return text;
}

/* Pipes to and from the command */
static int to_partner[2], from_partner[2];

/* The helpers wait at exit for all that this process has started. */
static void stop_partner(void)
{
	close(to_partner[1]);
}

static void start_partner(char **argv)
{
	if (pipe2(to_partner, O_CLOEXEC) || pipe2(from_partner, O_CLOEXEC))
		err(1, "pipe");
	if (!fork()) {
		dup2(to_partner[0], STDIN_FILENO);
		dup2(from_partner[1], STDOUT_FILENO);
		execvp(argv[0], argv);
		err(127, "%s", argv[0]);
	}
	close(from_partner[1]);
	atexit(stop_partner);
}

static void yield_to_partner(void)
{
	char byte = 0;

	if (to_partner[1] &&
	    (write(to_partner[1], &byte, 1) != 1 || read(from_partner[0], &byte, 1) != 1))
		errx(1, "the other command has ended");
}

/* Set the operation's own steps up, and return how many they are. */
static int prepare(const struct operation *op)
{
	uint64_t start = (uintptr_t)op->way->code;
	int i, gate = op->steps[0].address != start;

	lab_command(LAB_RESET, 0, 0);
	yield_to_partner();
	if (gate)
		lab_command(LAB_ADD_STEP, start, LAB_PASS);
	for (i = 0; op->steps[i].address; i++)
		lab_command(LAB_ADD_STEP, op->steps[i].address, op->steps[i].action);
	return gate + i;
}

/* Run the operation. Returns whether all of @nr_steps were taken. */
static bool run(const struct operation *op, int nr_steps, const char *event, size_t offset)
{
	bool ok = op->run(op->way);
	int taken = lab_command(LAB_STEPS_TAKEN, 0, 0);

	if (!ok)
		errx(1, "%s failed with %s at %s", op->name, event, place(offset));
	return taken == nr_steps;
}

static void find_path(const struct operation *op, enum lab_action action, bool *path)
{
	int recordings = 0, tries = 0, nr_steps;
	size_t i;

	memset(path, true, code_size);
	while (recordings < RECORDINGS) {
		if (tries++ == MAX_TRIES)
			errx(1, "%s does not take its steps", op->name);
		nr_steps = prepare(op);
		lab_command(LAB_RECORD, (uintptr_t)op->way->next, action);
		if (!run(op, nr_steps, "nothing", 0))
			continue;
		for (i = 0; i < code_size; i++)
			path[i] = path[i] && lab_command(LAB_WAS_RECORDED, code_address(i), 0);
		recordings++;
	}
	if (!memchr(path, true, code_size))
		errx(1, "%s passes no boundary", op->name);
}

static void inject(const struct operation *op, enum lab_action action, size_t offset)
{
	const char *event = action == LAB_NMI ? "an NMI" : "a machine check";
	int tries, nr_steps;

	for (tries = 0; tries < MAX_TRIES; tries++) {
		nr_steps = prepare(op);
		lab_command(LAB_ADD_STEP, code_address(offset), action);
		if (run(op, nr_steps + 1, event, offset)) {
			tally->injections++;
			return;
		}
	}
	errx(1, "%s never met %s at %s", op->name, event, place(offset));
}

static void sweep(const struct operation *op)
{
	/* Linux cannot survive a machine check inside another: they share a stack. */
	enum lab_action action, last = op->steps[0].action == LAB_MACHINE_CHECK ?
				       LAB_NMI : LAB_MACHINE_CHECK;
	static bool path[MAX_CODE];
	size_t i;

	/* The ways are a few bytes each, side by side. */
	watch_code((uintptr_t)op->way->code & ~0xff, 0x200);
	for (action = LAB_PASS; action <= last; action++) {
		find_path(op, action, path);
		for (i = 0; i < code_size; i++) {
			if (!path[i])
				continue;
			if (action != LAB_PASS)
				inject(op, action, i);
			tally->done[i] |= 1 << action;
		}
	}
	lab_command(LAB_RESET, 0, 0);
}

/* A system call crosses with a flush to lose. */
static bool cross_plainly(const struct way *way)
{
	return way->abi ? cross_flushing(way) : cross(way);
}

static bool cross_on_ldt(const struct way *way)
{
	unsigned short flat = cross_ss;
	bool ok;

	cross_ss = 7;
	ok = cross_plainly(way);
	cross_ss = flat;
	return ok;
}

/* The kernel takes a page fault of its own, which enters with kernel CS and CR3. */
static bool cross_faulting(const struct way *way)
{
	static alignas(PAGE_SIZE) char page[PAGE_SIZE];
	unsigned long args[3] = { (unsigned long)page };

	madvise(page, sizeof(page), MADV_DONTNEED);
	return cross_syscall(way, NR_GETCPU_64, NR_GETCPU_32, args, 0);
}

static bool cross_bad_cs(const struct way *way) { return cross_stepping(way, BAD_CS); }
static bool cross_bad_ss(const struct way *way) { return cross_stepping(way, BAD_LDT_SS); }

/* Other entries may pass the same code first, so sweep again from the fault's own. */
static void sweep_fault(struct operation op, const char *handler)
{
	uint64_t start = address_of(handler);
	uint32_t first;

	/* A hop skips the ENDBR. */
	must(kernel_read(start, &first, sizeof(first)), handler);
	sweep(&op);
	op.steps[0] = (struct step){ start + (first == ENDBR64 ? sizeof(first) : 0), LAB_PASS };
	sweep(&op);
}

/* @op has an NMI whose handler is unblocked. A second one in that must be handled too. */
static void expect_repeat(struct operation op)
{
	long before;
	int tries = 0;

	op.steps[2] = (struct step){ address_of("irqentry_nmi_exit"), LAB_NMI };
	watch_code(op.steps[2].address, 1);
	do {
		if (tries++ == MAX_TRIES)
			errx(1, "%s does not take its steps", op.name);
		before = nmi_count();
	} while (!run(&op, prepare(&op), "a nested NMI", 0));
	if (nmi_count() < before + 2)
		errx(1, "%s loses a nested NMI", op.name);
}

/* The first event, then each boundary of its handler and of what is left of the call. */
static void sweep_nested(const struct way *way, const char *name, uint64_t at)
{
	struct step nmi = { at, LAB_NMI }, unblock = { address_of("exc_nmi"), LAB_UNBLOCK_NMI };
	struct operation op = { name, way, cross_plainly, { { at, LAB_MACHINE_CHECK } } };

	watch_code(unblock.address, 1);
	sweep(&op);
	op.steps[0] = nmi;
	sweep(&op);
	op.steps[1] = unblock;
	sweep(&op);

	/* An NMI within an NMI from the kernel makes the first one repeat. */
	if ((int64_t)at < 0) {
		expect_repeat(op);
		op.steps[2] = (struct step){ address_of("nmi_restore"), LAB_NMI };
		sweep(&op);
	}
}

/* There the user's CR3 and RSP are loaded. */
static uint64_t swapgs_before_sysret(void)
{
	uint64_t tail = alias_symbol("pti_sysret_tail");
	char code[STUB_SIZE], *swapgs;

	if (!strcmp(status_field(getpid(), "PTI_no_verw"), "yes"))
		tail = address_of("pti_no_verw_sysret");
	if (!tail)
		return address_of("entry_SYSRETQ_unsafe_stack");
	read_mapped(KERNEL_TABLES, tail, code, sizeof(code));
	swapgs = memmem(code, sizeof(code), "\x0f\x01\xf8", 3);
	if (!swapgs)
		errx(1, "the exit has no SWAPGS");
	return tail + (swapgs - code);
}

static void sweep_everything(void)
{
	const struct way * const *ways = all_ways, *fast = ways[0];
	const char *why;
	int i;

	for (i = 0; ways[i]; i++) {
		why = cross_init(ways[i]);
		if (why || !ldt_stack(0, !ways[i]->is_call, true))
			errx(1, "%s", why ?: NO_LDT_STACK);
		sweep(&(struct operation){ ways[i]->name, ways[i], cross_plainly });
		sweep(&(struct operation){ ways[i]->name, ways[i], cross_on_ldt });
	}

	sweep_fault((struct operation){ "a fault in the kernel", fast, cross_faulting },
		    "asm_exc_page_fault");
	sweep_fault((struct operation){ "a bad CS", fast, cross_bad_cs },
		    "asm_exc_general_protection");
	sweep_fault((struct operation){ "a bad SS", fast, cross_bad_ss }, "asm_exc_double_fault");

	sweep_nested(fast, "an event in user mode", (uintptr_t)fast->code);
	if (fast->abi == ABI_64) {
		sweep_nested(fast, "an event on entry",
			     alias_symbol("pti_syscall_stub") ?: address_of("entry_SYSCALL_64"));
		sweep_nested(fast, "an event midway", address_of("syscall_return_via_sysret"));
		sweep_nested(fast, "an event on exit", swapgs_before_sysret());
	}
}

static int count(int actions)
{
	int boundaries = 0;
	size_t i;

	for (i = 0; i < code_size; i++)
		boundaries += !!(tally->done[i] & actions);
	return boundaries;
}

/* How many MOVs to CR3 there are from @start to @end in the row, and how many were hit */
static int count_cr3_writes(size_t start, size_t end, int *hit)
{
	static unsigned char code[MAX_CODE + PAGE_SIZE];
	int writes = 0;
	size_t i, len;

	for (i = start; i < end; i += len) {
		len = PAGE_SIZE - code_address(i) % PAGE_SIZE;
		read_mapped(KERNEL_TABLES, code_address(i), code + i, len);
	}

	/* It may have a REX prefix. */
	for (*hit = 0, i = start + 1; i + 2 < end; i++) {
		if (code[i] == 0x0f && code[i + 1] == 0x22 && (code[i + 2] & 0xf8) == 0xd8) {
			writes++;
			*hit += !!(tally->done[i - (code[i - 1] == 0x41)] & EITHER);
		}
	}
	return writes;
}

static void print_tally(void)
{
	size_t alias = spans[ENTRY_TEXT].size, hops = alias + spans[ALIAS_TEXT].size, i;
	uint64_t tails = alias_symbol("pti_resume_tail");
	int writes, hit;

	printf("report: %d of %d boundaries hit (NMI %d, machine check %d) in %u injections\n",
	       count(EITHER), count(~0), count(1 << LAB_NMI), count(1 << LAB_MACHINE_CHECK),
	       tally->injections);
	writes = count_cr3_writes(0, alias, &hit);
	printf("%d of the entry text's %d CR3 writes hit\n", hit, writes);
	count_cr3_writes(alias, hops, &hit);
	printf("%d of the alias text's CR3 writes hit\n", hit);
	if (tails) {
		writes = count_cr3_writes(alias + tails - spans[ALIAS_TEXT].start, hops - STUB_SIZE,
					  &hit);
		printf("%d of the tails' %d CR3 writes hit\n", hit, writes);
	}

	for (i = 0; i < code_size; i++) {
		if (tally->done[i] == 1 << LAB_PASS)
			errx(1, "nothing hit %s", place(i));
	}
}

int main(int argc, char **argv)
{
	int fd = open("/tmp/sweep", O_RDWR | O_CREAT, 0600);

	if (fd < 0 || ftruncate(fd, sizeof(*tally)))
		err(1, "/tmp/sweep");
	tally = mmap(NULL, sizeof(*tally), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	if (why_no_kernel_tables())
		errx(1, "%s", why_no_kernel_tables());
	watch_entry_code();
	if (argc > 1)
		start_partner(argv + 1);

	sweep_everything();
	if (sizeof(long) == 8)
		print_tally();
	return 0;
}
