// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "cmdline.h"
#include "request.h"

/* What the kernel keeps of clearcpuid=, and its numbers for the two features */
#define MAX_CLEARCPUID		127
#define X86_FEATURE_PCID	(4 * 32 + 17)
#define X86_FEATURE_INVPCID	(9 * 32 + 10)

static void ignore(struct request *r, const struct parameter *p, const char *why)
{
	json_add_string(r->ignored, NULL, format("%s has no effect: %s.", p->word, why));
}

/* Take the value if it is one of @valid and this kernel knows it. */
static void choose(struct request *r, const char **choice, const struct parameter *p,
		   const char *valid, bool known)
{
	if (!known)
		ignore(r, p, "this kernel has no Lean PTI");
	else if (!has_word(valid, p->value ?: ""))
		ignore(r, p, format("the values are %s", valid));
	else
		*choice = p->value;
}

static void choose_extra_cr3(struct request *r, struct parameter p, bool known)
{
	p.value = format("%ld", cmdline_number(p.value ?: ""));
	choose(r, &r->extra_cr3, &p, "0 1 2 3 4 5 6 7 8", known);
}

static void turn_off(struct request *r, const char **feature, const struct parameter *p)
{
	if (p->value)
		ignore(r, p, "it takes no value");
	else
		*feature = p->word;
}

static bool take_prefix(char **text, const char *prefix)
{
	bool found = !strncmp(*text, prefix, strlen(prefix));

	*text += found ? strlen(prefix) : 0;
	return found;
}

/*
 * From Linux 6.17 on, the value is a general choice, which may be left out, and then
 * the attack vectors not to guard against. The list ends at the first unknown one.
 */
static bool drops_user_kernel(const char *value)
{
	static const char others[] = "no_user_user no_guest_host no_guest_guest no_cross_thread";
	char *rest = format("%s", value), *vector;

	if (take_prefix(&rest, "off"))
		return true;
	if (take_prefix(&rest, "auto"))
		take_prefix(&rest, ",nosmt");
	if (!take_prefix(&rest, ","))
		return false;
	do {
		vector = strsep(&rest, ",");
	} while (rest && has_word(others, vector));
	return equal(vector, "no_user_kernel");
}

/* Before 6.17 the last valid value wins. From then on, nothing brings a vector back. */
static void note_mitigations(struct request *r, const struct parameter *p, const struct machine *m)
{
	static const char valid[] = "auto off auto,nosmt";
	const char *value = p->value ?: "";

	if (!r->no_user_kernel && drops_user_kernel(value))
		r->no_user_kernel = p->word;
	if (has_word(valid, value))
		r->mitigations = equal(value, "off") ? p->word : NULL;
	else if (m->lean > 0 && !r->attack_vectors)
		ignore(r, p, format("the values are %s", valid));
}

/* Returns whether the parameter bears on PTI. */
static bool parse(struct request *r, const struct parameter *p, const struct machine *m, bool lean)
{
	if (equal(p->name, "pti"))
		choose(r, &r->pti, p, "auto on off nopcid", lean || !equal(p->value, "nopcid"));
	else if (equal(p->name, "pti_flush"))
		choose(r, &r->flush, p, "auto invpcid deferred ranged", lean);
	else if (equal(p->name, "pti_extra_cr3"))
		choose_extra_cr3(r, *p, lean);
	else if (equal(p->name, "pti_global"))
		choose(r, &r->global, p, "auto none entry text", lean);
	else if (equal(p->name, "pti_user_global"))
		choose(r, &r->user_global, p, "off on auto", lean);
	else if (equal(p->name, "pti_entry"))
		choose(r, &r->entry, p, "direct trampoline hidden", lean);
	else if (equal(p->name, "pti_exempt"))
		choose(r, &r->exempt, p, "off on", lean);
	else if (equal(p->name, "nopti"))
		r->pti = "off";
	else if (equal(p->name, "mitigations"))
		note_mitigations(r, p, m);
	else if (equal(p->name, "nopcid"))
		turn_off(r, &r->no_pcid, p);
	else if (equal(p->name, "noinvpcid"))
		turn_off(r, &r->no_invpcid, p);
	else
		return false;
	return true;
}

static void parse_clearcpuid(struct request *r, const char *text)
{
	char *list = cmdline_raw_value(text, "clearcpuid", MAX_CLEARCPUID), *word, *feature;

	if (!list)
		return;
	word = format("clearcpuid=%s", list);
	json_add_string(r->words, NULL, word);
	while ((feature = strsep(&list, ","))) {
		if (equal(feature, "pcid") || cmdline_number(feature) == X86_FEATURE_PCID)
			r->no_pcid = word;
		if (equal(feature, "invpcid") || cmdline_number(feature) == X86_FEATURE_INVPCID)
			r->no_invpcid = word;
	}
}

static int count_parameters(const char *text)
{
	struct parameter parameter;
	int count = 0;

	while (cmdline_next(&text, &parameter))
		count++;
	return count;
}

/* Name those of the first @count parameters that bear on PTI. They are bootconfig's. */
static void ignore_bootconfig(struct request *r, const struct machine *m, int count)
{
	struct request unused = { .ignored = json_add(NULL, NULL, JSON_ARRAY) };
	const char *text = m->cmdline;
	struct parameter p;

	while (count-- > 0 && cmdline_next(&text, &p)) {
		if (parse(&unused, &p, m, true) || equal(p.name, "clearcpuid")) {
			json_add_string(r->words, NULL, p.word);
			ignore(r, &p, "the kernel reads bootconfig too late for it");
		}
	}
}

void request_read(struct request *r, const struct machine *m)
{
	const char *shown = m->cmdline ?: "", *line = cmdline_early(shown), *text = line;
	struct parameter parameter;

	*r = (struct request){
		.attack_vectors = strverscmp(m->kernel, "6.17") >= 0,
		.words = json_add(NULL, NULL, JSON_ARRAY),
		.ignored = json_add(NULL, NULL, JSON_ARRAY),
	};
	ignore_bootconfig(r, m, count_parameters(shown) - count_parameters(line));
	while (cmdline_next(&text, &parameter)) {
		if (parse(r, &parameter, m, m->lean))
			json_add_string(r->words, NULL, parameter.word);
	}
	parse_clearcpuid(r, line);

	/* With attack vectors pti=on wins. In 6.12 it loses to mitigations=off. */
	if (r->attack_vectors)
		r->mitigations = request_is_auto(r) ? r->no_user_kernel : NULL;
}
