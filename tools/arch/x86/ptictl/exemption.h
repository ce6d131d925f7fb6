/* SPDX-License-Identifier: GPL-2.0 */
/* Ask the kernel to exempt the next program that this thread starts, which is called @name. */
#ifndef PTICTL_EXEMPTION_H
#define PTICTL_EXEMPTION_H

#include <asm/prctl.h>

#include "util.h"

#ifndef ARCH_PTI_NO_VERW
#define ARCH_SET_PTI_EXEMPT	0x50544901
#define ARCH_PTI_EXEMPT		BIT(0)
#define ARCH_PTI_INHERIT	BIT(1)
#define ARCH_PTI_NO_VERW	BIT(2)
#endif

/* These exit, and say why, if the kernel refuses. The second then does as drop_exemption(). */
void request_exemption(const char *name, unsigned long flags);
void check_exemption(const char *name, unsigned long flags);

/* Have that program isolated, even if ptictl has inherited an exemption. */
void drop_exemption(void);

/* Exit with the reason why @cannot be done, given the errno of a request. */
__noreturn void explain_refusal(const char *cannot);

/* A service's own user has CAP_SYS_RAWIO as an ambient capability. Keep it from @name. */
void withhold_capability(const char *name);

/* Exit with the reason why the exec after a request has failed with @error. */
__noreturn void explain_exec(const char *name, int error);

#endif /* PTICTL_EXEMPTION_H */
