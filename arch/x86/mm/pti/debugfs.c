// SPDX-License-Identifier: GPL-2.0
/* The settings under /sys/kernel/debug/x86, beside the kernel's other knobs for the TLB */
#include <linux/init.h>
#include <linux/kstrtox.h>
#include <linux/security.h>
#include <linux/seq_file.h>
#include <linux/uaccess.h>

#include "debugfs.h"
#include "policy.h"
#include "settings.h"

static int setting_show(struct seq_file *m, void *unused)
{
	const struct pti_setting *s = m->private;

	seq_printf(m, "%s\n", s->words[s->value]);
	return 0;
}
DEFINE_SHOW_ATTRIBUTE(setting);

static int flush_policy_show(struct seq_file *m, void *unused)
{
	DECLARE_SEQ_BUF(list, PTI_POLICY_LIST_SIZE);

	pti_list_policies(&list);
	seq_printf(m, "%s\n", seq_buf_str(&list));
	return 0;
}

static ssize_t flush_policy_write(struct file *file, const char __user *ubuf,
				  size_t count, loff_t *ppos)
{
	char buf[16] = "";

	if (count >= sizeof(buf))
		return -EINVAL;
	if (copy_from_user(buf, ubuf, count))
		return -EFAULT;

	return pti_select_policy_by_name(buf) ?: count;
}
DEFINE_SHOW_STORE_ATTRIBUTE(flush_policy);

static int use_invpcid_show(struct seq_file *m, void *unused)
{
	seq_puts(m, pti_may_invpcid(pti_current_policy()) ? "Y\n" : "N\n");
	return 0;
}

static ssize_t use_invpcid_write(struct file *file, const char __user *ubuf,
				 size_t count, loff_t *ppos)
{
	bool yes;
	int err = kstrtobool_from_user(ubuf, count, &yes);

	if (err)
		return err;

	return pti_select_policy(yes ? PTI_FLUSH_INVPCID : PTI_FLUSH_DEFERRED) ?: count;
}
DEFINE_SHOW_STORE_ATTRIBUTE(use_invpcid);

static int knob_open(struct inode *inode, struct file *file)
{
	const struct file_operations *fops = inode->i_private;

	if ((file->f_mode & FMODE_WRITE) && security_locked_down(LOCKDOWN_DEBUGFS))
		return -EPERM;

	replace_fops(file, fops);
	return fops->open(inode, file);
}

static const struct file_operations knob_fops = { .open = knob_open };

/*
 * For a setting that root can change. Under lockdown, debugfs refuses even to read a
 * file whose mode allows writing, so knob_open() stands in for its open(). That also
 * guards against the file's removal, which never comes.
 */
static void __init add_knob(const char *name, struct dentry *dir,
			    const struct file_operations *fops)
{
	struct dentry *knob = debugfs_create_file_unsafe(name, 0600, dir, (void *)fops, &knob_fops);

	if (!IS_ERR(knob))
		d_inode(knob)->i_fop = &knob_fops;
}

static void __init add_setting(const char *name, enum pti_setting_id id)
{
	debugfs_create_file(name, 0400, pti_debugfs_dir, &pti_settings[id], &setting_fops);
}

static int __init pti_settings_debugfs_init(void)
{
	add_setting("mode", PTI_SETTING_MODE);
	add_setting("global", PTI_SETTING_GLOBAL);
	add_setting("user_global", PTI_SETTING_USER_GLOBAL);
	add_setting("entry", PTI_SETTING_ENTRY);
	add_setting("exempt", PTI_SETTING_EXEMPT);
	add_knob("flush_policy", pti_debugfs_dir, &flush_policy_fops);
	add_knob("use_invpcid_flush_one", arch_debugfs_dir, &use_invpcid_fops);
	return 0;
}
late_initcall(pti_settings_debugfs_init);
