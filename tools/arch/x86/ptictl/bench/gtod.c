// SPDX-License-Identifier: GPL-2.0
/* gettimeofday() by each way that x86 has into the kernel, and round it. */
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "../machine.h"
#include "bench.h"
#include "gtod.h"

#define VSYSCALL_GTOD	0xffffffffff600000UL

enum way64 { WAY_VSYSCALL, WAY_NATIVE, WAY_VDSO };

asm(".pushsection .rodata\n"
	"gtod32_start: .incbin \"" GTOD32 "\"\n"
	"gtod32_end:\n"
	".popsection\n"
	/* What the vsyscall page held while it was native. 96 is gettimeofday. */
	".pushsection .text\n"
	"native_gtod: mov $96, %rax; syscall; ret\n"
	".popsection");

static int (*gtod)(struct timeofday *now, void *zone);
static int to_helper[2], from_helper[2];

static long by_syscall(struct timeofday *now)
{
	long nr = SYS_gettimeofday;

	asm volatile("syscall" : "+a" (nr) : "D" (now), "S" (0L) : "rcx", "r11", "memory", "cc");
	return nr;
}

static long by_call(struct timeofday *now)
{
	return gtod(now, NULL);
}

static void check(bool right)
{
	if (!right)
		bench_fail("gettimeofday() failed or gave no time");
}

static void run_syscall(const struct bench *bench, long count)
{
	check(repeat_gtod(by_syscall, count));
}

static void run_call(const struct bench *bench, long count)
{
	check(repeat_gtod(by_call, count));
}

/* With any other, the vDSO makes the system call after all. */
static void need_vdso_clock(void)
{
	const char *clock = read_clocksource();

	if (clock && !has_word("tsc tsc-early kvm-clock xen hyperv_clocksource_tsc_page", clock))
		bench_skip("the vDSO cannot read clocksource %s", clock);
}

static void setup_call(const struct bench *bench, long *max_batch)
{
	if (bench->type->variant == WAY_VSYSCALL) {
		gtod = (void *)VSYSCALL_GTOD;
	} else if (bench->type->variant == WAY_NATIVE) {
		asm("lea native_gtod(%%rip), %0" : "=r" (gtod));
	} else {
		gtod = (void *)find_vdso_gtod(getauxval(AT_SYSINFO_EHDR));
		if (!gtod)
			bench_skip("there is no vDSO");
		need_vdso_clock();
	}
}

static int open_helper(void)
{
	int fd = memfd_create("gtod32", MFD_CLOEXEC);
	const char *start, *end;

	asm("lea gtod32_start(%%rip), %0; lea gtod32_end(%%rip), %1" : "=r" (start), "=r" (end));
	if (fd < 0 || write(fd, start, end - start) != end - start)
		bench_skip("cannot unpack the 32-bit helper: %m");
	return fd;
}

static void setup_helper(const struct bench *bench, long *max_batch)
{
	char *argv[] = { "gtod32", NULL };
	int program = open_helper(), report[2], error;
	pid_t pid;

	if (bench->type->variant == WAY_VDSO32)
		need_vdso_clock();
	if (pipe2(to_helper, O_CLOEXEC) || pipe2(from_helper, O_CLOEXEC) ||
	    pipe2(report, O_CLOEXEC))
		bench_fail("pipe: %m");
	pid = fork();
	if (pid < 0)
		bench_fail("fork: %m");
	if (!pid) {
		dup2(to_helper[0], STDIN_FILENO);
		dup2(from_helper[1], STDOUT_FILENO);
		fexecve(program, argv, argv + 1);
		error = errno;
		_exit(write(report[1], &error, sizeof(error)) < 0);
	}

	close(from_helper[1]);
	close(report[1]);
	if (read(report[0], &error, sizeof(error)) <= 0)
		return;
	if (error == ENOEXEC)
		bench_skip("the kernel runs no 32-bit programs");
	bench_skip("cannot run the 32-bit helper: %s", strerror(error));
}

/* The round trip is in the empty batch too, and so drops out. */
static void run_helper(const struct bench *bench, long count)
{
	struct request32 request = { .way = bench->type->variant, .count = count };
	static bool has_answered;
	char answer;

	if (write(to_helper[1], &request, sizeof(request)) < 0 ||
	    read(from_helper[0], &answer, 1) != 1) {
		if (has_answered)
			bench_fail("the 32-bit helper died");
		bench_skip("a 32-bit system call kills the caller, as a seccomp filter can");
	}
	has_answered = true;

	if (answer == ANSWER_NO_VDSO)
		bench_skip("there is no 32-bit vDSO");
	if (answer == ANSWER_OTHER_WAY)
		bench_skip("this CPU has no %s in 32-bit programs",
			   request.way == WAY_SYSENTER ? "SYSENTER" : "SYSCALL");
	check(answer == ANSWER_DONE);
}

static void finish_helper(void)
{
	close(to_helper[1]);
}

#define IN_HELPER \
	.execs = true, .setup = setup_helper, .run = run_helper, .finish = finish_helper

const struct bench_type gtod_types[] = {
	{
		.name = "gtod-int80", .summary = "gettimeofday() by int 0x80, in a 32-bit program",
		IN_HELPER, .variant = WAY_INT80,
	}, {
		.name = "gtod-sysenter", .summary = "By SYSENTER, in a 32-bit program (Intel)",
		IN_HELPER, .variant = WAY_SYSENTER,
	}, {
		.name = "gtod-syscall", .summary = "By SYSCALL",
		.run = run_syscall,
	}, {
		.name = "gtod-syscall32", .summary = "By SYSCALL, in a 32-bit program (AMD)",
		IN_HELPER, .variant = WAY_SYSCALL32,
	}, {
		.name = "gtod-vsyscall", .summary = "By the emulated vsyscall page",
		.setup = setup_call, .run = run_call, .variant = WAY_VSYSCALL,
		.absent = "there is no vsyscall page, as with vsyscall=none",
	}, {
		.name = "gtod-native", .summary = "By a copy of the old native vsyscall's code",
		.setup = setup_call, .run = run_call, .variant = WAY_NATIVE,
	}, {
		.name = "gtod-vdso", .summary = "By the vDSO, which stays in user mode",
		.setup = setup_call, .run = run_call, .variant = WAY_VDSO,
	}, {
		.name = "gtod-vdso32", .summary = "By the vDSO of a 32-bit program",
		IN_HELPER, .variant = WAY_VDSO32,
	},
	{ }
};
