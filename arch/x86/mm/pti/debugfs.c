// SPDX-License-Identifier: GPL-2.0
/*
 * The x86/pti directory in debugfs, and its "stats" file.
 *
 * Each feature creates its own files and owns its counters. A counter is a
 * per-CPU variable that is summed on reading, and none is on the entry path.
 */
#include <linux/cpumask.h>
#include <linux/init.h>
#include <linux/security.h>
#include <linux/seq_file.h>

#include "debugfs.h"

#define PTI_MAX_STATS	32

struct dentry *pti_debugfs_dir __ro_after_init;

static struct {
	const char		*name;
	unsigned long __percpu	*count;
} stats[PTI_MAX_STATS] __ro_after_init;

static unsigned int nr_stats __ro_after_init;

static int setting_show(struct seq_file *m, void *unused)
{
	const char *word = m->private;

	seq_printf(m, "%s\n", word);
	return 0;
}
DEFINE_SHOW_ATTRIBUTE(setting);

/* For a setting that is fixed at boot. @word must outlast the init sections. */
void __init pti_show_setting(const char *name, const char *word)
{
	debugfs_create_file(name, 0400, pti_debugfs_dir, (void *)word, &setting_fops);
}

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
void __init pti_add_knob(const char *name, struct dentry *dir, const struct file_operations *fops)
{
	struct dentry *knob = debugfs_create_file_unsafe(name, 0600, dir, (void *)fops, &knob_fops);

	if (!IS_ERR(knob))
		d_inode(knob)->i_fop = &knob_fops;
}

void __init pti_add_stat(const char *name, unsigned long __percpu *count)
{
	unsigned int cpu;

	if (WARN_ON(nr_stats == ARRAY_SIZE(stats)))
		return;

	/* Each CPU has a copy of what was counted before the per-CPU areas were set up. */
	for_each_possible_cpu(cpu)
		WRITE_ONCE(*per_cpu_ptr(count, cpu), 0);

	stats[nr_stats].name = name;
	stats[nr_stats].count = count;
	nr_stats++;
}

static int stats_show(struct seq_file *m, void *unused)
{
	unsigned int i, cpu;

	for (i = 0; i < nr_stats; i++) {
		unsigned long sum = 0;

		/* Offline CPUs too, so that no counter ever goes back. */
		for_each_possible_cpu(cpu)
			sum += READ_ONCE(*per_cpu_ptr(stats[i].count, cpu));
		seq_printf(m, "%s %lu\n", stats[i].name, sum);
	}
	return 0;
}
DEFINE_SHOW_ATTRIBUTE(stats);

static int __init pti_debugfs_init(void)
{
	pti_debugfs_dir = debugfs_create_dir("pti", arch_debugfs_dir);
	return 0;
}
subsys_initcall(pti_debugfs_init);

/* The file appears once all counters are in, so the table needs no lock. */
static int __init pti_stats_init(void)
{
	debugfs_create_file("stats", 0400, pti_debugfs_dir, NULL, &stats_fops);
	return 0;
}
late_initcall_sync(pti_stats_init);
