/* SPDX-License-Identifier: GPL-2.0 */
/* In place of the kernel's headers, so that its parsers build as a library for the host. */
#include <errno.h>
#include <limits.h>
#include <linux/ctype.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define COMMAND_LINE_SIZE	2048
#define __user
#define noinline
#define fallthrough
#define likely(condition)	(condition)
#define unlikely(condition)	(condition)
#define div_u64(a, b)		((a) / (b))
#define check_add_overflow	__builtin_add_overflow
#define check_mul_overflow	__builtin_mul_overflow
#define check_sub_overflow	__builtin_sub_overflow
#define simple_strtol		strtol
#define simple_strtoull		strtoull

typedef uint8_t u8;
typedef int8_t s8;
typedef uint16_t u16;
typedef int16_t s16;
typedef unsigned long long u64;
typedef long long s64;

/* Only code that the linker drops uses these. */
extern char builtin_cmdline[];
extern bool builtin_cmdline_added;
size_t min(size_t a, size_t b);
u64 int_pow(u64 base, unsigned int exp);
bool check_shl_overflow(u64 value, int shift, void *result);
int copy_from_user(void *to, const void *from, size_t size);
int kstrtol(const char *text, unsigned int base, long *result);
int kstrtoul(const char *text, unsigned int base, unsigned long *result);

static inline char *skip_spaces(char *text)
{
	return isspace(*text) ? skip_spaces(text + 1) : text;
}
