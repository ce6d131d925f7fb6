/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _X86_MM_PTI_DEBUGFS_H
#define _X86_MM_PTI_DEBUGFS_H

#include <linux/debugfs.h>

/* x86/pti, for late_initcall() functions */
extern struct dentry *pti_debugfs_dir;

#endif /* _X86_MM_PTI_DEBUGFS_H */
