// SPDX-License-Identifier: GPL-2.0
/* Which flush policies the machine can use, and which one it does. flush.c follows it. */
#include <linux/errno.h>
#include <linux/string.h>

#include "policy.h"

/*
 * A flush or an mm switch reads the policy once, and each policy can deal with
 * whatever another has left. So one store changes the policy, at any time.
 */
enum pti_flush_policy pti_flush_policy __read_mostly;

/* Return why @p cannot be selected on this machine, or NULL if it can. */
const char *pti_why_not_policy(enum pti_flush_policy p)
{
	if (!boot_cpu_has(X86_FEATURE_PTI))
		return p == PTI_FLUSH_NONE ? NULL : "PTI is off";
	if (!boot_cpu_has(X86_FEATURE_PCID))
		return p == PTI_FLUSH_NONE ? NULL : "there is no PCID";
	if (p == PTI_FLUSH_NONE)
		return "the user PCID must be flushed";
	if (p == PTI_FLUSH_INVPCID && !boot_cpu_has(X86_FEATURE_INVPCID))
		return "there is no INVPCID";
	return NULL;
}

int pti_select_policy(enum pti_flush_policy p)
{
	if (pti_why_not_policy(p))
		return -EOPNOTSUPP;

	WRITE_ONCE(pti_flush_policy, p);
	return 0;
}

/* @name may end with a newline. */
int pti_select_policy_by_name(const char *name)
{
	int p = __sysfs_match_string(pti_settings[PTI_SETTING_FLUSH].words, PTI_NR_POLICIES, name);

	return p < 0 ? p : pti_select_policy(p);
}

/* Those that can be selected, with the current one in brackets: "a [b] c" */
void pti_list_policies(struct seq_buf *list)
{
	enum pti_flush_policy p, now = pti_current_policy();

	for (p = 0; p < PTI_NR_POLICIES; p++) {
		if (!pti_why_not_policy(p))
			seq_buf_printf(list, p == now ? "%s[%s]" : "%s%s",
				       seq_buf_used(list) ? " " : "",
				       pti_settings[PTI_SETTING_FLUSH].words[p]);
	}
}
