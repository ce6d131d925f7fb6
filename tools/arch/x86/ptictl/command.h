/* SPDX-License-Identifier: GPL-2.0 */
/* Run the user's command, and end in good order on a signal. */
#ifndef PTICTL_COMMAND_H
#define PTICTL_COMMAND_H

#include <sys/types.h>

#include "util.h"

/* Where the command's standard output goes. With OUTPUT_NULL it gets no input either. */
enum output { OUTPUT_STDOUT, OUTPUT_STDERR, OUTPUT_NULL };

struct command {
	char **argv;
	/* The flags with which it runs without isolation, or 0 */
	unsigned long exempt;
	pid_t pid;
	/* Pipes that let the child go, and bring back the errno of its exec */
	int gate[2], report[2];
	/* Once it has ended: what went wrong, or NULL */
	const char *failure;
};

/*
 * From now on a signal that would end ptictl is noted, and passed on to the command
 * and all its descendants. Once the command has ended, or a second signal has been
 * sent, whatever is left of them is killed after a short grace.
 */
void catch_signals(void);
bool interrupted(void);

/* If there was such a signal, die of it. */
void exit_if_interrupted(void);

/*
 * Fork, and hold the child back until command_start(). That exits if the exec fails.
 * @command starts with only its first two members set.
 */
void command_prepare(struct command *command, enum output output);
void command_start(struct command *command);

/* Returns whether the command has ended, which it has if @block. */
bool command_wait(struct command *command, bool block);

/* All three, with OUTPUT_NULL. Returns the nanoseconds from start to end. */
double command_time(struct command *command);

#endif /* PTICTL_COMMAND_H */
