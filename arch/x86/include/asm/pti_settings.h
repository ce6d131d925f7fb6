/* SPDX-License-Identifier: GPL-2.0 */
/* The steps of the boot at which CONFIG_LEAN_PTI's settings are read, decided and applied */
#ifndef _ASM_X86_PTI_SETTINGS_H
#define _ASM_X86_PTI_SETTINGS_H

#include <linux/types.h>

#ifdef CONFIG_LEAN_PTI

/* Note pti=@arg, and return the value for pti_parse_cmdline() to act on. */
char *pti_request_mode(char *arg);

/* Whether pti=auto is to mean on, whatever the CPU */
bool pti_is_needed(void);

/* Whether PCID is to be turned off, now that PTI is on */
bool pti_drops_pcid(void);

/* Call once it is settled whether the kernel uses PTI and PCID. */
void pti_decide_settings(void);

/* Call after the hypervisor's set-up, and before alternatives are applied. */
void pti_apply_settings(void);

#else
static inline char *pti_request_mode(char *arg) { return arg; }
static inline bool pti_is_needed(void) { return false; }
static inline bool pti_drops_pcid(void) { return false; }
static inline void pti_decide_settings(void) { }
static inline void pti_apply_settings(void) { }
#endif

#endif /* _ASM_X86_PTI_SETTINGS_H */
