/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _X86_MM_PTI_SETTINGS_H
#define _X86_MM_PTI_SETTINGS_H

#include <linux/types.h>

enum pti_setting_id {
	PTI_SETTING_MODE,
	PTI_SETTING_FLUSH,
	PTI_SETTING_GLOBAL,
	PTI_SETTING_USER_GLOBAL,
	PTI_SETTING_ENTRY,
	PTI_SETTING_EXEMPT,
	PTI_SETTING_EXTRA_CR3,
	PTI_NR_SETTINGS
};

/* The values of the settings. The first of each is its default. */
enum { PTI_MODE_AUTO, PTI_MODE_ON, PTI_MODE_OFF, PTI_MODE_NOPCID };
enum { PTI_USER_GLOBAL_OFF, PTI_USER_GLOBAL_ON, PTI_USER_GLOBAL_AUTO };
enum { PTI_ENTRY_DIRECT, PTI_ENTRY_TRAMPOLINE, PTI_ENTRY_HIDDEN };

enum pti_flush_policy {
	PTI_FLUSH_AUTO,
	PTI_FLUSH_INVPCID,
	PTI_FLUSH_DEFERRED,
	PTI_FLUSH_RANGED,
	/* There is no uPCID. */
	PTI_FLUSH_NONE,
	PTI_NR_POLICIES
};

struct pti_setting {
	const char		*param;
	/* The name of each value. The first @nr_choices can be asked for. */
	const char * const	*words;
	unsigned int		nr_choices;

	/* The last valid value on the command line, if @is_requested, and else 0 */
	unsigned int		request;
	bool			is_requested;

	/* What pti_decide_settings() made of it. @why is NULL for a request that is met. */
	unsigned int		value;
	const char		*why;
	bool			is_ignored;
};

extern struct pti_setting pti_settings[PTI_NR_SETTINGS];

static __always_inline unsigned int pti_value(enum pti_setting_id id)
{
	return pti_settings[id].value;
}

static inline const char *pti_value_name(enum pti_setting_id id)
{
	return pti_settings[id].words[pti_value(id)];
}

#endif /* _X86_MM_PTI_SETTINGS_H */
