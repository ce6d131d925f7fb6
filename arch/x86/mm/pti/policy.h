/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _X86_MM_PTI_POLICY_H
#define _X86_MM_PTI_POLICY_H

#include <linux/cpufeature.h>
#include <linux/seq_buf.h>

#include "settings.h"

extern enum pti_flush_policy pti_flush_policy;

static inline enum pti_flush_policy pti_current_policy(void)
{
	return READ_ONCE(pti_flush_policy);
}

static inline bool pti_may_invpcid(enum pti_flush_policy p)
{
	return p == PTI_FLUSH_INVPCID ||
	       (p == PTI_FLUSH_AUTO && cpu_feature_enabled(X86_FEATURE_INVPCID));
}

const char *pti_why_not_policy(enum pti_flush_policy p);
int pti_select_policy(enum pti_flush_policy p);
int pti_select_policy_by_name(const char *name);

/* Room for what pti_list_policies() writes */
#define PTI_POLICY_LIST_SIZE	48

void pti_list_policies(struct seq_buf *list);

#endif /* _X86_MM_PTI_POLICY_H */
