/* SPDX-License-Identifier: GPL-2.0 */
/*
 * All the code that CPU 0 can run on its way in and out, as one row of bytes: the
 * entry text without its templates, then the alias text, then the hops.
 */
#ifndef LAB_ENTRY_CODE_H
#define LAB_ENTRY_CODE_H

#include <err.h>

#include "command.h"
#include "lib/kcore.h"
#include "lib/system.h"

#define STUB_SIZE	64
#define HOP_SIZE	8
#define MAX_CODE	65536

enum { ENTRY_TEXT, ALIAS_TEXT, HOPS, NR_SPANS };

static struct span {
	const char *name;
	uint64_t start;
	size_t size;
} spans[NR_SPANS];

static size_t code_size;

static inline uint64_t address_of(const char *name)
{
	uint64_t address = kernel_symbol(name);

	if (!address)
		errx(1, "the kernel has no symbol %s", name);
	return address;
}

static inline void watch_code(uint64_t address, size_t length)
{
	if (!lab_command(LAB_WATCH, address, length))
		errx(1, "the test CPU cannot watch any more code");
}

/* Find the code, have the test CPU watch it, and move to CPU 0. */
static inline void watch_entry_code(void)
{
	uint64_t text = address_of("__entry_text_start"), stub = alias_symbol("pti_syscall_stub");
	uint64_t end = kernel_symbol("pti_syscall_stub") ?: address_of("__entry_text_end");
	uint64_t first = alias_symbol("pti_vector_stub") ?: stub;
	/* CPU 0's SYSCALL stub is the last of the alias text that it runs. */
	size_t cells = stub ? (stub - first) / STUB_SIZE + 1 : 0;
	int i;

	if (lab_command(LAB_HELLO, 0, 0) != LAB_LEAF)
		errx(1, "this is not the test CPU");

	spans[ENTRY_TEXT] = (struct span){ "__entry_text_start", text, end - text };
	spans[ALIAS_TEXT] = (struct span){ "the alias text", first, cells * STUB_SIZE };
	spans[HOPS] = (struct span){ "pti_hops", alias_symbol("pti_hops"), cells * HOP_SIZE };

	pin_to_cpu(0);
	for (i = 0; i < NR_SPANS && spans[i].size; i++) {
		watch_code(spans[i].start, spans[i].size);
		code_size += spans[i].size;
	}
	if (code_size > MAX_CODE)
		errx(1, "the entry code has outgrown MAX_CODE");
}

/* The span that has the row's byte at *@index, which becomes an offset into that span */
static inline const struct span *span_at(size_t *index)
{
	const struct span *span = spans;

	while (*index >= span->size)
		*index -= span++->size;
	return span;
}

static inline uint64_t code_address(size_t index)
{
	const struct span *span = span_at(&index);

	return span->start + index;
}

#endif /* LAB_ENTRY_CODE_H */
