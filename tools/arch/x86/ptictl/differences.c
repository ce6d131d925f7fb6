// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>
#include <stdlib.h>

#include "differences.h"

/* These differ between any two results, so only their absence is news. */
#define MEASUREMENTS	"date busy timings changes"

static bool same_value(const struct json *a, const struct json *b)
{
	char *a_text = json_format(a), *b_text = json_format(b);
	bool same = equal(a_text, b_text);

	free(a_text);
	free(b_text);
	return same;
}

static void compare_members(struct json *list, const struct json *a, const struct json *b,
			    bool top);

/* One of @a and @b may be NULL. */
static void compare_values(struct json *list, const struct json *a, const struct json *b, bool top)
{
	const char *name = (a ?: b)->key;
	struct json *element;

	if ((!a || a->type == JSON_OBJECT) && (!b || b->type == JSON_OBJECT) &&
	    (json_first(a) || json_first(b))) {
		compare_members(list, a, b, false);
		return;
	}
	if (a && b && ((top && has_word(MEASUREMENTS, name)) || same_value(a, b)))
		return;

	element = json_add(list, NULL, JSON_OBJECT);
	/* The machine has a "cpu" too, which is the model. */
	json_add_string(element, "name", top && equal(name, "cpu") ? "pinned to CPU" : name);
	if (a)
		json_add_alias(element, "a", a);
	if (b)
		json_add_alias(element, "b", b);
}

static void compare_members(struct json *list, const struct json *a, const struct json *b,
			    bool top)
{
	struct json_index in_a = { }, in_b = { };
	struct json *member;

	for (member = json_first(b); member; member = member->next)
		json_index_add(&in_b, member);
	for (member = json_first(a); member; member = member->next) {
		json_index_add(&in_a, member);
		compare_values(list, member, json_index_find(&in_b, member->key), top);
	}
	for (member = json_first(b); member; member = member->next) {
		if (!json_index_find(&in_a, member->key))
			compare_values(list, NULL, member, top);
	}
}

struct json *differences_find(const struct json *a, const struct json *b)
{
	struct json *list = json_add(NULL, NULL, JSON_ARRAY);

	compare_members(list, a, b, true);
	return list;
}

static void print_value(const struct json *node)
{
	const struct json *each;

	if (node->type == JSON_STRING) {
		fputs(node->string, stdout);
	} else if (node->type == JSON_NULL) {
		fputs("unknown", stdout);
	} else if (node->type != JSON_ARRAY) {
		json_write(stdout, node);
	} else if (!node->first) {
		fputs("none", stdout);
	} else {
		for (each = node->first; each; each = each->next) {
			print_value(each);
			fputs(each->next ? " | " : "", stdout);
		}
	}
}

static void print_side(const char *label, const struct json *value)
{
	printf("  %s: ", label);
	if (value)
		print_value(value);
	puts(value ? "" : "not recorded");
}

void differences_print(const struct json *list, const char *a_label, const char *b_label)
{
	const struct json *each;

	for (each = list->first; each; each = each->next) {
		puts(json_get_string(each, "name"));
		print_side(a_label, json_member(each, "a"));
		print_side(b_label, json_member(each, "b"));
	}
}
