// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>

#include "request.h"

/* The next parameter without its quotes, as the kernel splits them, or NULL. */
static char *next_word(const char **text)
{
	const char *at = *text + strspn(*text, " \t\n");
	char *word = format("%s", at), *out = word;
	bool quoted = false;

	if (!*at)
		return NULL;
	for (; *at && (quoted || !strchr(" \t\n", *at)); at++) {
		if (*at == '"')
			quoted = !quoted;
		else
			*out++ = *at;
	}
	*out = '\0';
	*text = at;
	return word;
}

static void ignore(struct request *r, const char *word, const char *why)
{
	json_add_string(r->ignored, NULL, format("%s has no effect: %s.", word, why));
}

/* Take @value if it is one of @valid and this kernel knows it. */
static void choose(struct request *r, const char **choice, const char *word, const char *value,
		   const char *valid, bool known)
{
	if (!known)
		ignore(r, word, "this kernel has no Lean PTI");
	else if (!has_word(valid, value))
		ignore(r, word, format("the values are %s", valid));
	else
		*choice = value;
}

/* Returns whether the parameter bears on PTI. */
static bool parse(struct request *r, const char *word, bool maybe_lean)
{
	char *value = format("%s", word), *name = strsep(&value, "="), *dash;

	value = value ?: "";
	while ((dash = strchr(name, '-')))
		*dash = '_';

	if (equal(name, "pti"))
		choose(r, &r->pti, word, value, "auto on off nopcid",
		       maybe_lean || !equal(value, "nopcid"));
	else if (equal(name, "pti_flush"))
		choose(r, &r->flush, word, value, "auto invpcid deferred ranged", maybe_lean);
	else if (equal(name, "pti_extra_cr3"))
		choose(r, &r->extra_cr3, word, value, "0 1 2 3 4 5 6 7 8", maybe_lean);
	else if (equal(name, "pti_global"))
		choose(r, &r->global, word, value, "auto none entry text", maybe_lean);
	else if (equal(name, "pti_user_global"))
		choose(r, &r->user_global, word, value, "off on", maybe_lean);
	else if (equal(name, "pti_entry"))
		choose(r, &r->entry, word, value, "direct trampoline hidden", maybe_lean);
	else if (equal(name, "pti_exempt"))
		choose(r, &r->exempt, word, value, "off on", maybe_lean);
	else if (equal(name, "nopti"))
		r->pti = "off";
	else if (equal(name, "mitigations") && has_word("auto off auto,nosmt", value))
		r->mitigations_off = equal(value, "off");
	else if (equal(word, "nopcid"))
		r->nopcid = true;
	else if (equal(word, "noinvpcid"))
		r->noinvpcid = true;
	else if (equal(name, "clearcpuid"))
		r->clearcpuid = true;
	else
		return false;
	return true;
}

void request_read(struct request *r, const struct machine *m)
{
	const char *text = m->cmdline ?: "", *word;

	*r = (struct request){
		.words = json_add(NULL, NULL, JSON_ARRAY),
		.ignored = json_add(NULL, NULL, JSON_ARRAY),
	};
	/* What follows "--" is for init. */
	while ((word = next_word(&text)) && !equal(word, "--")) {
		if (parse(r, word, m->lean))
			json_add_string(r->words, NULL, word);
	}
}
