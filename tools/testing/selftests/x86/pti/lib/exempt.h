/* SPDX-License-Identifier: GPL-2.0 */
/* Ask for an exemption, and see who has one. */
#ifndef PTI_EXEMPT_H
#define PTI_EXEMPT_H

#include <asm/prctl.h>
#include <stdbool.h>

#ifndef ARCH_SET_PTI_EXEMPT
#define ARCH_SET_PTI_EXEMPT	0x50544901
#endif

#ifndef ARCH_PTI_NO_VERW
#define ARCH_PTI_EXEMPT		1
#define ARCH_PTI_INHERIT	2
#define ARCH_PTI_NO_VERW	4
#endif

#define PTI_PAUSE	"/sys/kernel/debug/x86/pti/pause"

/* A user and group without rights */
#define NOBODY	65534

/* ARCH_SET_PTI_EXEMPT. Returns 0 or an errno. */
int request_exemption(unsigned long flags);

/* What a task's arch_status says of @key: "yes", "no", or "" for nothing */
const char *status_field(int tid, const char *key);
const char *exemption_of(int tid);
bool is_exempt(void);

/* Why the caller cannot start an exempt process, or NULL */
const char *why_no_exemptions(void);

/* Raise or lower an effective capability, or exit. */
void set_capability(int cap, bool on);
void set_rawio(bool on);

/* Wait for a child, traced or not. Returns its exit status, or its signal negated. */
int status_of(int pid);

/* The value of @expression in a child, or the exit status of what that execs */
#define IN_CHILD(expression) ({		\
	pid_t __pid = fork();		\
					\
	if (!__pid)			\
		_exit(expression);	\
	status_of(__pid);		\
})

/* The path of a file with @mode that holds the caller's program, or else no program */
const char *make_file(int mode, bool program);

/* Open the kernel's log at its end, and count the lines with @text that come after that. */
int open_log(void);
int count_logged(int log, const char *text);

/* What the exits of the caller's CPU go by: the first word of cpu_tlbstate. Exits on failure. */
bool exits_write_cr3(void);

#endif /* PTI_EXEMPT_H */
