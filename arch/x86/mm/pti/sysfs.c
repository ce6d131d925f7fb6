// SPDX-License-Identifier: GPL-2.0
/* /sys/devices/system/cpu/pti/; see Documentation/ABI/testing/sysfs-devices-system-cpu-pti. */
#include <linux/cpu.h>
#include <linux/device.h>
#include <linux/init.h>
#include <linux/string_choices.h>
#include <linux/sysfs.h>

#include <asm/pti_exempt.h>

#include "policy.h"
#include "processes.h"
#include "settings.h"

static const struct pti_setting *setting_of(struct device_attribute *attr)
{
	return container_of(attr, struct dev_ext_attribute, attr)->var;
}

static ssize_t value_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	const struct pti_setting *s = setting_of(attr);

	return sysfs_emit(buf, "%s\n", s->words[s->value]);
}

static ssize_t reason_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	const struct pti_setting *s = setting_of(attr);

	if (s == &pti_settings[PTI_SETTING_FLUSH] && s->value != pti_current_policy())
		return sysfs_emit(buf, "it was changed after boot\n");
	if (s->is_ignored)
		return sysfs_emit(buf, "%s=%s ignored: %s\n", s->param, s->words[s->request],
				  s->why);
	if (s->is_requested && !s->why)
		return sysfs_emit(buf, "%s=%s asks for it\n", s->param, s->words[s->request]);
	return sysfs_emit(buf, "%s\n", s->why ?: "the default");
}

static ssize_t flush_policy_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	DECLARE_SEQ_BUF(list, PTI_POLICY_LIST_SIZE);

	pti_list_policies(&list);
	return sysfs_emit(buf, "%s\n", seq_buf_str(&list));
}

/* Each policy isolates as well as any other, so lockdown has nothing to refuse. */
static ssize_t flush_policy_store(struct device *dev, struct device_attribute *attr,
				  const char *buf, size_t count)
{
	return pti_select_policy_by_name(buf) ?: count;
}
static DEVICE_ATTR_RW(flush_policy);

static ssize_t exempt_processes_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	return sysfs_emit(buf, "%u\n", pti_count_exempt_processes());
}
static DEVICE_ATTR_RO(exempt_processes);

static ssize_t no_verw_processes_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	return sysfs_emit(buf, "%u\n", pti_count_no_verw_processes());
}
static DEVICE_ATTR_RO(no_verw_processes);

static ssize_t paused_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	return sysfs_emit(buf, "%s\n", str_yes_no(pti_paused()));
}
static DEVICE_ATTR_RO(paused);

#define SETTING_ATTR(name, show, id)					\
	(&((struct dev_ext_attribute){					\
		__ATTR(name, 0444, show, NULL), &pti_settings[id]	\
	}).attr.attr)

static struct attribute *pti_attrs[] = {
	SETTING_ATTR(mode, value_show, PTI_SETTING_MODE),
	SETTING_ATTR(mode_reason, reason_show, PTI_SETTING_MODE),
	&dev_attr_flush_policy.attr,
	SETTING_ATTR(flush_policy_reason, reason_show, PTI_SETTING_FLUSH),
	SETTING_ATTR(global, value_show, PTI_SETTING_GLOBAL),
	SETTING_ATTR(global_reason, reason_show, PTI_SETTING_GLOBAL),
	SETTING_ATTR(user_global, value_show, PTI_SETTING_USER_GLOBAL),
	SETTING_ATTR(user_global_reason, reason_show, PTI_SETTING_USER_GLOBAL),
	SETTING_ATTR(entry, value_show, PTI_SETTING_ENTRY),
	SETTING_ATTR(entry_reason, reason_show, PTI_SETTING_ENTRY),
	SETTING_ATTR(exempt, value_show, PTI_SETTING_EXEMPT),
	SETTING_ATTR(exempt_reason, reason_show, PTI_SETTING_EXEMPT),
	&dev_attr_paused.attr,
	&dev_attr_no_verw_processes.attr,
	&dev_attr_exempt_processes.attr,
	SETTING_ATTR(extra_cr3, value_show, PTI_SETTING_EXTRA_CR3),
	SETTING_ATTR(extra_cr3_reason, reason_show, PTI_SETTING_EXTRA_CR3),
	NULL
};

static const struct attribute_group pti_group = {
	.name	= "pti",
	.attrs	= pti_attrs,
};

static int __init pti_sysfs_init(void)
{
	struct device *root = bus_get_dev_root(&cpu_subsys);
	int err;

	if (!root)
		return -ENODEV;

	err = sysfs_create_group(&root->kobj, &pti_group);
	put_device(root);
	return err;
}
device_initcall(pti_sysfs_init);
