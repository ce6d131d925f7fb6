// SPDX-License-Identifier: GPL-2.0
/*
 * Run SYSCALL in 32-bit mode, and print what it returns. With ia32_emulation=0
 * on an AMD CPU, that is the one entry that never leaves the user CR3.
 */
#include <stdio.h>

/* The program is not position-independent, so 32 bits reach its code and data. */
int result;
unsigned long saved_rsp;

int main(void)
{
	asm volatile("mov %%rsp, saved_rsp\n"
		     "pushq $0x23; pushq $1f; lretq\n"
		     ".code32\n"
		     "1: xor %%eax, %%eax; syscall; ljmp $0x33, $2f\n"
		     ".code64\n"
		     "2: mov saved_rsp, %%rsp; mov %%eax, result"
		     : : : "rax", "rcx", "r11", "memory");
	printf("SYSCALL from 32-bit mode returns %d\n", result);
	return 0;
}
