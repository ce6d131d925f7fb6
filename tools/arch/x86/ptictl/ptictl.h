/* SPDX-License-Identifier: GPL-2.0 */
/* The subcommands, and the command line as main() hands it to them. */
#ifndef PTICTL_H
#define PTICTL_H

#include "util.h"

#define MAX_RUNS	1000
#define MAX_CPUS	8192

/* A number that was not given is negative, unless it has one default for all. */
struct options {
	bool json, list, prometheus, audit, drop;
	/* The flags of a request for an exemption */
	unsigned long exemption;
	const char *flush, *pti, *name;
	double seconds;
	long runs, warmup, batch_us, cpu, pid;
	/* What follows the subcommand, up to "--" */
	char **args;
	int nr_args;
	/* How many of those came before --vs */
	int versus;
	/* What follows "--", or NULL */
	char **command;
};

enum status cmd_status(const struct options *opt);
enum status cmd_estimate(const struct options *opt);
enum status cmd_check(const struct options *opt);
enum status cmd_audit(const struct options *opt);
enum status cmd_set(const struct options *opt);
enum status cmd_exempt(const struct options *opt);
enum status cmd_stat(const struct options *opt);
enum status cmd_hist(const struct options *opt);
enum status cmd_bench(const struct options *opt);
enum status cmd_compare_policies(const struct options *opt);
enum status cmd_compare_exempt(const struct options *opt);
enum status cmd_compare_pause(const struct options *opt);
enum status cmd_compare_files(const struct options *opt);

/* From now on, any error ends as "check" must: with its line, and the status for "unknown". */
void check_take_errors(const struct options *opt);

#endif /* PTICTL_H */
