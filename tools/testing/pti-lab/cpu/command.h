/* SPDX-License-Identifier: GPL-2.0 */
/* Send a command to the test CPU, from 64-bit or 32-bit code. */
#ifndef LAB_COMMAND_H
#define LAB_COMMAND_H

#include <stdint.h>

#include "src/abi.h"

static inline uint64_t lab_command(enum lab_command command, uint64_t a, uint32_t b)
{
	uint32_t eax = LAB_LEAF, ebx = a >> 32, ecx = command, edx;

	asm volatile("cpuid" : "+a" (eax), "+b" (ebx), "+c" (ecx), "=d" (edx)
		     : "D" ((uint32_t)a), "S" (b) : "memory");
	return (uint64_t)edx << 32 | eax;
}

#endif /* LAB_COMMAND_H */
