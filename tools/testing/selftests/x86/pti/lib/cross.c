// SPDX-License-Identifier: GPL-2.0
#include <asm/ldt.h>
#include <err.h>
#include <signal.h>
#include <stdalign.h>
#include <stdio.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <time.h>
#include <ucontext.h>
#include <unistd.h>

#include "access.h"
#include "cross.h"
#include "system.h"

#define FLAGS_ARITHMETIC	0x8d5
#define FLAGS_PATTERN		0x891
#define VSYSCALL_TIME		0xffffffffff600400ULL
#define NR_GETPPID_64		110
#define NR_GETPPID_32		64
#define NR_MPROTECT_64		10
#define NR_MPROTECT_32		125

/* Shared with cross_asm.S */
struct regs {
	unsigned long gpr[NR_REGS], flags, sp;
} cross_in, cross_out;
alignas(PAGE_SIZE) unsigned long cross_page[PAGE_SIZE / sizeof(long)];
const void *cross_target;
unsigned long cross_flags;
unsigned short cross_ss;
int crossing;

DEFINE_WAY(int80, .abi = ABI_32);
DEFINE_WAY(page_fault);
DEFINE_WAY(invalid_opcode, .signal = SIGILL);
DEFINE_WAY(protection_fault, .signal = SIGSEGV);
DEFINE_WAY(breakpoint, .signal = SIGTRAP);
DEFINE_WAY(debug, .signal = SIGTRAP);
DEFINE_WAY(interrupt, .signal = SIGALRM);
#ifdef __x86_64__
#define REG_IP	REG_RIP
DEFINE_WAY(syscall, .abi = ABI_64, .clobbers = 1 << CX | 1 << R11);
DEFINE_WAY(vsyscall, .is_call = true);
#else
#define REG_IP	REG_EIP
DEFINE_WAY(vdso, .abi = ABI_32, .is_call = true);
#endif

const struct way * const all_ways[] = {
#ifdef __x86_64__
	&way_syscall, &way_vsyscall,
#else
	&way_vdso,
#endif
	&way_int80, &way_page_fault, &way_invalid_opcode, &way_protection_fault,
	&way_breakpoint, &way_debug, &way_interrupt, NULL
};

bool (*cross_signal_hook)(int sig, siginfo_t *info, void *context);

static const struct way *current;
static unsigned short flat_ss;
static int nr_signals;

static void on_signal(int sig, siginfo_t *info, void *context)
{
	greg_t *ip = &((ucontext_t *)context)->uc_mcontext.gregs[REG_IP];

	if (sig == SIGSEGV)
		recover_from_fault();

	if (sig == SIGALRM) {
		/* The timer repeats, in case this is too early, so it may come again. */
		if (crossing) {
			cross_target = current->next;
			nr_signals = 1;
		}
	} else if (!cross_signal_hook || !cross_signal_hook(sig, info, context)) {
		if (!current || sig != current->signal ||
		    (*ip != (greg_t)current->code && *ip != (greg_t)current->next))
			errx(1, "unexpected signal %d at %#lx", sig, (unsigned long)*ip);
		*ip = (greg_t)current->next;
		nr_signals++;
	}
}

static bool has_vsyscall(void)
{
	FILE *maps = fopen("/proc/self/maps", "r");
	bool found = false;
	char line[512];

	if (!maps)
		return false;
	while (fgets(line, sizeof(line), maps))
		found |= has_word(line, "[vsyscall]");
	fclose(maps);
	return found;
}

const char *cross_init(const struct way *way)
{
	static const int signals[] = { SIGILL, SIGSEGV, SIGBUS, SIGTRAP, SIGALRM };
	static char stack[1 << 16];
	struct sigaction action = {
		.sa_sigaction = on_signal,
		.sa_flags = SA_SIGINFO | SA_ONSTACK | SA_NODEFER,
	};
	stack_t alternate = { .ss_sp = stack, .ss_size = sizeof(stack) };
	int i;

	asm("mov %%ss, %0" : "=rm" (flat_ss));
	cross_ss = flat_ss;
	if (sigaltstack(&alternate, NULL))
		err(1, "sigaltstack");
	for (i = 0; i < sizeof(signals) / sizeof(*signals); i++)
		sigaction(signals[i], &action, NULL);

	if (sizeof(long) == 4)
		return way->is_call && !getauxval(AT_SYSINFO) ? "there is no vDSO" : NULL;
	if (way->is_call && !has_vsyscall())
		return "there is no vsyscall page";
	if (way->abi == ABI_32 && access("/proc/sys/abi/vsyscall32", F_OK))
		return "needs CONFIG_IA32_EMULATION";
	return NULL;
}

static bool same(const char *what, int index, unsigned long want, unsigned long got)
{
	if (want != got)
		printf("# %s %d is %#lx, not %#lx\n", what, index, got, want);
	fflush(stdout);
	return want == got;
}

static void fill_registers(void)
{
	int i;

	for (i = 0; i < NR_REGS; i++)
		cross_in.gpr[i] = 0x0123456789abcdefULL * (2 * i + 1);
	cross_in.flags = FLAGS_PATTERN | cross_flags;
}

/* Take @way, and check everything but AX. */
static bool run(const struct way *way)
{
	/* IRET to a 16-bit stack cannot restore the top half of RSP. */
	unsigned long sp_mask = cross_ss == flat_ss ? ~0UL : ~0U;
	bool ok = true;
	int i;

	current = way;
	nr_signals = 0;
	cross_asm(way->code);

	for (i = AX + 1; i < NR_REGS; i++) {
		if (!(way->clobbers & 1 << i))
			ok &= same("register", i, cross_in.gpr[i], cross_out.gpr[i]);
	}
	ok &= same("stack pointer", 0, (cross_in.sp - sizeof(long)) & sp_mask,
		   cross_out.sp & sp_mask);
	if (!way->is_call)
		ok &= same("flags", 0, FLAGS_PATTERN, cross_out.flags & FLAGS_ARITHMETIC);
	return ok & same("count of signal", way->signal, !!way->signal, nr_signals);
}

bool cross_syscall(const struct way *way, long nr_64, long nr_32,
		   const unsigned long args[3], long result)
{
	static const int arg_regs[][3] = { [ABI_64] = { DI, SI, DX }, [ABI_32] = { BX, CX, DX } };
	int i;

	fill_registers();
	cross_in.gpr[AX] = way->abi == ABI_64 ? nr_64 : nr_32;
	for (i = 0; args && i < 3; i++)
		cross_in.gpr[arg_regs[way->abi][i]] = args[i];
	cross_target = (void *)getauxval(AT_SYSINFO);

	return run(way) & same("result of call", cross_in.gpr[AX], result, cross_out.gpr[AX]);
}

bool cross_flushing(const struct way *way)
{
	/* Static, so that a 32-bit system call can name it. */
	static alignas(PAGE_SIZE) char pages[2][PAGE_SIZE];
	unsigned long args[3] = { (unsigned long)pages, sizeof(pages), PROT_READ };

	if (mprotect(pages, sizeof(pages), PROT_READ | PROT_WRITE) ||
	    !try_write(pages[0], 1) || !try_write(pages[1], 1))
		errx(1, "cannot make a page writable");
	/* The last page first: the fault on it is another exit, and could flush the other. */
	return cross_syscall(way, NR_MPROTECT_64, NR_MPROTECT_32, args, 0) &&
	       same("write access to page", 1, false, try_write(pages[1], 2)) &&
	       same("write access to page", 0, false, try_write(pages[0], 2));
}

static bool cross_vsyscall(const struct way *way)
{
	unsigned long before = time(NULL);

	cross_in.gpr[DI] = 0;
	cross_target = (void *)(unsigned long)VSYSCALL_TIME;
	return run(way) &
	       same("time in range", 0, true,
		    before <= cross_out.gpr[AX] && cross_out.gpr[AX] <= time(NULL));
}

bool cross(const struct way *way)
{
	/* Long enough for a tick, which returns without a signal, to come first. */
	struct itimerval timer = { { 0, 6000 }, { 0, 6000 } }, stop = {};
	bool ok;

	if (way->abi)
		return cross_syscall(way, NR_GETPPID_64, NR_GETPPID_32, NULL, getppid());

	fill_registers();
	if (way->is_call)
		return cross_vsyscall(way);

	cross_target = way->code;
	madvise(cross_page, sizeof(cross_page), MADV_DONTNEED);
	if (way->signal == SIGALRM && !way->untimed)
		setitimer(ITIMER_REAL, &timer, NULL);
	ok = run(way) & same("register", AX, cross_in.gpr[AX], cross_out.gpr[AX]);
	setitimer(ITIMER_REAL, &stop, NULL);

	if (way == &way_page_fault)
		ok &= same("word", 0, cross_in.gpr[AX], cross_page[0]);
	return ok;
}

unsigned short ldt_stack(int entry, bool is_16bit, bool present)
{
	struct user_desc desc = {
		.entry_number = entry,
		.limit = 0xfffff,
		.limit_in_pages = 1,
		.seg_32bit = !is_16bit,
		.seg_not_present = !present,
	};

	return syscall(SYS_modify_ldt, 0x11, &desc, sizeof(desc)) ? 0 : entry << 3 | 7;
}

const char *use_ldt_stack(const struct way *way)
{
	cross_ss = ldt_stack(0, !way->is_call, true);
	return cross_ss ? NULL : NO_LDT_STACK;
}
