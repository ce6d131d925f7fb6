// SPDX-License-Identifier: GPL-2.0
/* ptictl compare --exempt: time a command isolated and exempt. */
#include <math.h>
#include <stdio.h>

#include "command.h"
#include "exemption.h"
#include "knobs.h"
#include "load.h"
#include "result.h"
#include "rounds.h"
#include "tracepoint.h"

#define MAX_NAMED	5

static unsigned long flags;

/* The programs that the command starts. Without --inherit, an exec ends an exemption. */
static struct {
	struct trace_field pid_field, path_field;
	pid_t pid;
	/* Those of the command's own process, where the first is the command, and of the others */
	long own, others;
	/* The first few paths, as the keys */
	struct json *paths;
	/* Why they could not be seen, or NULL */
	const char *unknown;
} execs;

static void on_exec(const void *event)
{
	const char *path = field_string(&execs.path_field, event);

	if (field_value(&execs.pid_field, event) != execs.pid)
		execs.others++;
	else if (!execs.own++)
		return;
	if (json_count(execs.paths) < MAX_NAMED && !json_member(execs.paths, path))
		json_add(execs.paths, format("%s", path), JSON_NULL);
}

static void check_run(const struct command *command)
{
	exit_if_interrupted();
	if (command->failure)
		die(STATUS_COMMAND_FAILED, "%s when it ran %s", command->failure,
		    command->exempt ? "exempt" : "isolated");
}

/* Tracing would slow one side, so this run is not timed. */
static void look_for_execs(char **argv)
{
	struct command command = { .argv = argv, .exempt = flags };
	struct problem problem;
	struct tracepoint tp;

	execs.paths = json_add(NULL, NULL, JSON_OBJECT);
	if (flags & ARCH_PTI_INHERIT)
		return;
	if (!tracepoint_find(&tp, "sched/sched_process_exec", &problem)) {
		execs.unknown = problem.why;
		return;
	}
	execs.pid_field = tracepoint_field(&tp, "pid");
	execs.path_field = tracepoint_field(&tp, "filename");
	tp.handle = on_exec;

	command_prepare(&command, OUTPUT_NULL);
	execs.pid = command.pid;
	tracepoint_open(&tp, command.pid);
	command_start(&command);
	while (!command_wait(&command, false))
		tracepoint_poll(&tp);
	execs.others += tracepoint_close(&tp);
	check_run(&command);
	if (!execs.own)
		execs.unknown = "the kernel did not let ptictl follow it";
}

static double run_once(const char *side, char **argv)
{
	struct command command = { .argv = argv, .exempt = equal(side, "exempt") ? flags : 0 };
	double ns = command_time(&command);

	check_run(&command);
	return ns;
}

static const char *about_execs(const char *name)
{
	const struct json *path;
	char *list = NULL;

	for (path = execs.paths->first; path; path = path->next)
		list = list ? format("%s, %s", list, path->key) : format("%s", path->key);

	if (execs.unknown)
		return format("ptictl cannot tell whether a further exec ended the exemption: %s.",
			      execs.unknown);
	if (execs.own > 1)
		return format("A further exec ended the exemption: %s replaced itself with another "
			      "program, which ran isolated (%s). Name that program itself, or add "
			      "--inherit.", name, list);
	if (execs.others)
		return format("A further exec ended the exemption for %ld program(s) that %s "
			      "started (%s). Those ran isolated on both sides. With --inherit they "
			      "would not.", execs.others, name, list);
	return NULL;
}

static void record_execs(struct json *result, const char *note)
{
	json_add_number(result, "further_execs",
			execs.own ? execs.own - 1 + execs.others : NAN);
	json_add_bool(result, "inherit", flags & ARCH_PTI_INHERIT);
	json_add_bool(result, "no_verw", flags & ARCH_PTI_NO_VERW);
	json_add_string(result, "note", note);
}

enum status cmd_compare_exempt(const struct options *opt)
{
	static struct rounds rounds = {
		.sides = { { .name = "isolated" }, { .name = "exempt" } },
		.nr_sides = 2,
		.run_once = run_once,
	};
	struct json *result;
	struct load start;
	const char *note;

	rounds_check(&rounds, opt, "--exempt");
	flags = opt->exemption;
	check_exemption(opt->command[0], flags);
	refuse_if_paused();
	withhold_capability(opt->command[0]);
	result = result_here("compare", opt->command);
	catch_signals();
	look_for_execs(opt->command);
	start = load_read();
	rounds_run(&rounds, opt);
	note = about_execs(opt->command[0]);

	if (opt->json) {
		json_add_number(result, "busy", load_since(&start, true));
		rounds_record(&rounds, result);
		record_execs(result, note);
		result_print(result);
		return STATUS_OK;
	}
	rounds_print(&rounds, "run");
	if (note) {
		putchar('\n');
		print_wrapped("", printable(note));
	}
	result_print_caveat(result);
	return STATUS_OK;
}
