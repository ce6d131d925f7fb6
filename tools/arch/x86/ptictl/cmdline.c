// SPDX-License-Identifier: GPL-2.0
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "cmdline.h"

/* The kernel's isspace() is Latin-1's, so it has the no-break space too. */
#define BLANKS	" \t\n\v\f\r\xa0"

/* Any quote opens or closes a stretch in which blanks do not end the word. */
static int word_length(const char *text)
{
	bool quoted = false;
	int len;

	for (len = 0; text[len] && (quoted || !strchr(BLANKS, text[len])); len++)
		quoted ^= text[len] == '"';
	return len;
}

/*
 * Only three quotes can go: one that starts the word, one that starts the value,
 * and, after either of those, one that ends the word. So pti=o"n" is not pti=on.
 */
bool cmdline_next(const char **text, struct parameter *parameter)
{
	const char *start = *text + strspn(*text, BLANKS);
	int len = word_length(start);
	bool opened = *start == '"';
	char *name, *value, *last, *dash;

	if (!len)
		return false;
	*text = start + len;
	name = format("%.*s", len - opened, start + opened);
	last = *name ? name + strlen(name) - 1 : name;

	/* A name is never empty, so it can start with '='. */
	value = *name ? strchr(name + 1, '=') : NULL;
	if (value) {
		*value++ = '\0';
		opened |= *value == '"';
		value += *value == '"';
	}
	if (opened && *last == '"')
		*last = '\0';

	*parameter = (struct parameter){
		.name = name,
		.value = value,
		.word = format("%s%s%s", name, value ? "=" : "", value ?: ""),
	};
	while ((dash = strchr(name, '-')))
		*dash = '_';
	return !equal(parameter->word, "--");
}

char *cmdline_raw_value(const char *text, const char *name, int max)
{
	int skip = strlen(name) + 1, len;
	char *value = NULL;

	for (; *text; text += len ?: 1) {
		for (len = 0; (unsigned char)text[len] > ' '; len++)
			;
		if (len >= skip && !strncmp(text, name, skip - 1) && text[skip - 1] == '=')
			value = format("%.*s", len - skip < max ? len - skip : max, text + skip);
	}
	return value;
}

const char *cmdline_early(const char *shown)
{
	static const char heading[] = "\n# Parameters from bootloader:\n# ";
	const char *found = strstr(read_text("/proc/bootconfig") ?: "", heading);

	return found ? found + strlen(heading) : shown;
}

long cmdline_number(const char *text)
{
	const char *digits = text + (*text == '+'), *end = digits + strspn(digits, "0123456789");
	unsigned long number = strtoul(digits, NULL, 10);

	if (end == digits || (*end && !equal(end, "\n")) || number > UINT_MAX)
		return -1;
	return number;
}
