// SPDX-License-Identifier: GPL-2.0
/* Run the groups that the command line names, and report as the guest's init does. */
#include <cpuid.h>
#include <stdarg.h>

#include "metal.h"

#define OUTPUT_PORT	0x2f8
#define STATUS_PORT	0x3e8

bool has_pcid, has_invpcid, has_smep, has_gbpages;
int top_level;

static uint16_t port = OUTPUT_PORT;
static unsigned int nr_tests;

void print(const char *text)
{
	for (; *text; text++)
		asm volatile("outb %0, %1" : : "a" (*text), "d" (port));
}

void print_number(uint64_t number)
{
	if (number > 9)
		print_number(number / 10);
	print((char[]){ '0' + number % 10, 0 });
}

void report(bool ok, ...)
{
	const char *part;
	va_list parts;

	print(ok ? "ok " : "not ok ");
	print_number(++nr_tests);
	va_start(parts, ok);
	while ((part = va_arg(parts, const char *))) {
		print(" ");
		print(part);
	}
	va_end(parts);
	print("\n");
}

static void catch_exceptions(void)
{
	static uint64_t idt[32][2];
	uint16_t descriptor[5] = { sizeof(idt) - 1, (uint64_t)idt, (uint64_t)idt >> 16 };
	uint64_t stub;
	int i;

	for (i = 0; i < ARRAY_SIZE(idt); i++) {
		stub = (uint64_t)exception_stubs + 16 * i;
		idt[i][0] = (stub & 0xffff) | 0x08 << 16 | 0x8e00UL << 32 | stub >> 16 << 48;
	}
	asm volatile("lidt %0" : : "m" (descriptor) : "memory");
}

static void find_features(void)
{
	unsigned int eax, ebx, ecx, edx;

	__cpuid(1, eax, ebx, ecx, edx);
	has_pcid = ecx & BIT(17);
	__cpuid_count(7, 0, eax, ebx, ecx, edx);
	has_smep = ebx & BIT(7);
	has_invpcid = ebx & BIT(10);
	__cpuid(0x80000001, eax, ebx, ecx, edx);
	has_gbpages = edx & BIT(26);
	top_level = read_cr(4) & CR4_LA57 ? 5 : 4;
}

static bool contains(const char *text, const char *word)
{
	int i;

	for (; *text; text++) {
		for (i = 0; word[i] && word[i] == text[i]; i++)
			;
		if (!word[i])
			return true;
	}
	return false;
}

int main(const uint32_t *multiboot_info)
{
	const char *cmdline = (const char *)(uint64_t)multiboot_info[4];

	catch_exceptions();
	find_features();

	if (contains(cmdline, " test=rules")) {
		test_invalidation();
		test_faults();
		test_walks();
	}
	if (contains(cmdline, " test=speculation"))
		test_speculation();
	if (contains(cmdline, " test=lru") || contains(cmdline, " test=fifo"))
		test_replacement(contains(cmdline, " test=lru"));
	if (contains(cmdline, " test=recent"))
		test_recent();
	if (contains(cmdline, " test=pcids"))
		test_pcids();
	if (contains(cmdline, " test=costs"))
		test_costs();

	print("1..");
	print_number(nr_tests);
	print("\n");
	port = STATUS_PORT;
	print("exit 0 tainted 0\n");
	return 0;
}
