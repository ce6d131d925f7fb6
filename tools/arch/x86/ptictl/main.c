// SPDX-License-Identifier: GPL-2.0
/* ptictl: see, tune and measure page table isolation. This file is its command line. */
#include <errno.h>
#include <getopt.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "exemption.h"
#include "ptictl.h"
#include "result.h"

static const char usage[] =
"Usage: ptictl SUBCOMMAND [--json] [OPTION...] [-- COMMAND [ARGUMENT...]]\n"
"See, tune and measure page table isolation (PTI).\n"
"\n"
"  status                          What is in force and why, with advice\n"
"  estimate [--pid N]              What PTI costs now, and what would help\n"
"  check [--prometheus] [--audit]  One line and a status, for a monitor\n"
"  audit                           List and check what user mode has mapped\n"
"  set flush POLICY                Change the flush policy until the next boot\n"
"  exempt -- COMMAND               Run a trusted COMMAND without isolation\n"
"  stat [-- COMMAND]               The kernel's counters\n"
"  hist [-- COMMAND]               TLB flushes by size and cost\n"
"  bench [NAME...]                 Microbenchmarks; NAME may have * and ?\n"
"  bench -- COMMAND                Time COMMAND, to compare across boots\n"
"  compare --flush A,B -- COMMAND  Time COMMAND under each policy\n"
"  compare --exempt -- COMMAND     Time a trusted COMMAND isolated and exempt\n"
"  compare --pti on,off -- COMMAND Time COMMAND with PTI, and with it paused\n"
"  compare A.json B.json           Compare two results of --json\n"
"  compare A... --vs B...          The same with several results on each side\n"
"\n"
"  --json         Print the result as JSON\n"
"  --seconds S    estimate, stat, hist: how long to watch (5)\n"
"  --pid N        estimate: watch that process and its children, not all\n"
"  --runs N       bench, compare: samples to take (21 batches, or 15 runs)\n"
"  --warmup N     bench, compare: samples to throw away first (1)\n"
"  --batch-us N   bench: the least length of a batch in microseconds (10000)\n"
"  --cpu N        bench: the CPU to pin to (the last; a COMMAND is not pinned)\n"
"  --name NAME    bench: what to call COMMAND in the result (command)\n"
"  --list         bench: describe the microbenchmarks\n"
"  --inherit      exempt: also all that COMMAND starts, through any exec\n"
"  --no-verw      exempt: also skip the clearing of the CPU's buffers\n"
"  --drop         exempt: give an inherited exemption up, and run COMMAND\n"
"  --help, --version\n"
"\n"
"Exit status: 0 done, 1 failed, 2 bad usage, 3 not possible on this kernel or\n"
"CPU, 4 no permission, 5 COMMAND failed. For check: 0 fine, 1 warning,\n"
"2 exposed, 3 unknown. See ptictl(8).\n";

static const struct option long_options[] = {
	{ "json",	no_argument,		NULL, 'j' },
	{ "seconds",	required_argument,	NULL, 's' },
	{ "runs",	required_argument,	NULL, 'r' },
	{ "warmup",	required_argument,	NULL, 'w' },
	{ "batch-us",	required_argument,	NULL, 'b' },
	{ "cpu",	required_argument,	NULL, 'c' },
	{ "name",	required_argument,	NULL, 'n' },
	{ "list",	no_argument,		NULL, 'l' },
	{ "flush",	required_argument,	NULL, 'f' },
	{ "exempt",	no_argument,		NULL, 'e' },
	{ "inherit",	no_argument,		NULL, 'i' },
	{ "no-verw",	no_argument,		NULL, 'N' },
	{ "drop",	no_argument,		NULL, 'd' },
	{ "pti",	required_argument,	NULL, 't' },
	{ "pid",	required_argument,	NULL, 'p' },
	{ "prometheus",	no_argument,		NULL, 'P' },
	{ "audit",	no_argument,		NULL, 'a' },
	{ "vs",		no_argument,		NULL, 'v' },
	{ "help",	no_argument,		NULL, 'h' },
	{ "version",	no_argument,		NULL, 'V' },
	{ }
};

#define ANY_NUMBER	-1

/* The first form fits whose name matches and whose @needs was given. '-' is "-- COMMAND". */
static const struct form {
	const char *name;
	char needs;
	const char *takes;
	int nr_args;
	enum status (*run)(const struct options *opt);
	const char *synopsis;
} forms[] = {
	{ "status",  0,	  "",	   0, cmd_status,	    "status" },
	{ "estimate", 0,  "ps",	   0, cmd_estimate,	    "estimate [--pid N] [--seconds S]" },
	{ "check",   0,	  "Pa",	   0, cmd_check,	    "check [--prometheus] [--audit]" },
	{ "audit",   0,	  "",	   0, cmd_audit,	    "audit" },
	{ "set",     0,	  "",	   2, cmd_set,		    "set flush POLICY" },
	{ "exempt",  'd', "d-",	   0, cmd_exempt,	    "exempt --drop -- COMMAND" },
	{ "exempt",  0,	  "iN-",   0, cmd_exempt,	    "exempt -- COMMAND" },
	{ "stat",    0,	  "s-",	   0, cmd_stat,		    "stat [-- COMMAND]" },
	{ "hist",    0,	  "s-",	   0, cmd_hist,		    "hist [-- COMMAND]" },
	{ "bench",   '-', "rwcn-", 0, cmd_bench,	    "bench -- COMMAND" },
	{ "bench",   0,	  "rwcbl", ANY_NUMBER, cmd_bench,   "bench [NAME...]" },
	{ "compare", 'f', "frw-",  0, cmd_compare_policies, "compare --flush A,B -- COMMAND" },
	{ "compare", 'e', "eiNrw-", 0, cmd_compare_exempt,  "compare --exempt -- COMMAND" },
	{ "compare", 't', "trw-",  0, cmd_compare_pause,    "compare --pti on,off -- COMMAND" },
	{ "compare", '-', "",	   2, cmd_compare_files,
	  "compare --flush A,B -- COMMAND, or the same with --exempt or --pti on,off" },
	{ "compare", 'v', "v",	   ANY_NUMBER, cmd_compare_files, "compare A... --vs B..." },
	{ "compare", 0,	  "",	   2, cmd_compare_files,
	  "compare A.json B.json, or compare A... --vs B..." },
};

/* The options that were given, by their letters */
static bool given[128];

static long parse_long(const char *option, long least, long most)
{
	char *end;
	long value = strtol(optarg, &end, 10);

	if (end == optarg || *end || value < least || value > most)
		die(STATUS_USAGE, "--%s '%s' is not a whole number from %ld to %ld",
		    option, optarg, least, most);
	return value;
}

static double parse_seconds(void)
{
	char *end;
	double value = strtod(optarg, &end);

	if (*end || !(value > 0 && value <= 1e6))
		die(STATUS_USAGE, "--seconds '%s' is not a number above 0 and up to 1000000",
		    optarg);
	return value;
}

static enum status finish(enum status status)
{
	if (fflush(stdout) || ferror(stdout))
		die(STATUS_FAILED, "cannot write the output: %m");
	return status;
}

static void take_option(struct options *opt, int letter, const char *word)
{
	switch (letter) {
	case 1:
		opt->args[opt->nr_args++] = optarg;
		break;
	case 'j':
		opt->json = true;
		break;
	case 's':
		opt->seconds = parse_seconds();
		break;
	case 'r':
		opt->runs = parse_long("runs", 1, MAX_RUNS);
		break;
	case 'w':
		opt->warmup = parse_long("warmup", 0, MAX_RUNS);
		break;
	case 'b':
		opt->batch_us = parse_long("batch-us", 100, 10000000);
		break;
	case 'c':
		opt->cpu = parse_long("cpu", 0, MAX_CPUS - 1);
		break;
	case 'n':
		opt->name = optarg;
		break;
	case 'l':
		opt->list = true;
		break;
	case 'f':
		opt->flush = optarg;
		break;
	case 'e':
		break;
	case 'i':
		opt->exemption |= ARCH_PTI_INHERIT;
		break;
	case 'N':
		opt->exemption |= ARCH_PTI_NO_VERW;
		break;
	case 'd':
		opt->drop = true;
		break;
	case 't':
		opt->pti = optarg;
		break;
	case 'p':
		opt->pid = parse_long("pid", 1, INT_MAX);
		break;
	case 'P':
		opt->prometheus = true;
		break;
	case 'a':
		opt->audit = true;
		break;
	case 'v':
		if (given[letter])
			die(STATUS_USAGE, "--vs is given twice; a comparison has two sides");
		/* The first of the arguments is the subcommand. */
		opt->versus = opt->nr_args ? opt->nr_args - 1 : 0;
		break;
	case 'h':
		fputs(usage, stdout);
		exit(finish(STATUS_OK));
	case 'V':
		printf("ptictl, result format %d\n", RESULT_VERSION);
		exit(finish(STATUS_OK));
	case ':':
		die(STATUS_USAGE, "%s needs a value", word);
	default:
		die(STATUS_USAGE, "'%s' is not an option; see ptictl --help", word);
	}
	given[letter] = true;
}

static void parse_options(struct options *opt, int argc, char **argv)
{
	int letter, at;

	opt->args = resize(NULL, argc, sizeof(*opt->args));
	for (at = 1; (letter = getopt_long(argc, argv, "-:h", long_options, NULL)) >= 0;
	     at = optind)
		take_option(opt, letter, argv[at]);

	/* All else has been taken, so only "--" can have stopped it early. */
	if (at < argc) {
		if (optind == argc)
			die(STATUS_USAGE, "there is no command after '--'");
		opt->command = argv + optind;
		given['-'] = true;
	}
}

static const struct form *find_form(const char *name)
{
	const struct form *form;

	for (form = forms; form < forms + ARRAY_SIZE(forms); form++) {
		if (equal(form->name, name) && (!form->needs || given[(int)form->needs]))
			return form;
	}
	die(STATUS_USAGE, "'%s' is not a subcommand; see ptictl --help", name);
}

static void check_form(const struct form *form, const struct options *opt)
{
	const struct option *option;

	if (form->nr_args != ANY_NUMBER && opt->nr_args > form->nr_args)
		die(STATUS_USAGE, "'%s' does not belong here; use: ptictl %s",
		    opt->args[form->nr_args], form->synopsis);
	if (opt->nr_args < form->nr_args)
		die(STATUS_USAGE, "something is missing; use: ptictl %s", form->synopsis);
	if (opt->command && !strchr(form->takes, '-'))
		die(STATUS_USAGE, "this runs no command; use: ptictl %s", form->synopsis);
	for (option = long_options; option->name; option++) {
		if (given[option->val] && option->val != 'j' && !strchr(form->takes, option->val))
			die(STATUS_USAGE, "--%s does not go with: ptictl %s",
			    option->name, form->synopsis);
	}
}

/* Whether the subcommand is "check", as far as that can be told before the options are read */
static bool is_check(char **argv)
{
	const struct form *form;

	while (*++argv) {
		for (form = forms; form < forms + ARRAY_SIZE(forms); form++) {
			if (equal(form->name, *argv))
				return form->run == cmd_check;
		}
	}
	return false;
}

int main(int argc, char **argv)
{
	struct options opt = {
		.name = "command", .seconds = -1, .runs = -1, .warmup = 1, .batch_us = 10000,
		.cpu = -1, .pid = -1, .versus = -1, .exemption = ARCH_PTI_EXEMPT,
	};
	const struct form *form;

	/* If it were ignored, as a parent can leave it, no child could be waited for. */
	signal(SIGCHLD, SIG_DFL);

	if (is_check(argv))
		check_take_errors(&opt);
	parse_options(&opt, argc, argv);
	if (!opt.nr_args) {
		fputs(usage, stderr);
		return STATUS_USAGE;
	}
	form = find_form(*opt.args++);
	opt.nr_args--;
	check_form(form, &opt);
	return finish(form->run(&opt));
}
