// SPDX-License-Identifier: GPL-2.0
/*
 * PTI copies a PGD's user entries to its user half, which is at the same address with
 * bit 12 set. kexec's PGD is one page, so such a copy would land in a neighbour.
 * Load images until enough PGDs have had that bit clear, and look at the next page.
 *
 * Boot with page_poison=1, or an earlier image's PGD could still be there.
 */
#include <err.h>
#include <linux/const.h>
#include <linux/kexec.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "lib/kcore.h"
#include "lib/system.h"
#include "lib/tables.h"

#define LOAD_ADDRESS	(16UL << 20)
#define MAX_LOADS	256
#define WANTED_PGDS	16

/* The kernel sets it in the top entries of an identity mapping, and nowhere else. */
#define PTE_NO_SHADOW	_BITULL(58)

static void load(void)
{
	static char image[PAGE_SIZE];
	struct kexec_segment segment = { image, PAGE_SIZE, (void *)LOAD_ADDRESS, PAGE_SIZE };

	if (syscall(SYS_kexec_load, LOAD_ADDRESS, 1, &segment, KEXEC_ARCH_DEFAULT))
		err(1, "kexec_load");
}

/*
 * A load frees the image before it. Left alone, the same few pages would take turns as
 * the PGD, and all of them may have bit 12 set. So keep them in a pipe, whose buffers come
 * from the same free list. An odd number also flips the bit in a run of adjacent pages.
 */
static void hold_freed_pages(void)
{
	static char pages[15 * PAGE_SIZE];
	int fds[2];

	if (pipe(fds) || write(fds[1], pages, sizeof(pages)) != sizeof(pages))
		err(1, "filling a pipe");
}

/* 0 where there is no memory */
static uint64_t word_at(uint64_t addr)
{
	uint64_t word = 0;

	kernel_read(addr, &word, sizeof(word));
	return word;
}

/* struct kimage has no fixed layout, so follow each word that can point to a page. */
static uint64_t find_pgd(uint64_t kimage)
{
	uint64_t member, page, flags = PTE_PRESENT | PTE_NO_SHADOW;

	for (member = kimage; member < kimage + 1024; member += sizeof(page)) {
		page = word_at(member);
		if (page && !(page % PAGE_SIZE) && (word_at(page) & (flags | PTE_NX)) == flags)
			return page;
	}
	errx(1, "the loaded image has no PGD");
}

int main(void)
{
	uint64_t pgd, image = kernel_symbol("kexec_image");
	int loads, seen = 0;

	for (loads = 1; loads <= MAX_LOADS && seen < WANTED_PGDS; loads++) {
		load();
		hold_freed_pages();
		pgd = find_pgd(word_at(image));
		if (pgd & PAGE_SIZE)
			continue;
		if (word_at(pgd + PAGE_SIZE) == word_at(pgd))
			errx(1, "the page after kexec's PGD has a copy of its entry");
		seen++;
	}
	if (seen < WANTED_PGDS)
		errx(1, "only %d of %d PGDs had bit 12 clear", seen, MAX_LOADS);
	puts("kexec keeps within its PGD");
	return 0;
}
