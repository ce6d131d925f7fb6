// SPDX-License-Identifier: GPL-2.0
/* The same tests from 32-bit mode. */
#include "traps_test.c"
