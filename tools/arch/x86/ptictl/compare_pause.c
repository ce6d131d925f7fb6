// SPDX-License-Identifier: GPL-2.0
/* ptictl compare --pti: time a command with PTI, and while PTI is paused. */
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "command.h"
#include "exemption.h"
#include "knobs.h"
#include "load.h"
#include "result.h"
#include "rounds.h"

#define NOTE	"A pause leaves the kernel's pages non-Global, so a boot with pti=off would " \
		"gain more where there are many context switches."

static int pause_fd = -1;
static bool was_stopped;
static sigset_t stops;

/* No stop may come between the file's state and the record of it. */
static void set_paused(bool paused)
{
	sigset_t old;

	sigprocmask(SIG_BLOCK, &stops, &old);
	if (pause_fd >= 0)
		close(pause_fd);
	pause_fd = paused ? pause_open() : -1;
	sigprocmask(SIG_SETMASK, &old, NULL);
}

/* A job can stay stopped for days. */
static void on_stop(int sig)
{
	int error = errno;

	set_paused(false);
	__atomic_store_n(&was_stopped, true, __ATOMIC_RELAXED);
	raise(SIGSTOP);
	errno = error;
}

static void catch_stops(void)
{
	static const int signals[] = { SIGTSTP, SIGTTIN, SIGTTOU };
	struct sigaction old, action = { .sa_handler = on_stop, .sa_flags = SA_RESTART };
	size_t i;

	for (i = 0; i < ARRAY_SIZE(signals); i++) {
		sigaddset(&stops, signals[i]);
		if (!sigaction(signals[i], NULL, &old) && old.sa_handler != SIG_IGN)
			sigaction(signals[i], &action, NULL);
	}
}

/* A run during which ptictl was stopped is made again. */
static double run_once(const char *side, char **argv)
{
	struct command command;
	double ns;

	do {
		command = (struct command){ .argv = argv };
		set_paused(equal(side, "off"));
		ns = command_time(&command);
		set_paused(false);
		exit_if_interrupted();
	} while (__atomic_exchange_n(&was_stopped, false, __ATOMIC_RELAXED));

	if (command.failure)
		die(STATUS_COMMAND_FAILED, "%s with PTI %s", command.failure, side);
	refuse_if_paused();
	return ns;
}

/* A pause needs what an exemption does, and a request for one gives the clearer answer. */
static void check_rights(const char *name)
{
	const char *cannot = format("cannot pause PTI for %s", name);

	if (syscall(SYS_arch_prctl, ARCH_SET_PTI_EXEMPT, ARCH_PTI_EXEMPT))
		explain_refusal(cannot);
	drop_exemption();
}

enum status cmd_compare_pause(const struct options *opt)
{
	static struct rounds rounds = { .run_once = run_once };
	struct json *result;
	struct load start;
	int i;

	rounds_parse(&rounds, "--pti", opt->pti, "of on and off");
	for (i = 0; i < rounds.nr_sides; i++) {
		if (!equal(rounds.sides[i].name, "on") && !equal(rounds.sides[i].name, "off"))
			die(STATUS_USAGE, "--pti: '%s' is neither on nor off",
			    rounds.sides[i].name);
	}
	rounds_check(&rounds, opt, "--pti");
	check_rights(opt->command[0]);
	refuse_if_paused();

	result = result_here("compare", opt->command);
	complain("this exposes the machine: during each run with PTI off, %s",
		 "any process can read all memory if the CPU has Meltdown");
	catch_signals();
	catch_stops();
	start = load_read();
	rounds_run(&rounds, opt);

	if (opt->json) {
		json_add_number(result, "busy", load_since(&start, true));
		rounds_record(&rounds, result);
		json_add_string(result, "note", NOTE);
		result_print(result);
		return STATUS_OK;
	}
	rounds_print(&rounds, "pti");
	putchar('\n');
	print_wrapped("", NOTE);
	result_print_caveat(result);
	return STATUS_OK;
}
