/* SPDX-License-Identifier: GPL-2.0 */
/* A JSON document as a tree. */
#ifndef PTICTL_JSON_H
#define PTICTL_JSON_H

#include <stdio.h>

#include "util.h"

enum json_type { JSON_NULL, JSON_BOOL, JSON_NUMBER, JSON_STRING, JSON_ARRAY, JSON_OBJECT };

struct json {
	enum json_type type;
	/* Only in an object */
	const char *key;
	const char *string;
	/* Also a boolean's 0 or 1 */
	double number;
	struct json *first, *last, *next;
};

/* Each appends to @parent, unless that is NULL. A NULL @string gives a null. */
struct json *json_add(struct json *parent, const char *key, enum json_type type);
void json_add_string(struct json *parent, const char *key, const char *string);
void json_add_number(struct json *parent, const char *key, double number);
void json_add_bool(struct json *parent, const char *key, bool value);

/* Append a node that shares its contents with @node. */
void json_add_alias(struct json *parent, const char *key, const struct json *node);

/* The member @key of @object, or NULL if there is none (of that type). @object may be NULL. */
struct json *json_member(const struct json *object, const char *key);
struct json *json_get(const struct json *object, const char *key, enum json_type type);
const char *json_get_string(const struct json *object, const char *key);

/* The first element or member of @parent, which may be NULL. */
static inline struct json *json_first(const struct json *parent)
{
	return parent ? parent->first : NULL;
}

long json_count(const struct json *parent);

/* Nodes by their keys, for when there can be too many to walk. It starts as zeroes. */
struct json_index {
	void *tree;
};

/* Returns false, and adds nothing, if the index has that key already. */
bool json_index_add(struct json_index *index, struct json *node);
struct json *json_index_find(const struct json_index *index, const char *key);

/* As JSON text, indented. */
void json_write(FILE *out, const struct json *node);
char *json_format(const struct json *node);

/* Exits with a message that names @path and the place, unless the file is valid. */
struct json *json_load(const char *path);

#endif /* PTICTL_JSON_H */
