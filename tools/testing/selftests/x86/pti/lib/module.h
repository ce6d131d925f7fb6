/* SPDX-License-Identifier: GPL-2.0 */
/* The tests' kernel side, arch/x86/mm/pti/test_module.c. */
#ifndef PTI_MODULE_H
#define PTI_MODULE_H

#define MODULE_DEBUGFS	"/sys/kernel/debug/test_lean_pti/"

/* Load the module unless it is there. Returns why that cannot be done, or NULL. */
const char *load_test_module(void);

/* Unload it if this process loaded it. */
void unload_test_module(void);

#endif /* PTI_MODULE_H */
