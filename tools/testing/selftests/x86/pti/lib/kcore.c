// SPDX-License-Identifier: GPL-2.0
#include <err.h>
#include <fcntl.h>
#include <linux/elf.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "kcore.h"

/* In /proc/kallsyms a name follows 16 digits and the type. */
#define NAME_COLUMN	19
#define MAX_SYMBOL_TEXT	(64 << 20)

const char *why_no_kcore(void)
{
	int fd;

	if (geteuid())
		return "not root";
	fd = open("/proc/kcore", O_RDONLY);
	if (fd < 0)
		return "cannot open /proc/kcore";
	close(fd);
	return kernel_symbol("_stext") ? NULL : "/proc/kallsyms hides addresses";
}

/* /proc/kallsyms is slow to read, so the tests that the harness forks share one copy. */
static struct {
	atomic_size_t length;
	char text[MAX_SYMBOL_TEXT];
} *symbols;

/* The priority puts it before any constructor of a test. */
static void __attribute__((constructor(101))) make_room_for_symbols(void)
{
	symbols = mmap(NULL, sizeof(*symbols), PROT_READ | PROT_WRITE,
		       MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
	if (symbols == MAP_FAILED)
		err(1, "mmap");
}

static const char *symbol_text(void)
{
	FILE *file = symbols->length ? NULL : fopen("/proc/kallsyms", "r");

	if (file) {
		symbols->length = fread(symbols->text, 1, MAX_SYMBOL_TEXT - 1, file);
		if (!feof(file))
			errx(1, "cannot read all of /proc/kallsyms");
		fclose(file);
	}
	return symbols->text;
}

/* A copy in the alias area has the name of its template. */
static uint64_t find_symbol(const char *name, uint64_t least)
{
	const char *found = symbol_text();
	char wanted[256];
	uint64_t addr;

	snprintf(wanted, sizeof(wanted), " %s\n", name);
	for (; (found = strstr(found, wanted)); found++) {
		addr = strtoull(found + 1 - NAME_COLUMN, NULL, 16);
		if (addr >= least)
			return addr;
	}
	return 0;
}

uint64_t kernel_symbol(const char *name)
{
	return find_symbol(name, 0);
}

uint64_t alias_symbol(const char *name)
{
	return find_symbol(name, ALIAS_AREA);
}

void walk_symbols(void (*visit)(uint64_t addr, const char *name))
{
	char *text = strdup(symbol_text()), *rest, *line;

	for (line = strtok_r(text, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest))
		visit(strtoull(line, NULL, 16), line + NAME_COLUMN);
	free(text);
}

bool kernel_read(uint64_t addr, void *buf, size_t len)
{
	int fd = open("/proc/kcore", O_RDONLY), i;
	struct elf64_hdr elf = {};
	bool done = false;
	struct elf64_phdr part;

	if (pread(fd, &elf, sizeof(elf), 0) < 0)
		elf.e_phnum = 0;
	for (i = 0; i < elf.e_phnum && !done; i++) {
		if (pread64(fd, &part, sizeof(part), elf.e_phoff + i * sizeof(part)) < 0)
			break;
		if (part.p_type == PT_LOAD && addr - part.p_vaddr < part.p_memsz)
			done = pread64(fd, buf, len, part.p_offset + addr - part.p_vaddr) == len;
	}
	close(fd);
	return done;
}

uint64_t per_cpu_address(uint64_t offset, int cpu)
{
	static uint64_t bases;
	uint64_t base = 0;

	/* Without CONFIG_SMP there is no such table, and a symbol is an address. */
	bases = bases ?: kernel_symbol("__per_cpu_offset");
	if (!offset || (bases && !kernel_read(bases + cpu * sizeof(base), &base, sizeof(base))))
		return 0;
	return base + offset;
}
