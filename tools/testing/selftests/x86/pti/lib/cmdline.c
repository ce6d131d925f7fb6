// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <err.h>
#include <regex.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cmdline.h"
#include "system.h"

#define NO_BREAK_SPACE	0xa0
#define CLEARCPUID	"clearcpuid="
#define CLEARCPUID_MAX	127
#define BOOTLOADER	"\n# Parameters from bootloader:\n# "

/* kstrtouint() allows a plus sign, zeroes in front, and one newline. */
#define NUMBER(digits)	"\\+?0*" digits "\n?"

static bool matches(const char *text, const char *pattern)
{
	regex_t regex;
	bool found;

	if (regcomp(&regex, pattern, REG_EXTENDED | REG_NOSUB))
		errx(1, "bad pattern %s", pattern);
	found = !regexec(&regex, text, 0, NULL, 0);
	regfree(&regex);
	return found;
}

static void take_mitigations(struct cmdline *asks, const char *value)
{
	if (matches(value, "^(off|auto|auto,nosmt)$"))
		asks->mitigations_off = !strcmp(value, "off");
}

static bool separates(unsigned char c)
{
	return isspace(c) || c == NO_BREAK_SPACE;
}

/* Cut the next word off @rest, or return NULL. A blank after an odd number of quotes is kept. */
static char *cut_word(char **rest)
{
	char *word = *rest, *end;
	int quotes = 0;

	while (separates(*word))
		word++;
	for (end = word; *end && (quotes % 2 || !separates(*end)); end++)
		quotes += *end == '"';
	*rest = end + !!*end;
	*end = '\0';
	return end == word ? NULL : word;
}

/* Leave the name in @word, and return the value or NULL. Quotes can enclose the word or that. */
static char *cut_value(char *word)
{
	size_t len = strlen(word);
	bool closed = word[len - 1] == '"', quoted_word = *word == '"', quoted_value;
	char *equals;

	if (quoted_word)
		memmove(word, word + 1, len--);
	equals = len ? strchr(word + 1, '=') : NULL;
	quoted_value = equals && equals[1] == '"';
	if (len && closed && (quoted_word || quoted_value))
		word[len - 1] = '\0';
	if (!equals)
		return NULL;
	*equals = '\0';
	return equals + 1 + quoted_value;
}

static bool is_named(const char *word, const char *name)
{
	for (; *name && (*word == *name || (*word == '-' && *name == '_')); name++)
		word++;
	return !*word && !*name;
}

static void take(const char **setting, const char *value, const char *valid)
{
	if (value && has_word(valid, value))
		*setting = value;
}

static void take_flag(bool *flag, const char *value, const char *yes, const char *no)
{
	if (value)
		*flag = has_word(yes, value) || (*flag && !has_word(no, value));
}

/* These two return whether they know @name. */
static bool take_stock(struct cmdline *asks, const char *name, const char *value, bool lean)
{
	if (is_named(name, "pti"))
		take(&asks->pti, value, lean ? "auto on off nopcid" : "auto on off");
	else if (is_named(name, "nopti"))
		asks->pti = "off";
	else if (is_named(name, "mitigations"))
		take_mitigations(asks, value ?: "");
	else if (is_named(name, "nopcid"))
		asks->nopcid |= !value;
	else if (is_named(name, "noinvpcid"))
		asks->noinvpcid |= !value;
	else
		return false;
	return true;
}

static bool take_lean(struct cmdline *asks, const char *name, const char *value)
{
	if (is_named(name, "pti_flush"))
		take(&asks->flush, value, "auto invpcid deferred ranged");
	else if (is_named(name, "pti_global"))
		take(&asks->global, value, "auto none entry text");
	else if (is_named(name, "pti_entry"))
		take(&asks->entry, value, "direct trampoline hidden");
	else if (is_named(name, "pti_user_global"))
		take(&asks->user_global, value, "off on auto");
	else if (is_named(name, "pti_exempt"))
		take_flag(&asks->exempt, value, "on", "off");
	else if (!is_named(name, "pti_extra_cr3"))
		return false;
	else if (value && matches(value, "^" NUMBER("[0-8]") "$"))
		asks->extra_cr3 = atoi(value);
	return true;
}

/*
 * x86 looks for this one before the parameters are split. The last counts, even
 * within quotes or after "--". A feature goes by its name or its number.
 */
static void take_clearcpuid(struct cmdline *asks, const char *line)
{
	char list[CLEARCPUID_MAX + 1] = "";
	const char *at;

	for (at = line; (at = strstr(at, CLEARCPUID)); at++) {
		if (at > line && (unsigned char)at[-1] > ' ')
			continue;
		if (sscanf(at, CLEARCPUID "%127[^\1- ]", list) != 1)
			*list = '\0';
	}
	asks->nopcid |= matches(list, "(^|,)(pcid|" NUMBER("145") ")(,|$)");
	asks->noinvpcid |= matches(list, "(^|,)(invpcid|" NUMBER("298") ")(,|$)");
}

/* All of a file but its last newline. Bootconfig can be too long for read_text(). */
static char *read_all(const char *path)
{
	FILE *file = fopen(path, "r");
	char *text = NULL;
	size_t size;
	ssize_t len;

	if (!file)
		return "";
	len = getdelim(&text, &size, '\0', file);
	fclose(file);
	if (len <= 0)
		return "";
	text[len - (text[len - 1] == '\n')] = '\0';
	return text;
}

/* /proc/cmdline also has bootconfig's parameters, which come too late to count. */
const char *early_cmdline(void)
{
	const char *found = strstr(read_all("/proc/bootconfig"), BOOTLOADER);

	return found ? found + strlen(BOOTLOADER) : read_all("/proc/cmdline");
}

struct cmdline parse_cmdline(const char *line, bool lean)
{
	struct cmdline asks = {
		.pti = "auto", .flush = "auto", .global = "auto", .entry = "direct",
		.user_global = "off",
	};
	char *rest = strdup(line), *name, *value;
	size_t size;
	FILE *others = open_memstream(&asks.others, &size);

	while ((name = cut_word(&rest))) {
		value = cut_value(name);
		if (!value && !strcmp(name, "--"))
			break;
		if (!take_stock(&asks, name, value, lean) &&
		    !(lean && take_lean(&asks, name, value)))
			fprintf(others, "%s%s%s ", name, value ? "=" : "", value ?: "");
	}
	fclose(others);
	take_clearcpuid(&asks, line);
	return asks;
}
