// SPDX-License-Identifier: GPL-2.0
/* Print the CPU's vendor and PCID features as CPUID has them, whatever the kernel hides. */
#include <cpuid.h>
#include <stdio.h>

int main(void)
{
	unsigned int eax, ebx, ecx, edx;

	__cpuid(0, eax, ebx, ecx, edx);
	printf("%.4s%.4s%.4s", (char *)&ebx, (char *)&edx, (char *)&ecx);
	__cpuid(1, eax, ebx, ecx, edx);
	if (ecx & 1 << 17)
		printf(" pcid");
	if (__get_cpuid_count(7, 0, &eax, &ebx, &ecx, &edx) && (ebx & 1 << 10))
		printf(" invpcid");
	puts("");
	return 0;
}
