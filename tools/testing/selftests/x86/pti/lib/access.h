/* SPDX-License-Identifier: GPL-2.0 */
/* Memory accesses that report a fault instead of dying of it. */
#ifndef PTI_ACCESS_H
#define PTI_ACCESS_H

#include <stdbool.h>

/*
 * Install the SIGSEGV and SIGBUS handler that the two below need. Do so in a test or its
 * setup, and no earlier: the harness reports a crash by sending itself the signal.
 */
void catch_faults(void);

/* For another SIGSEGV handler, with SA_NODEFER: returns unless one of them faulted. */
void recover_from_fault(void);

bool try_read(const void *addr, unsigned long *value);
bool try_write(void *addr, unsigned long value);

/*
 * The same by copy_from_user() and copy_to_user(), which go through the kernel's own
 * page tables and TLB entries. Only one thread of a process may use these.
 */
bool try_kernel_read(const void *addr, unsigned long *value);
bool try_kernel_write(void *addr, unsigned long value);

#endif /* PTI_ACCESS_H */
