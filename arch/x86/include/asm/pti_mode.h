/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _ASM_X86_PTI_MODE_H
#define _ASM_X86_PTI_MODE_H

#ifdef CONFIG_LEAN_PTI
char *pti_mode_request(char *arg);
void pti_mode_setup_pcid(void);
void pti_mode_report_override(void);
const char *pti_mode_name(void);
#else
static inline char *pti_mode_request(char *arg) { return arg; }
static inline void pti_mode_setup_pcid(void) { }
#endif

#endif /* _ASM_X86_PTI_MODE_H */
