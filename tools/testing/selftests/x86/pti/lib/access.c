// SPDX-License-Identifier: GPL-2.0
#include <err.h>
#include <errno.h>
#include <setjmp.h>
#include <signal.h>
#include <stddef.h>
#include <sys/mman.h>
#include <unistd.h>

#include "access.h"

static __thread sigjmp_buf *recovery;

void recover_from_fault(void)
{
	sigjmp_buf *env = recovery;

	recovery = NULL;
	if (env)
		siglongjmp(*env, 1);
}

static void on_fault(int sig)
{
	recover_from_fault();
	/* Not one of ours: let it happen again, and kill. */
	signal(sig, SIG_DFL);
}

void catch_faults(void)
{
	struct sigaction action = { .sa_handler = on_fault, .sa_flags = SA_NODEFER };

	if (sigaction(SIGSEGV, &action, NULL) || sigaction(SIGBUS, &action, NULL))
		err(1, "sigaction");
}

/*
 * No system call is made on the way to the access: one more exit to user mode
 * could do the very flush that the exit under test forgot.
 */
static bool try_copy(void *to, const void *from)
{
	unsigned long value;
	sigjmp_buf env;

	if (sigsetjmp(env, 0))
		return false;
	recovery = &env;
	asm volatile("mov (%1), %0; mov %0, (%2)"
		     : "=&r" (value) : "r" (from), "r" (to), "m" (recovery) : "memory");
	recovery = NULL;
	return true;
}

bool try_read(const void *addr, unsigned long *value)
{
	return try_copy(value, addr);
}

bool try_write(void *addr, unsigned long value)
{
	return try_copy(addr, &value);
}

static bool try_kernel_copy(void *to, const void *from)
{
	const ssize_t size = sizeof(unsigned long);
	static pid_t owner;
	static int fd;

	/* A child must not share its parent's file. */
	if (owner != getpid()) {
		owner = getpid();
		fd = memfd_create("copy", MFD_CLOEXEC);
	}
	if (pwrite(fd, from, size, 0) == size && pread(fd, to, size, 0) == size)
		return true;
	if (errno != EFAULT)
		err(1, "cannot copy through the kernel");
	return false;
}

bool try_kernel_read(const void *addr, unsigned long *value)
{
	return try_kernel_copy(value, addr);
}

bool try_kernel_write(void *addr, unsigned long value)
{
	return try_kernel_copy(addr, &value);
}
