/* Looks at the values that each run has for a key. */
#include "libpp/query/match_keys.h"

#include "libutil/text.h"

/* A share of the samples. */
#define NEW_COMMANDS_WORTH_A_NOTE 0.1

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

/* The share of the samples whose text for the key @name fits @globs, and is not in the baseline. */
static double share_of_new(const struct pp_selection *selection, const char *name,
			   const char *const *globs)
{
	const struct pp_selection *baseline = selection->baseline;
	const struct pp_key *key = pp_key_find(name);
	struct intern old = { 0 };
	uint64_t all = 0, new = 0;
	uint32_t index;

	vec_for_each(sample, &baseline->samples)
		must(intern_string(&old, pp_key_text(key, baseline->profile, sample)));
	vec_for_each(sample, &selection->samples) {
		const char *text = pp_key_text(key, selection->profile, sample);

		all += sample->count.samples;
		if (!intern_find(&old, text, strlen(text) + 1, &index) && text_matches(globs, text))
			new += sample->count.samples;
	}
	intern_free(&old);
	return (double)new / MAX(all, 1);
}

/* The kernel numbers each run's tasks afresh. */
static void fit_ids_to_runs(const struct pp_selection *selection, struct pp_keys *keys)
{
	for (size_t i = 0; i < keys->count; i++) {
		const char *name = keys->items[i]->name;
		bool is_tid = !strcmp(name, "tid");

		if ((!is_tid && strcmp(name, "pid") != 0) || shares_id(selection, name))
			continue;
		if (is_tid && pp_keys_has(keys, "thread"))
			keys->items[i] = &pp_key_blank_tid;
		else
			pp_note(selection->notes,
				"the runs have no %s in common, so no row is in both. Compare them --by=%s",
				name, is_tid ? "thread" : "process");
	}
}

/* Pipes and sockets are numbered afresh too. A command line may hold the name of a temporary file. */
static void fit_names_to_runs(const struct pp_selection *selection, struct pp_keys *keys)
{
	for (size_t i = 0; i < keys->count; i++) {
		const char *name = keys->items[i]->name;

		if (!strcmp(name, "object") &&
		    share_of_new(selection, name, PP_NUMBERED_OBJECTS) > 0)
			keys->items[i] = &pp_key_unnumbered_object;
		if (!strcmp(name, DB_LABEL_COMMAND) &&
		    share_of_new(selection, name, TEXT_GLOBS("*")) > NEW_COMMANDS_WORTH_A_NOTE)
			pp_note(selection->notes,
				"the baseline lacks some of these command lines, so their rows count as new. "
				"If only a file's name differs, compare them --by=process");
	}
}

void pp_match_keys(const struct pp_selection *selection, struct pp_keys *keys)
{
	fit_ids_to_runs(selection, keys);
	fit_names_to_runs(selection, keys);
}
