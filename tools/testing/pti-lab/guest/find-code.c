// SPDX-License-Identifier: GPL-2.0
/*
 * find-code SYMBOL LENGTH BYTE...: count where the running kernel, with its
 * alternatives applied, has these hexadecimal bytes. ".." matches any.
 */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "lib/kcore.h"

int main(int argc, char **argv)
{
	int length = argc > 3 ? atoi(argv[2]) : 0, nr_bytes = argc - 3, found = 0, at, i;
	char **bytes = argv + 3;
	unsigned char *code;

	if (length <= 0)
		errx(2, "usage: find-code SYMBOL LENGTH BYTE...");
	code = malloc(length);
	if (!kernel_read(kernel_symbol(argv[1]), code, length))
		errx(1, "cannot read %s", argv[1]);

	for (at = 0; at + nr_bytes <= length; at++) {
		for (i = 0; i < nr_bytes; i++) {
			if (strcmp(bytes[i], "..") && strtoul(bytes[i], NULL, 16) != code[at + i])
				break;
		}
		found += i == nr_bytes;
	}
	printf("%s has it %d times\n", argv[1], found);
	return 0;
}
