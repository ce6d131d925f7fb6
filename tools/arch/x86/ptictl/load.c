// SPDX-License-Identifier: GPL-2.0
#include <math.h>
#include <sched.h>
#include <stdio.h>
#include <sys/resource.h>
#include <unistd.h>

#include "load.h"
#include "ptictl.h"

#define MIN_SPAN_NS	400000000L

static double cpu_time_ns(int who)
{
	struct rusage usage;

	getrusage(who, &usage);
	return 1e9 * (usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
	       1e3 * (usage.ru_utime.tv_usec + usage.ru_stime.tv_usec);
}

static void add_cpu(struct idle_time *total, double ticks)
{
	total->cpus++;
	total->ns += ticks * 1e9 / sysconf(_SC_CLK_TCK);
}

/* A tickless kernel measures idle time, where it only samples the other columns. */
struct load load_read(void)
{
	cpu_set_t allowed[MAX_CPUS / CPU_SETSIZE] = { };
	FILE *file = fopen("/proc/stat", "re");
	struct load load = { };
	double idle, iowait;
	int cpu;

	if (!file)
		return load;
	sched_getaffinity(0, sizeof(allowed), allowed);
	/* Each turn skips the rest of a line. The first line is the sum of the others. */
	while (fscanf(file, "%*[^\n] cpu%d %*f %*f %*f %lf %lf", &cpu, &idle, &iowait) == 3) {
		add_cpu(&load.all, idle + iowait);
		if (CPU_ISSET_S(cpu, sizeof(allowed), allowed))
			add_cpu(&load.allowed, idle + iowait);
	}
	fclose(file);
	load.now_ns = now_ns();
	load.own_ns = cpu_time_ns(RUSAGE_SELF) + cpu_time_ns(RUSAGE_CHILDREN);
	return load;
}

static double others_share(const struct idle_time *from, const struct idle_time *to,
			   double span_ns, double own_ns)
{
	return fmax(1 - (to->ns - from->ns + own_ns) / (span_ns * to->cpus), 0);
}

double load_since(const struct load *start, bool wait)
{
	int64_t short_by = start->now_ns + MIN_SPAN_NS - now_ns();
	double span, own;
	struct load end;

	if (short_by > 0) {
		if (!wait)
			return NAN;
		usleep(short_by / 1000);
	}
	end = load_read();
	if (!end.allowed.cpus || end.allowed.cpus != start->allowed.cpus ||
	    end.all.cpus != start->all.cpus)
		return NAN;

	span = end.now_ns - start->now_ns;
	own = end.own_ns - start->own_ns;
	return fmin(fmax(others_share(&start->all, &end.all, span, own),
			 others_share(&start->allowed, &end.allowed, span, own)), 1);
}
