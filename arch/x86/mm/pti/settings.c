// SPDX-License-Identifier: GPL-2.0
/*
 * The record of the settings, and the boot parameters that ask for them. The last
 * valid value of each wins. Parsers only take note, and decide.c does the rest.
 */
#define pr_fmt(fmt) "x86/pti: " fmt

#include <linux/cache.h>
#include <linux/init.h>
#include <linux/kstrtox.h>
#include <linux/printk.h>
#include <linux/seq_buf.h>
#include <linux/string.h>

#include <asm/pti_global.h>
#include <asm/pti_settings.h>

#include "settings.h"

static const char * const modes[] = { "auto", "on", "off", "nopcid" };
static const char * const policies[] = { "auto", "invpcid", "deferred", "ranged", "none" };
static const char * const levels[] = { "auto", "none", "entry", "text", "all" };
static const char * const off_on[] = { "off", "on" };
static const char * const scopes[] = { "off", "on", "auto" };
static const char * const entries[] = { "direct", "trampoline", "hidden" };
static const char * const counts[] = { "0", "1", "2", "3", "4", "5", "6", "7", "8" };

struct pti_setting pti_settings[PTI_NR_SETTINGS] __ro_after_init = {
	[PTI_SETTING_MODE]	  = { "pti",		 modes,	   ARRAY_SIZE(modes) },
	[PTI_SETTING_FLUSH]	  = { "pti_flush",	 policies, PTI_FLUSH_NONE },
	[PTI_SETTING_GLOBAL]	  = { "pti_global",	 levels,   PTI_GLOBAL_ALL },
	[PTI_SETTING_USER_GLOBAL] = { "pti_user_global", scopes,   ARRAY_SIZE(scopes) },
	[PTI_SETTING_ENTRY]	  = { "pti_entry",	 entries,  ARRAY_SIZE(entries) },
	[PTI_SETTING_EXEMPT]	  = { "pti_exempt",	 off_on,   ARRAY_SIZE(off_on) },
	[PTI_SETTING_EXTRA_CR3]	  = { "pti_extra_cr3",	 counts,   ARRAY_SIZE(counts) },
};

bool pti_global_covers(enum pti_global_level level)
{
	return level <= pti_value(PTI_SETTING_GLOBAL);
}

static void __init reject(const struct pti_setting *s, const char *arg)
{
	unsigned int i, last = s->nr_choices - 1;
	DECLARE_SEQ_BUF(others, 64);

	for (i = 0; i < last; i++)
		seq_buf_printf(&others, "%s%s", i ? ", " : "", s->words[i]);
	pr_err("%s=%s ignored: not %s or %s\n", s->param, arg, seq_buf_str(&others),
	       s->words[last]);
}

/* @arg is NULL without "=". Returns 0 even for a bad one, which is named here. */
static int __init request(enum pti_setting_id id, const char *arg)
{
	struct pti_setting *s = &pti_settings[id];
	int value = match_string(s->words, s->nr_choices, arg ?: "");

	if (value < 0) {
		reject(s, arg ?: "");
		return 0;
	}

	if (s->is_requested && s->request != value)
		pr_warn("%s=%s ignored: a later %s=%s wins\n", s->param, s->words[s->request],
			s->param, arg);
	s->request = value;
	s->is_requested = true;
	return 0;
}

char * __init pti_request_mode(char *arg)
{
	request(PTI_SETTING_MODE, arg);

	/* PCID has to stay for now, as a later pti=off would keep it. */
	if (arg && !strcmp(arg, modes[PTI_MODE_NOPCID]))
		return "on";
	return arg;
}

static int __init parse_flush(char *arg)
{
	return request(PTI_SETTING_FLUSH, arg);
}
early_param("pti_flush", parse_flush);

static int __init parse_global(char *arg)
{
	return request(PTI_SETTING_GLOBAL, arg);
}
early_param("pti_global", parse_global);

static int __init parse_user_global(char *arg)
{
	return request(PTI_SETTING_USER_GLOBAL, arg);
}
early_param("pti_user_global", parse_user_global);

static int __init parse_entry(char *arg)
{
	return request(PTI_SETTING_ENTRY, arg);
}
early_param("pti_entry", parse_entry);

static int __init parse_exempt(char *arg)
{
	return request(PTI_SETTING_EXEMPT, arg);
}
early_param("pti_exempt", parse_exempt);

static int __init parse_extra_cr3(char *arg)
{
	unsigned int n;

	if (arg && !kstrtouint(arg, 10, &n) && n < ARRAY_SIZE(counts))
		return request(PTI_SETTING_EXTRA_CR3, counts[n]);

	pr_err("pti_extra_cr3=%s ignored: not 0 to %zu\n", arg ?: "", ARRAY_SIZE(counts) - 1);
	return 0;
}
early_param("pti_extra_cr3", parse_extra_cr3);
