// SPDX-License-Identifier: GPL-2.0
/*
 * find-code SYMBOL LENGTH ITEM...: count where the running kernel, with its
 * alternatives applied, has these items. An item is a hexadecimal byte, ".." for
 * any byte, or "@NAME" for the four bytes of a call's or jump's way to a symbol.
 */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "lib/kcore.h"

static uint64_t start;
static unsigned char *code;
static int length;

static bool matches(int at, char **item)
{
	int32_t distance;

	for (; *item && at < length; item++) {
		if (**item == '@') {
			memcpy(&distance, code + at, sizeof(distance));
			at += sizeof(distance);
			if (start + at + distance != kernel_symbol(*item + 1))
				return false;
		} else if (!strcmp(*item, "..") || strtoul(*item, NULL, 16) == code[at]) {
			at++;
		} else {
			return false;
		}
	}
	return !*item;
}

int main(int argc, char **argv)
{
	int found = 0, at;

	length = argc > 3 ? atoi(argv[2]) : 0;
	if (length <= 0)
		errx(2, "usage: find-code SYMBOL LENGTH ITEM...");
	start = kernel_symbol(argv[1]);
	code = calloc(length + sizeof(int32_t), 1);
	if (!kernel_read(start, code, length))
		errx(1, "cannot read %s", argv[1]);

	for (at = 0; at < length; at++)
		found += matches(at, argv + 3);
	printf("%s has it %d times\n", argv[1], found);
	return 0;
}
