// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "command.h"
#include "descendants.h"
#include "exemption.h"

/* The first signal that came, whether one has been passed on, and the command's PID */
static sig_atomic_t caught, passed_on, running;

/* Tells ptictl from a child that has yet to exec */
static pid_t catcher;

static __noreturn void die_of_signal(int sig)
{
	sigset_t set;

	sigemptyset(&set);
	sigaddset(&set, sig);
	signal(sig, SIG_DFL);
	sigprocmask(SIG_UNBLOCK, &set, NULL);
	raise(sig);
	/* The first process of a container is immune to its own signals. */
	_exit(128 + sig);
}

static void on_signal(int sig, siginfo_t *info, void *context)
{
	pid_t pid = __atomic_load_n(&running, __ATOMIC_RELAXED);
	int saved = errno;

	if (getpid() != catcher)
		die_of_signal(sig);
	if (!interrupted())
		__atomic_store_n(&caught, sig, __ATOMIC_RELAXED);

	/* The terminal sends these to the command too, which may take them and carry on. */
	if (info->si_code == SI_KERNEL && (sig == SIGINT || sig == SIGQUIT))
		return;

	if (__atomic_exchange_n(&passed_on, 1, __ATOMIC_RELAXED)) {
		descendants_end();
		die_of_signal(sig);
	}
	if (pid)
		kill(pid, sig);
	descendants_signal(sig, pid);
	/* A stopped process would not act on it. */
	descendants_signal(SIGCONT, 0);
	errno = saved;
}

void catch_signals(void)
{
	static const int signals[] = {
		SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2, SIGALRM,
	};
	struct sigaction old, action = {
		.sa_sigaction = on_signal, .sa_flags = SA_SIGINFO | SA_RESTART,
	};
	size_t i;

	catcher = getpid();
	descendants_adopt();
	sigfillset(&action.sa_mask);
	for (i = 0; i < ARRAY_SIZE(signals); i++) {
		/* As under nohup */
		if (!sigaction(signals[i], NULL, &old) && old.sa_handler != SIG_IGN)
			sigaction(signals[i], &action, NULL);
	}
}

bool interrupted(void)
{
	return __atomic_load_n(&caught, __ATOMIC_RELAXED);
}

/* The shell's background jobs ignore the terminal's signals, and daemons never get them. */
static void end_the_rest(void)
{
	if (!__atomic_load_n(&passed_on, __ATOMIC_RELAXED))
		descendants_signal(SIGTERM, 0);
	descendants_end();
}

void exit_if_interrupted(void)
{
	if (!interrupted())
		return;
	fflush(stdout);
	/* The signal may have come between two runs. */
	end_the_rest();
	die_of_signal(caught);
}

static __noreturn void run_child(const struct command *command, enum output output)
{
	int null = open("/dev/null", O_RDWR | O_CLOEXEC), error;
	char go;

	prctl(PR_SET_PDEATHSIG, SIGKILL);
	if (output == OUTPUT_NULL)
		dup2(null, STDIN_FILENO);
	if (output != OUTPUT_STDOUT)
		dup2(output == OUTPUT_NULL ? null : STDERR_FILENO, STDOUT_FILENO);

	if (command->exempt)
		request_exemption(command->argv[0], command->exempt);

	/* The end of the file means that ptictl gave up. */
	if (read(command->gate[0], &go, 1) != 1 || interrupted())
		_exit(1);
	execvp(command->argv[0], command->argv);
	error = errno;
	_exit(write(command->report[1], &error, sizeof(error)) < 0 ? 1 : 127);
}

void command_prepare(struct command *command, enum output output)
{
	if (pipe2(command->gate, O_CLOEXEC) || pipe2(command->report, O_CLOEXEC))
		die(STATUS_FAILED, "cannot make a pipe: %m");
	command->pid = fork();
	if (command->pid < 0)
		die(STATUS_FAILED, "cannot fork: %m");
	if (!command->pid) {
		close(command->gate[1]);
		run_child(command, output);
	}
	close(command->report[1]);
	__atomic_store_n(&running, command->pid, __ATOMIC_RELAXED);
}

void command_start(struct command *command)
{
	int error;

	/* With both ends open here, there is no SIGPIPE if the child has died. */
	if (!interrupted() && write(command->gate[1], "", 1) != 1)
		die(STATUS_FAILED, "cannot start %s: %m", command->argv[0]);
	close(command->gate[0]);
	close(command->gate[1]);

	if (read(command->report[0], &error, sizeof(error)) == sizeof(error)) {
		if (command->exempt)
			explain_exec(command->argv[0], error);
		die(STATUS_COMMAND_FAILED, "cannot run %s: %s", command->argv[0], strerror(error));
	}
	close(command->report[0]);
}

bool command_wait(struct command *command, bool block)
{
	const char *name = command->argv[0];
	siginfo_t end = { };

	/* Leave it a zombie for now, so that no signal can go to another with its PID. */
	for (;;) {
		end.si_pid = 0;
		if (waitid(P_ALL, 0, &end, WEXITED | WNOWAIT | (block ? 0 : WNOHANG)))
			die(STATUS_FAILED, "cannot wait for %s: %m", name);
		if (!end.si_pid)
			return false;
		if (end.si_pid == command->pid)
			break;
		/* An orphan that ptictl adopted. The command may be waiting for it to go. */
		waitpid(end.si_pid, NULL, 0);
	}
	__atomic_store_n(&running, 0, __ATOMIC_RELAXED);
	waitpid(command->pid, NULL, 0);
	if (interrupted())
		end_the_rest();

	if (end.si_code != CLD_EXITED)
		command->failure = format("%s was killed: %s", name, strsignal(end.si_status));
	else if (end.si_status)
		command->failure = format("%s exited with status %d", name, end.si_status);
	return true;
}

double command_time(struct command *command)
{
	int64_t start;

	command_prepare(command, OUTPUT_NULL);
	start = now_ns();
	command_start(command);
	command_wait(command, true);
	return now_ns() - start;
}
