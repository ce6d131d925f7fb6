// SPDX-License-Identifier: GPL-2.0
/* The same for a process that has inherited its exemption */
#include "exempt_access_test.c"

__attribute__((constructor)) static void inherit(void)
{
	targets_inherit = true;
}
