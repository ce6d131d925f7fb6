/* SPDX-License-Identifier: GPL-2.0 */
/* The timings of a result that "bench" or "compare --flush" has stored. */
#ifndef PTICTL_STORED_H
#define PTICTL_STORED_H

#include "result.h"

struct stored {
	const char *path;
	struct json *result, *machine;
	/* The elements of "timings". Each has been given a key that no other has. */
	struct json *timings;
	struct json_index by_name;
	/* The share of CPU time that went to other work, or NaN if the file does not say */
	double busy;
	/* Whether most of its timings are steady */
	bool steady;
};

/* Exits, and says why, unless all that a comparison reads from @path is valid. */
void stored_load(struct stored *file, const char *path);

/* Why @file has no samples for the timing @name, or NULL if it has. */
const char *stored_lacks(const struct stored *file, const char *name);

void stored_samples(const struct stored *file, const char *name, struct samples *samples);

#endif /* PTICTL_STORED_H */
