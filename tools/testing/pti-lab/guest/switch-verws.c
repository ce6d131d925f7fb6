// SPDX-License-Identifier: GPL-2.0
/* Print how many VERWs a round trip between two processes takes. */
#include <err.h>
#include <stdio.h>
#include <unistd.h>

#include "command.h"
#include "lib/system.h"

int main(void)
{
	uint64_t least = UINT64_MAX, count;
	int to[2], from[2], i;
	char byte = 0;

	pin_to_cpu(0);
	must(!pipe(to) && !pipe(from), "pipe");
	if (!fork()) {
		close(to[1]);
		while (read(to[0], &byte, 1) == 1 && write(from[1], &byte, 1) == 1)
			;
		_exit(0);
	}

	/* The least of many runs is one that no other process fell into. */
	for (i = 0; i < 20; i++) {
		count = lab_command(LAB_COUNT, LAB_VERWS, 0);
		must(write(to[1], &byte, 1) == 1 && read(from[0], &byte, 1) == 1, "a round trip");
		count = lab_command(LAB_COUNT, LAB_VERWS, 0) - count;
		least = count < least ? count : least;
	}
	close(to[1]);
	printf("a round trip takes %lu VERWs\n", least);
	return 0;
}
