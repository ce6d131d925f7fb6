/* SPDX-License-Identifier: GPL-2.0 */
/* Cross into the kernel and back with known values in all registers. */
#ifndef PTI_CROSS_H
#define PTI_CROSS_H

#include <signal.h>
#include <stdbool.h>

#ifdef __x86_64__
#define NR_REGS		15
#else
#define NR_REGS		7
#endif

#define NR_GETCPU_64	309
#define NR_GETCPU_32	318

enum { AX, BX, CX, DX, SI, DI, BP, R8, R9, R10, R11 };

struct way {
	const char *name;

	/* The instruction that enters the kernel, and the one after it. */
	const char *code, *next;

	/* For a system call: its ABI, and the registers that it may change. */
	enum { NO_SYSCALL, ABI_64, ABI_32 } abi;
	unsigned int clobbers;

	/* It is a call, so it uses the stack and may change the flags. */
	bool is_call;

	/* The signal that it raises. SIGALRM ends a wait for an interrupt. */
	int signal;

	/* That SIGALRM is the caller's to send. */
	bool untimed;
};

extern const struct way way_int80, way_page_fault, way_invalid_opcode, way_protection_fault,
			way_breakpoint, way_debug, way_interrupt;
extern const struct way way_syscall, way_vsyscall;	/* 64-bit */
extern const struct way way_vdso;			/* 32-bit: SYSENTER or SYSCALL */

/* Those of this program's mode, up to a NULL. The first is its fast system call. */
extern const struct way * const all_ways[];

/* For cross.c alone: what is in cross_asm.S. */
void cross_asm(const char *code);
#define DEFINE_WAY(name, ...)					\
	extern const char code_##name[], next_##name[];		\
	const struct way way_##name = { #name, code_##name, next_##name, __VA_ARGS__ }

/* Set to 1 just before the way's instruction, and to 0 after it. */
extern int crossing;

/* State for the crossings to come, beyond the defaults. */
extern unsigned long cross_flags;
extern unsigned short cross_ss;

/* Called first for each signal but SIGALRM. Returns true if it took care of it. */
extern bool (*cross_signal_hook)(int sig, siginfo_t *info, void *context);

/* Install the signal handlers. Returns why @way cannot be taken, or NULL. */
const char *cross_init(const struct way *way);

/* Take the way once. Returns false, saying why, if its result or a register is wrong. */
bool cross(const struct way *way);

/* The same for a system call of the caller's choice, with a number for each ABI. */
bool cross_syscall(const struct way *way, long nr_64, long nr_32,
		   const unsigned long args[3], long result);

/* mprotect() two pages that are in the TLB, and check that the exit leaves them read-only. */
bool cross_flushing(const struct way *way);

/* Make LDT entry @entry a stack segment, and return its selector, or 0. */
unsigned short ldt_stack(int entry, bool is_16bit, bool present);

#define NO_LDT_STACK	"needs CONFIG_MODIFY_LDT_SYSCALL and CONFIG_X86_16BIT"

/* Cross on LDT entry 0, which is 16-bit if @way can do that. Returns why not, or NULL. */
const char *use_ldt_stack(const struct way *way);

#endif /* PTI_CROSS_H */
