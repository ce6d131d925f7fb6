/* SPDX-License-Identifier: GPL-2.0 */
/* What the tests ask of the running system. */
#ifndef PTI_SYSTEM_H
#define PTI_SYSTEM_H

#include <linux/const.h>
#include <linux/hw_breakpoint.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/mman.h>

#ifndef MADV_COLLAPSE
#define MADV_COLLAPSE	25
#endif

#define PAGE_SIZE	4096UL
#define HUGE_SIZE	(2UL << 20)
#define GIGANTIC_SIZE	(512 * HUGE_SIZE)
#define PROT_RW		(PROT_READ | PROT_WRITE)
#define PTI_SYSFS	"/sys/devices/system/cpu/pti/"
#define X86_DEBUGFS	"/sys/kernel/debug/x86/"
#define FLUSH_CEILING	X86_DEBUGFS "tlb_single_page_flush_ceiling"

/* The start of a file without its last newline, or NULL. Valid until the next call. */
char *read_text(const char *path);

/* Returns 0 or an errno. */
int write_text(const char *path, const char *text);

/* Whether @word is one of the blank-separated words of @text. */
bool has_word(const char *text, const char *word);

/* Whether the "flags" line of /proc/cpuinfo has @flag. */
bool cpuinfo_has(const char *flag);

/* Why there are no settings to read, or NULL if there are. */
const char *why_not_lean(void);

/* What the file @name in PTI_SYSFS says, or "". Valid until the next read_text(). */
const char *pti_setting(const char *name);

/* Whether pti_user_global=on is in force */
bool user_pages_are_global(void);

/* Whether pti_entry=@name is in force. On a stock kernel, "direct" is. */
bool entry_is(const char *name);

/* tlb_single_page_flush_ceiling, or its default if it cannot be read. */
int flush_ceiling(void);

/* Why Lean PTI's debugfs files are out of reach, or NULL if they are not. */
const char *why_no_debugfs(void);

/* Whether an out-of-tree or proprietary module has been loaded, which changes some flushes */
bool has_foreign_module(void);

/* A counter from pti/stats, or -1. */
long long pti_stat(const char *name);

/* How many CPUs the test may use, and pin the caller to the @nth, wrapping round. */
int nr_cpus(void);
void pin_to_cpu(int nth);

/* How many the kernel has set aside memory for */
int nr_possible_cpus(void);

/*
 * End a child, and tell whether it did so with @ok. Its status is never 0, for a
 * parent that runs on its child's memory can take this way out too.
 */
void child_exit(bool ok);
bool child_succeeds(int pid);

/* The caller's entry for @addr in /proc/self/pagemap. Only root is told the frame. */
#define PAGEMAP_FRAME		(_BITULL(55) - 1)
#define PAGEMAP_SOFT_DIRTY	_BITULL(55)
#define PAGEMAP_SWAPPED		_BITULL(62)
#define PAGEMAP_PRESENT		_BITULL(63)
uint64_t page_info(const void *addr);

/*
 * Map @size bytes of small private pages, from the start of a page table. The kernel splits
 * some flushes where a table ends, so a test that counts them cannot leave that to ASLR.
 */
char *map_from_table_start(size_t size);

/* How many hugetlb pages of @size are free */
int free_huge_pages(size_t size);

/* Exit unless @ok, with the errno of @call. */
void must(bool ok, const char *call);

/* A hardware breakpoint on the calling thread, as a perf event. Returns its fd, or -1. */
int open_breakpoint(unsigned long addr, int type, bool enabled);

/* The harness's SKIP(), if @why is not NULL. */
#define SKIP_IF(statement, why) do {			\
	const char *__why = (why);			\
							\
	if (__why)					\
		SKIP(statement, "%s", __why);		\
} while (0)

/* How many NMIs all CPUs have handled */
long nmi_count(void);

#endif /* PTI_SYSTEM_H */
