/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _X86_MM_PTI_DEBUGFS_H
#define _X86_MM_PTI_DEBUGFS_H

#include <linux/debugfs.h>
#include <linux/percpu.h>

/* For late_initcall() functions: x86/pti, a file in it, and a line in its "stats" file. */
extern struct dentry *pti_debugfs_dir;
void pti_show_setting(const char *name, const char *word);
void pti_add_knob(const char *name, struct dentry *dir, const struct file_operations *fops);
void pti_add_stat(const char *name, unsigned long __percpu *count);

#endif /* _X86_MM_PTI_DEBUGFS_H */
