// SPDX-License-Identifier: GPL-2.0
/*
 * time-steps MIB: promote and demote a process that has so much resident in small pages,
 * and print how long the steps take. For a guest whose TSC counts modelled cycles.
 */
#include <err.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <time.h>
#include <unistd.h>
#include <x86intrin.h>

#include "lib/promote.h"

static long last_tick(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
	return now.tv_nsec;
}

/* Each write takes one step. Those that a timer tick falls into are not timed. */
static void time_change(const char *name, const char *word, long mib)
{
	long long first = pti_stat("user_global_steps"), steps = first, taken;
	unsigned long cycles, longest = 0, total = 0, timed = 0;
	int fd = open(FORCE_FILE, O_WRONLY);
	long tick;

	do {
		tick = last_tick();
		cycles = __rdtsc();
		must(write(fd, word, strlen(word)) > 0, FORCE_FILE);
		cycles = __rdtsc() - cycles;
		taken = pti_stat("user_global_steps") - steps;
		steps += taken;
		if (taken != 1 || tick != last_tick())
			continue;
		longest = MAX(longest, cycles);
		total += cycles;
		timed++;
	} while (taken);
	close(fd);

	must(timed, "timing a step");
	printf("{\"figures\": {\"%s-%ld-steps\": %lld, ", name, mib, steps - first);
	printf("\"%s-%ld-longest\": %lu, ", name, mib, longest);
	printf("\"%s-%ld-total\": %llu}}\n", name, mib, total * (steps - first) / timed);
}

int main(int argc, char **argv)
{
	long mib = argc == 2 ? atol(argv[1]) : 0;

	if (mib <= 0)
		errx(2, "usage: time-steps MIB");
	if (why_no_forcing())
		errx(1, "%s", why_no_forcing());

	demote();
	must(!prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0), "prctl");
	must(mmap(NULL, mib << 20, PROT_RW, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0) !=
	     MAP_FAILED, "mmap");
	time_change("promote", "on", mib);
	time_change("demote", "off", mib);
	restore_forcing();
	return 0;
}
