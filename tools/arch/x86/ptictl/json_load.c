// SPDX-License-Identifier: GPL-2.0
/* Parse JSON as RFC 8259 has it. */
#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "json.h"

#define MAX_DEPTH	32
#define UTF8_BOM	"\xef\xbb\xbf"

struct parser {
	const char *path, *start, *at, *end;
};

static __noreturn void die_wanting(const struct parser *p, const char *what)
{
	const char *at, *line_start = p->start;
	int line = 1;

	for (at = p->start; at < p->at; at++) {
		if (*at == '\n') {
			line++;
			line_start = at + 1;
		}
	}
	if (p->at >= p->end)
		die(STATUS_FAILED, "%s is cut off: it ends on line %d, before %s",
		    p->path, line, what);
	die(STATUS_FAILED, "%s is not JSON: expected %s at line %d, column %td",
	    p->path, what, line, p->at - line_start + 1);
}

/* Skip one character if it is in @set. */
static bool take(struct parser *p, const char *set)
{
	bool found = *p->at && strchr(set, *p->at);

	p->at += found;
	return found;
}

static void skip_space(struct parser *p)
{
	p->at += strspn(p->at, " \t\r\n");
}

static bool take_token(struct parser *p, const char *set)
{
	skip_space(p);
	return take(p, set);
}

static void parse_word(struct parser *p, const char *word)
{
	const char *rest;

	for (rest = word; *rest; rest++, p->at++) {
		if (*p->at != *rest)
			die_wanting(p, "a value");
	}
}

static void parse_digits(struct parser *p)
{
	if (!isdigit((unsigned char)*p->at))
		die_wanting(p, "a digit");
	p->at += strspn(p->at, "0123456789");
}

static double parse_number(struct parser *p)
{
	const char *start = p->at;
	double number;

	take(p, "-");
	if (!take(p, "0"))
		parse_digits(p);
	if (take(p, "."))
		parse_digits(p);
	if (take(p, "eE")) {
		take(p, "+-");
		parse_digits(p);
	}
	number = strtod(start, NULL);
	if (!isfinite(number)) {
		p->at = start;
		die_wanting(p, "a smaller number");
	}
	return number;
}

static unsigned int parse_hex4(struct parser *p)
{
	char digits[5] = "";
	int i;

	for (i = 0; i < 4; i++) {
		if (!isxdigit((unsigned char)*p->at))
			die_wanting(p, "a hexadecimal digit");
		digits[i] = *p->at++;
	}
	return strtoul(digits, NULL, 16);
}

/* What follows a backslash and 'u', as UTF-8. Returns the new end of @out. */
static char *parse_unicode(struct parser *p, char *out)
{
	unsigned int code = parse_hex4(p), low;
	int more;

	if (code >> 10 == 0xd800 >> 10) {
		low = take(p, "\\") && take(p, "u") ? parse_hex4(p) : 0;
		if (low >> 10 != 0xdc00 >> 10)
			die_wanting(p, "the second half of a surrogate pair");
		code = 0x10000 + ((code & 0x3ff) << 10) + (low & 0x3ff);
	}
	if (!code)
		die_wanting(p, "a string without NUL");

	more = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
	*out++ = more ? (0xff80 >> more) | code >> 6 * more : code;
	while (more--)
		*out++ = 0x80 | (code >> 6 * more & 0x3f);
	return out;
}

/* The opening quote is behind. No escape is shorter than what it stands for. */
static char *parse_string(struct parser *p)
{
	static const char escapes[] = "\"\\/bfnrt", meanings[] = "\"\\/\b\f\n\r\t";
	const char *close = p->at;
	char *string, *out;

	while (close < p->end && *close != '"')
		close += *close == '\\' ? 2 : 1;
	string = resize(NULL, close - p->at + 1, 1);

	for (out = string; !take(p, "\"");) {
		if ((unsigned char)*p->at < ' ')
			die_wanting(p, "the end of a string");
		else if (!take(p, "\\"))
			*out++ = *p->at++;
		else if (take(p, escapes))
			*out++ = meanings[strchr(escapes, p->at[-1]) - escapes];
		else if (take(p, "u"))
			out = parse_unicode(p, out);
		else
			die_wanting(p, "an escape");
	}
	*out = '\0';
	return string;
}

static void parse_value(struct parser *p, struct json *node, int depth);

static void parse_members(struct parser *p, struct json *parent, int depth)
{
	bool array = parent->type == JSON_ARRAY;
	const char *close = array ? "]" : "}", *key = NULL;
	struct json_index names = { };
	struct json *node;

	if (depth > MAX_DEPTH)
		die_wanting(p, "less nesting");
	if (take_token(p, close))
		return;
	do {
		if (!array) {
			if (!take_token(p, "\""))
				die_wanting(p, "a name in quotes");
			key = parse_string(p);
			if (!take_token(p, ":"))
				die_wanting(p, "':'");
		}
		node = json_add(parent, key, JSON_NULL);
		/* Some readers would take the first, and some the last. */
		if (!array && !json_index_add(&names, node))
			die(STATUS_FAILED, "%s has \"%s\" twice in one object", p->path, key);
		parse_value(p, node, depth + 1);
	} while (take_token(p, ","));
	if (!take(p, close))
		die_wanting(p, array ? "',' or ']'" : "',' or '}'");
}

static void parse_value(struct parser *p, struct json *node, int depth)
{
	if (take_token(p, "[{")) {
		node->type = p->at[-1] == '[' ? JSON_ARRAY : JSON_OBJECT;
		parse_members(p, node, depth);
	} else if (take(p, "\"")) {
		node->type = JSON_STRING;
		node->string = parse_string(p);
	} else if (*p->at == '-' || isdigit((unsigned char)*p->at)) {
		node->type = JSON_NUMBER;
		node->number = parse_number(p);
	} else if (*p->at == 't' || *p->at == 'f') {
		node->type = JSON_BOOL;
		node->number = *p->at == 't';
		parse_word(p, node->number ? "true" : "false");
	} else {
		parse_word(p, "null");
	}
}

struct json *json_load(const char *path)
{
	struct json *root = json_add(NULL, NULL, JSON_NULL);
	struct parser p = { .path = path };
	size_t size;

	p.start = read_file(path, &size);
	if (!p.start)
		die(STATUS_FAILED, "cannot read %s: %m", path);
	if (!size)
		die(STATUS_FAILED, "%s is empty", path);
	if (strlen(p.start) != size)
		die(STATUS_FAILED, "%s is not UTF-8 text: it has a NUL at byte %zu",
		    path, strlen(p.start));

	p.end = p.start + size;
	if (!strncmp(p.start, UTF8_BOM, strlen(UTF8_BOM)))
		p.start += strlen(UTF8_BOM);
	p.at = p.start;
	parse_value(&p, root, 0);
	skip_space(&p);
	if (p.at != p.end)
		die_wanting(&p, "the end of the file");
	return root;
}
