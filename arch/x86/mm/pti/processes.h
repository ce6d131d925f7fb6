/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _X86_MM_PTI_PROCESSES_H
#define _X86_MM_PTI_PROCESSES_H

#include <linux/mm_types.h>

/* How many processes have an mm that passes @test, which runs under their task_lock() */
unsigned int pti_count_processes(bool (*test)(const struct mm_struct *mm));
unsigned int pti_count_exempt_processes(void);
unsigned int pti_count_no_verw_processes(void);

struct mm_struct *pti_next_mm(struct mm_struct *prev, bool (*visit)(struct mm_struct *mm));

#endif /* _X86_MM_PTI_PROCESSES_H */
