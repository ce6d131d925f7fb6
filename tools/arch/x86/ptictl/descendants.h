/* SPDX-License-Identifier: GPL-2.0 */
/*
 * All the processes that a command has started, however deep.
 *
 * A process group would not do. The command must stay in ptictl's to read the
 * terminal, and its children are free to leave it. So ptictl adopts the orphans,
 * and finds its descendants in /proc.
 */
#ifndef PTICTL_DESCENDANTS_H
#define PTICTL_DESCENDANTS_H

#include <sys/types.h>

/* Call this first. The children that ptictl has by now, and theirs, do not count. */
void descendants_adopt(void);

/* These two are safe in a signal handler. */

/* Send @sig, which may be 0, to all but @except. Returns how many got it. */
int descendants_signal(int sig, pid_t except);

/* Give them two seconds to end, and kill those that are left. This reaps every child. */
void descendants_end(void);

#endif /* PTICTL_DESCENDANTS_H */
