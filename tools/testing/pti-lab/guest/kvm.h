/* SPDX-License-Identifier: GPL-2.0 */
/* A guest under KVM, with one CPU in real mode and two pages of memory */
#include <fcntl.h>
#include <linux/kvm.h>
#include <string.h>
#include <sys/ioctl.h>

#include "lib/access.h"
#include "lib/system.h"

static inline void *guest_memory(void)
{
	return mmap(NULL, 2 * PAGE_SIZE, PROT_RW, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

/* The stack is at the end of the first page. */
static inline int create_cpu(void *memory, unsigned long start)
{
	struct kvm_userspace_memory_region region = {
		.memory_size = 2 * PAGE_SIZE, .userspace_addr = (uintptr_t)memory,
	};
	struct kvm_regs regs = { .rflags = 2, .rip = start, .rsp = PAGE_SIZE };
	struct kvm_sregs sregs;
	int vm, cpu;

	vm = ioctl(open("/dev/kvm", O_RDWR), KVM_CREATE_VM, 0);
	must(vm >= 0 && !ioctl(vm, KVM_SET_USER_MEMORY_REGION, &region), "a VM");
	cpu = ioctl(vm, KVM_CREATE_VCPU, 0);
	must(cpu >= 0 && !ioctl(cpu, KVM_GET_SREGS, &sregs), "a vCPU");
	sregs.cs.base = 0;
	sregs.cs.selector = 0;
	must(!ioctl(cpu, KVM_SET_SREGS, &sregs) && !ioctl(cpu, KVM_SET_REGS, &regs), "registers");
	return cpu;
}
