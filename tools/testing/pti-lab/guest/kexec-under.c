// SPDX-License-Identifier: GPL-2.0
/*
 * kexec runs from an identity mapping, whose addresses are a process's too. Fill
 * the TLB with user entries for all of them, and kexec.
 *
 * The new "kernel" only does what init would have done: it sends the status line
 * and stops the guest. A stale entry stops the guest without that line.
 */
#include <err.h>
#include <linux/kexec.h>
#include <linux/reboot.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/reboot.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "lib/access.h"
#include "lib/system.h"

#define LOAD_ADDRESS	(16UL << 20)
#define TOP_OF_MEMORY	(1024UL << 20)

/* Send the string that follows to ttyS2. With no IDT, UD2 is a triple fault. */
static const unsigned char payload[] = {
	0x48, 0x8d, 0x35, 0x13, 0, 0, 0,	/*    lea 19(%rip), %rsi */
	0x66, 0xba, 0xe8, 0x03,			/*    mov $0x3e8, %dx */
	0xac,					/* 1: lodsb */
	0xee,					/*    out %al, %dx */
	0x84, 0xc0,				/*    test %al, %al */
	0x75, 0xfa,				/*    jnz 1b */
	0x0f, 0x01, 0x1d, 0, 0x08, 0, 0,	/*    lidt 0x800(%rip), which is zero */
	0x0f, 0x0b,				/*    ud2 */
};

static void load(void)
{
	static char image[PAGE_SIZE];
	struct kexec_segment segment = { image, PAGE_SIZE, (void *)LOAD_ADDRESS, PAGE_SIZE };

	sprintf(mempcpy(image, payload, sizeof(payload)), "exit 0 tainted %s\n",
		read_text("/proc/sys/kernel/tainted"));
	if (syscall(SYS_kexec_load, LOAD_ADDRESS, 1, &segment, KEXEC_ARCH_DEFAULT))
		err(1, "kexec_load");
}

int main(void)
{
	unsigned long addr, value;

	load();
	catch_faults();
	/* This fails where the program and its heap are. */
	for (addr = HUGE_SIZE; addr < TOP_OF_MEMORY; addr += HUGE_SIZE) {
		if (mmap((void *)addr, HUGE_SIZE, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS |
			 MAP_FIXED_NOREPLACE, -1, 0) != MAP_FAILED)
			madvise((void *)addr, HUGE_SIZE, MADV_HUGEPAGE);
	}
	for (addr = 0; addr < 2 * TOP_OF_MEMORY; addr += HUGE_SIZE)
		try_read((void *)(addr % TOP_OF_MEMORY), &value);

	reboot(LINUX_REBOOT_CMD_KEXEC);
	err(1, "reboot");
}
