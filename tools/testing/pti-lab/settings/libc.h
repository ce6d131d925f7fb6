/* SPDX-License-Identifier: GPL-2.0 */
/* The C library's headers do not go together with the kernel's. */
int vprintf(const char *format, va_list args);
