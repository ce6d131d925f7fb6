/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LAB_MIX_OPS_H
#define LAB_MIX_OPS_H

#include <sys/types.h>

struct op {
	const struct op_kind *kind;
	long size, times;
	/* @size private pages, and an address with no page table */
	char *area, *vacant;
	/* A file of @size pages, and a shared mapping of it */
	char *shared;
	int fd, pipes[2][2];
};

struct op_kind {
	const char *name;
	long most;
	void (*run)(struct op *op);
	void (*set_up)(struct op *op);
};

/* The last has no name. */
extern const struct op_kind op_kinds[];

void set_up(struct op *op);

/* Small private pages that share no page table with others */
char *new_pages(long pages);
void read_pages(const char *start, long pages);
void write_pages(char *start, long pages);

void set_priority(int priority);
/* The child runs as soon as it is woken, and ends with its parent. */
pid_t fork_urgent(void);

#endif /* LAB_MIX_OPS_H */
