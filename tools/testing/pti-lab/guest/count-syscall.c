// SPDX-License-Identifier: GPL-2.0
/* Print the test CPU's event counts for one getppid(), as "name count" lines. */
#include <cpuid.h>
#include <err.h>
#include <sched.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/syscall.h>

/* CPUID with this leaf reads the counter that ECX selects. */
#define COUNTER_LEAF	0x544c4200

static const char * const counters[] = {
	"instructions", "cr3_reads", "cr3_flushing_writes", "cr3_noflush_writes",
};

static uint64_t read_counter(unsigned int counter)
{
	unsigned int eax, ebx, ecx, edx;

	__cpuid_count(COUNTER_LEAF, counter, eax, ebx, ecx, edx);
	return (uint64_t)edx << 32 | eax;
}

/* The least of many runs is one that no interrupt fell into. */
static inline __attribute__((always_inline)) uint64_t measure(unsigned int counter, bool call)
{
	uint64_t least = UINT64_MAX, count;
	int i;

	for (i = 0; i < 1000; i++) {
		count = read_counter(counter);
		if (call)
			asm volatile("mov %0, %%eax; syscall"
				     : : "i" (SYS_getppid) : "rax", "rcx", "r11", "memory");
		count = read_counter(counter) - count;
		if (count < least)
			least = count;
	}
	return least;
}

int main(void)
{
	unsigned int i;
	cpu_set_t cpu;

	if (read_counter(-1) != COUNTER_LEAF)
		errx(1, "this is not the test CPU");

	/* The counters are per CPU. */
	CPU_ZERO(&cpu);
	CPU_SET(0, &cpu);
	if (sched_setaffinity(0, sizeof(cpu), &cpu))
		err(1, "sched_setaffinity");

	for (i = 0; i < sizeof(counters) / sizeof(*counters); i++)
		printf("%s %lu\n", counters[i], measure(i, true) - measure(i, false));
	return 0;
}
