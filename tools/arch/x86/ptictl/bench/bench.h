/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What a microbenchmark is. Each runs in a process of its own, so it keeps its
 * state in static variables and cleans nothing up.
 */
#ifndef PTICTL_BENCH_H
#define PTICTL_BENCH_H

#include "../util.h"

#define PAGE_SIZE	4096L

/* A name is the type's, then a size if it has one, then "+pages" if it takes those. */
struct bench {
	const struct bench_type *type;
	long size, pages;
};

struct bench_type {
	const char *name, *summary;
	long max_size;
	bool takes_pages;
	/* The timed code runs after an exec, and so without any exemption of ptictl's. */
	bool execs;

	/* Optional. It may set how many operations a batch can have at most. */
	void (*setup)(const struct bench *bench, long *max_batch);
	/* Optional, and not timed: get ready for @count operations. */
	void (*prepare)(const struct bench *bench, long count);
	/* Do @count operations, which may be 0, and check each. */
	void (*run)(const struct bench *bench, long count);
	/* Needed if setup() starts processes: make them end. */
	void (*finish)(void);

	/* If set, a fault in the first operation is a skip for this reason. */
	const char *absent;
	/* For types that share their functions */
	int variant;
};

/* Each list ends with a type that has no name. */
extern const struct bench_type gtod_types[], syscall_types[], memory_types[], process_types[];

/* These end the benchmark. */
__printf(1, 2) __noreturn void bench_skip(const char *fmt, ...);
__printf(1, 2) __noreturn void bench_fail(const char *fmt, ...);

/* @pages small pages of private memory, not yet touched, in a VMA of their own. */
char *map_pages(long pages);

/* The "+pages" of a name: make them resident, and read one byte of each. */
void working_set_setup(const struct bench *bench, long *max_batch);
void working_set_read(long pages);

#endif /* PTICTL_BENCH_H */
