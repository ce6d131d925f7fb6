/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _ASM_X86_PTI_REPORT_H
#define _ASM_X86_PTI_REPORT_H

#ifdef CONFIG_LEAN_PTI
void pti_report(void);
#else
static inline void pti_report(void) { }
#endif

#endif /* _ASM_X86_PTI_REPORT_H */
