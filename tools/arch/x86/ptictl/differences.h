/* SPDX-License-Identifier: GPL-2.0 */
/* How two results differ, apart from what they measured. */
#ifndef PTICTL_DIFFERENCES_H
#define PTICTL_DIFFERENCES_H

#include "json.h"

/* An array of objects with a "name", and the values "a" and "b" where the results have one. */
struct json *differences_find(const struct json *a, const struct json *b);

void differences_print(const struct json *list, const char *a_label, const char *b_label);

#endif /* PTICTL_DIFFERENCES_H */
