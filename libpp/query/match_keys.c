/* Looks at the values that each run has for a key. */
#include "libpp/query/match_keys.h"

#include "libutil/text.h"

/* A share of each run. */
#define APART_WORTH_A_NOTE 0.1

/* Whether the key @name, "tid" or "pid", has a value in both runs, as it does in two stretches of
 * one process's life.
 */
static bool shares_id(const struct pp_selection *selection, const char *name)
{
	const struct pp_selection *baseline = selection->baseline;
	const struct pp_key *key = pp_key_find(name);
	struct intern ids = { 0 };
	bool is_shared = false;
	uint32_t index;

	vec_for_each(sample, &baseline->samples) {
		uint64_t id = pp_key_value(key, baseline->profile, sample).number;

		must(intern_add(&ids, &id, sizeof(id), &index));
	}
	vec_for_each(sample, &selection->samples) {
		uint64_t id = pp_key_value(key, selection->profile, sample).number;

		is_shared |= id && id != DB_ANY && intern_find(&ids, &id, sizeof(id), &index);
	}
	intern_free(&ids);
	return is_shared;
}

/* The share of @run's weight whose text for @key fits @globs, and is not in @other. */
static double share_apart(const struct pp_selection *run, const struct pp_selection *other,
			  const struct pp_key *key, const char *const *globs)
{
	struct intern others = { 0 };
	double all = 0, apart = 0;
	uint32_t index;

	vec_for_each(sample, &other->samples)
		must(intern_string(&others, pp_key_text(key, other->profile, sample)));
	vec_for_each(sample, &run->samples) {
		const char *text = pp_key_text(key, run->profile, sample);

		all += sample->count.weight;
		if (!intern_find(&others, text, strlen(text) + 1, &index) &&
		    text_matches(globs, text))
			apart += sample->count.weight;
	}
	intern_free(&others);
	return all ? apart / all : 0;
}

/* The kernel numbers each run's tasks afresh. */
static void fit_ids_to_runs(const struct pp_selection *selection, struct pp_keys *keys)
{
	for (size_t i = 0; i < keys->count; i++) {
		const char *name = keys->items[i]->name;
		bool is_tid = !strcmp(name, "tid");

		if ((!is_tid && strcmp(name, "pid") != 0) || shares_id(selection, name))
			continue;
		if (is_tid && (pp_keys_has(keys, "thread") || pp_keys_has(keys, "variable")))
			keys->items[i] = &pp_key_blank_tid;
		else
			pp_note(selection->notes,
				"the runs have no %s in common, so no row is in both. Compare them --by=%s",
				name, is_tid ? "thread" : "process");
	}
}

/* Pipes and sockets are numbered afresh too. */
static void fit_objects_to_runs(const struct pp_selection *selection, struct pp_keys *keys)
{
	for (size_t i = 0; i < keys->count; i++)
		if (!strcmp(keys->items[i]->name, "object") &&
		    share_apart(selection, selection->baseline, keys->items[i],
				PP_NUMBERED_OBJECTS) > 0)
			keys->items[i] = &pp_key_unnumbered_object;
}

void pp_match_note_passing_names(const struct pp_selection *selection, const struct pp_key *key)
{
	const char *const *passing =
		TEXT_GLOBS("process", DB_LABEL_COMMAND, "object", "data", "variable", "cache-line");
	const struct pp_selection *baseline = selection->baseline;

	if (baseline && text_matches(passing, key->name) &&
	    share_apart(selection, baseline, key, TEXT_GLOBS("*")) > APART_WORTH_A_NOTE &&
	    share_apart(baseline, selection, key, TEXT_GLOBS("*")) > APART_WORTH_A_NOTE)
		pp_note(selection->notes,
			"each run has rows whose %s the other lacks; if only a temporary name or an "
			"address differs, compare them --by another key",
			key->name);
}

void pp_match_keys(const struct pp_selection *selection, struct pp_keys *keys)
{
	fit_ids_to_runs(selection, keys);
	fit_objects_to_runs(selection, keys);
	for (size_t i = 0; i < keys->count; i++)
		pp_match_note_passing_names(selection, keys->items[i]);
}
