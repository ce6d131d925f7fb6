/* SPDX-License-Identifier: GPL-2.0 */
/* The JSON results, which Documentation/arch/x86/lean-pti/ptictl.rst describes. */
#ifndef PTICTL_RESULT_H
#define PTICTL_RESULT_H

#include "json.h"
#include "stats.h"

/*
 * Users keep these files. Members may be added within a version. Any other
 * change needs a new one, and result_load() must go on reading all the old.
 */
#define RESULT_VERSION	1

struct json *result_new(const char *kind);

/* The same with this machine's record, and @command unless that is NULL. */
struct json *result_here(const char *kind, char **command);

/* Exits, and says why, unless @path is a result in a version that is known. */
struct json *result_load(const char *path);

void result_print(const struct json *result);

/* What the times of @result are if they are not a real CPU's, or NULL. It goes below a table. */
const char *result_caveat(const struct json *result);
void result_print_caveat(const struct json *result);

/* Add the samples to an element of "timings", with their median and quartiles. */
void timing_record(struct json *timing, const struct samples *samples);

/* The median and the spread, as two columns of a table. */
void timing_print(const struct samples *samples);

/* Add @change to an element of "changes". */
void change_record(struct json *element, const struct change *change);
void change_print(const struct change *change);

#endif /* PTICTL_RESULT_H */
