/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _X86_MM_PTI_TEST_DRIVER_H
#define _X86_MM_PTI_TEST_DRIVER_H

struct dentry;
struct page;

/* asm/tlbflush.h hides it from modules. */
#ifdef MODULE
void flush_tlb_kernel_range(unsigned long start, unsigned long end);
#endif

/* Add test_driver.c's files to @dir. They map @page, and never write to it. */
void test_driver_init(struct dentry *dir, struct page *page);

#endif /* _X86_MM_PTI_TEST_DRIVER_H */
