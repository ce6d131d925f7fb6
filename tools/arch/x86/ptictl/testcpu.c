// SPDX-License-Identifier: GPL-2.0
#include "testcpu.h"

/* CPUID with this leaf takes a command in ECX and its argument in EBX:EDI. */
#define TEST_CPU_LEAF	0x544c4200

#define CLOCK_TRIES	5
#define MOST_TURNS	1024

enum { COMMAND_HELLO, COMMAND_COUNT };

/* In the order of the test CPU's event numbers */
const char * const event_names[NR_EVENTS] = {
	"instruction", "cr3-read", "cr3-flushing-write", "cr3-noflush-write", "cr4-write",
	"invlpg", "invpcid-address", "invpcid-pcid", "invpcid-all", "invpcid-nonglobal",
	"tlb-miss", "lfence", "verw", "ibpb",
};

static uint64_t command(uint32_t ecx, uint32_t argument)
{
	uint32_t eax = TEST_CPU_LEAF, ebx = 0, edx;

	asm volatile("cpuid" : "+a" (eax), "+b" (ebx), "+c" (ecx), "=d" (edx) : "D" (argument));
	return (uint64_t)edx << 32 | eax;
}

bool on_test_cpu(void)
{
	static int answer = -1;

	if (answer < 0)
		answer = command(COMMAND_HELLO, 0) == TEST_CPU_LEAF;
	return answer;
}

static uint32_t ticks_for_loop(uint32_t turns)
{
	uint32_t start, end;

	asm volatile("rdtsc; mov %%eax, %0; 1: dec %2; jnz 1b; rdtsc"
		     : "=&r" (start), "=&a" (end), "+r" (turns) : : "edx", "cc");
	return end - start;
}

/*
 * Such a clock gives each further turn of a loop exactly the same number of ticks,
 * and the host's does not. An interrupt spoils a try.
 */
bool clock_counts_instructions(void)
{
	uint32_t base, step;
	int try, i;

	for (try = 0; try < CLOCK_TRIES; try++) {
		base = ticks_for_loop(1);
		step = ticks_for_loop(2) - base;
		for (i = 2; i <= MOST_TURNS && ticks_for_loop(1 + i) == base + i * step; i *= 2)
			;
		if (step && i > MOST_TURNS)
			return true;
	}
	return false;
}

void read_events(uint64_t counts[NR_EVENTS])
{
	int i;

	for (i = 0; i < NR_EVENTS; i++)
		counts[i] = on_test_cpu() ? command(COMMAND_COUNT, i) : 0;
}
