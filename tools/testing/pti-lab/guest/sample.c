// SPDX-License-Identifier: GPL-2.0
/*
 * Take a perf sample by NMI at each instruction that a system call runs in the
 * entry text and the alias area, as a PMU could. The call takes a page fault in
 * the kernel, so that there is a stack to unwind through a stub.
 */
#include <stdalign.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "entry-code.h"
#include "lib/module.h"
#include "lib/samples.h"

#define PAGE_FAULT	14

static uint64_t text, text_end, getcpu_start, stubs;

/* The steps wait for this, so that no other system call takes them. */
static __attribute__((noipa)) void call(void *page)
{
	syscall(SYS_getcpu, page, NULL, NULL);
}

static void run(void)
{
	static alignas(PAGE_SIZE) char page[PAGE_SIZE];

	madvise(page, sizeof(page), MADV_DONTNEED);
	call(page);
}

static void start_steps(void)
{
	lab_command(LAB_RESET, 0, 0);
	lab_command(LAB_ADD_STEP, (uintptr_t)call, LAB_PASS);
}

/* NULL if the call does not pass @address, which a stray interrupt has then. */
static const struct sample *sample_at(uint64_t address)
{
	const struct sample *sample;

	start_steps();
	lab_command(LAB_ADD_STEP, address, LAB_NMI);
	run();
	sample = lab_command(LAB_STEPS_TAKEN, 0, 0) == 2 ? next_sample() : NULL;
	lab_command(LAB_RESET, 0, 0);
	return sample;
}

static void check_named(uint64_t address, uint64_t reported)
{
	if (reported < text || reported >= text_end)
		errx(1, "the sample at %#lx has %#lx, which is no kernel text", address, reported);
}

static void check_names(uint64_t address, const struct sample *sample)
{
	uint64_t i;

	check_named(address, sample->ip);
	for (i = 1; i < sample->depth; i++)
		check_named(address, sample->chain[i]);
}

static bool reaches_getcpu(const struct sample *sample)
{
	uint64_t i;

	for (i = 1; i < sample->depth; i++) {
		if (sample->chain[i] - getcpu_start < 0x100)
			return true;
	}
	return false;
}

static bool is_for_page_faults(uint64_t address)
{
	return stubs && ((address - stubs) / STUB_SIZE == PAGE_FAULT ||
			 address == spans[HOPS].start + PAGE_FAULT * HOP_SIZE);
}

int main(void)
{
	static bool path[MAX_CODE];
	int named = 0, in_alias = 0, unwound = 0;
	const struct sample *sample;
	size_t i;

	watch_entry_code();
	watch_code((uintptr_t)call, 1);
	watch_code((uintptr_t)next_sample, 1);
	text = address_of("_stext");
	text_end = address_of("_etext");
	getcpu_start = address_of("__x64_sys_getcpu");
	stubs = alias_symbol("pti_vector_stub");
	if (write_text(MODULE_DEBUGFS "sample_nmis", "Y") ||
	    !start_sampling(PERF_COUNT_SW_EMULATION_FAULTS, 1, true))
		err(1, "cannot sample NMIs");

	/* The first run takes this program's own page faults. */
	run();
	start_steps();
	lab_command(LAB_RECORD, (uintptr_t)next_sample, LAB_NMI);
	run();
	next_sample();
	for (i = 0; i < code_size; i++)
		path[i] = lab_command(LAB_WAS_RECORDED, code_address(i), 0);

	for (i = 0; i < code_size; i++) {
		sample = path[i] ? sample_at(code_address(i)) : NULL;
		if (!sample)
			continue;
		named++;
		in_alias += i >= spans[ENTRY_TEXT].size;
		check_names(code_address(i), sample);
		if (!is_for_page_faults(code_address(i)))
			continue;
		if (!reaches_getcpu(sample))
			errx(1, "the sample at %#lx does not unwind", code_address(i));
		unwound++;
	}

	write_text(MODULE_DEBUGFS "sample_nmis", "N");
	printf("report: %d samples, %d in the alias area, %d of those in a page fault\n",
	       named, in_alias, unwound);
	if (unwound)
		puts("each sample in the page fault's stub and hop unwinds");
	if (!named || !in_alias != !spans[ALIAS_TEXT].size)
		errx(1, "a part of the entry code has no sample");
	puts("each sample is in the kernel's text");
	return 0;
}
