// SPDX-License-Identifier: GPL-2.0
/* The same test from 32-bit mode. */
#include "exempt_boot_test.c"
