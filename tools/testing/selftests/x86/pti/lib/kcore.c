// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <linux/elf.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "kcore.h"

/* In /proc/kallsyms a name follows 16 digits and the type. */
#define NAME_COLUMN	19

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

static uint64_t find_symbol(const char *name, const char *rest)
{
	FILE *symbols = fopen("/proc/kallsyms", "r");
	size_t len = strlen(name);
	uint64_t addr = 0;
	char line[1024];

	if (!symbols)
		return 0;
	while (!addr && fgets(line, sizeof(line), symbols)) {
		if (!strncmp(line + NAME_COLUMN, name, len) &&
		    !strcmp(line + NAME_COLUMN + len, rest))
			addr = strtoull(line, NULL, 16);
	}
	fclose(symbols);
	return addr;
}

uint64_t kernel_symbol(const char *name)
{
	return find_symbol(name, "\n");
}

uint64_t alias_symbol(const char *name)
{
	return find_symbol(name, "\t[__builtin__alias]\n");
}

void walk_symbols(void (*visit)(uint64_t addr, const char *name))
{
	FILE *symbols = fopen("/proc/kallsyms", "r");
	char line[1024];

	if (!symbols)
		return;
	while (fgets(line, sizeof(line), symbols))
		visit(strtoull(line, NULL, 16), strtok(line + NAME_COLUMN, "\n"));
	fclose(symbols);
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
