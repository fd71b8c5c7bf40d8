/* The words of --separate and --merge, and the list of labels that a report needs. */
#include "libpp/profile/input.h"

struct split_word {
	const char *word;
	unsigned int split;
};

/* A row without a word ends @known. */
static int parse_split(const struct split_word *known, const char *list, unsigned int *split,
		       struct error *err)
{
	struct pp_words words = { 0 };
	int ret = 0;

	pp_words_split(&words, list);
	vec_for_each(word, &words) {
		const struct split_word *match = known;

		while (match->word && strcmp(match->word, *word))
			match++;
		*split |= match->split;
		if (!match->word && !ret)
			ret = error_set(err, EINVAL, "unknown word '%s'", *word);
	}
	pp_words_free(&words);
	return ret;
}

int pp_separate_parse(const char *list, unsigned int *split, struct error *err)
{
	static const struct split_word known[] = {
		{ .word = "none" },
		{ .word = "lib", .split = PP_SPLIT_LIBRARY },
		{ .word = "library", .split = PP_SPLIT_LIBRARY },
		{ .word = "kernel", .split = PP_SPLIT_IMAGES },
		{ .word = "thread", .split = PP_SPLIT_TASKS },
		{ .word = "cpu", .split = PP_SPLIT_CPU },
		{ .word = "all", .split = PP_SPLIT_IMAGES | PP_SPLIT_TASKS | PP_SPLIT_CPU },
		{ 0 },
	};
	int ret = parse_split(known, list, split, err);

	if (ret)
		error_remedy(err, "Choose among none, library, kernel, thread, cpu and all.");
	return ret;
}

int pp_merge_parse(const char *list, unsigned int *split, struct error *err)
{
	static const struct split_word known[] = {
		{ .word = "cpu", .split = PP_SPLIT_CPU },
		{ .word = "tid", .split = PP_SPLIT_THREAD },
		{ .word = "tgid", .split = PP_SPLIT_TASKS },
		{ .word = "lib", .split = PP_SPLIT_IMAGES },
		{ .word = "library", .split = PP_SPLIT_IMAGES },
		{ .word = "unitmask", .split = PP_SPLIT_UNIT_MASK },
		{ .word = "all", .split = ~0U },
		{ 0 },
	};
	int ret = parse_split(known, list, split, err);

	if (ret)
		error_remedy(err, "Choose among cpu, tid, tgid, unitmask, lib and all.");
	return ret;
}

void pp_needs_add_label(struct pp_needs *needs, const char *name)
{
	if (pp_needs_label(needs, name))
		return;
	assert(needs->label_count < PP_MOST_LABELS);
	needs->labels[needs->label_count++] = name;
}

bool pp_needs_label(const struct pp_needs *needs, const char *name)
{
	for (size_t i = 0; i < needs->label_count; i++)
		if (!strcmp(needs->labels[i], name))
			return true;
	return false;
}

bool pp_needs_time(const struct pp_needs *needs)
{
	return pp_needs_label(needs, "time") && !needs->time_is_optional;
}

bool pp_input_splits_ticks(const struct pp_input *input)
{
	const struct pp_words *values = input->spec.values;

	return input->exclude_dependent || values[PP_TAG_LIB_IMAGE].count ||
	       values[PP_TAG_IMAGE_EXCLUDE].count || values[PP_TAG_PATH].count ||
	       values[PP_TAG_CPU].count;
}

bool pp_input_splits_threads(const struct pp_input *input)
{
	const struct pp_words *values = input->spec.values;

	return pp_input_chooses_code(input) || values[PP_TAG_EVENT].count ||
	       values[PP_TAG_COUNT].count || values[PP_TAG_UNIT_MASK].count ||
	       values[PP_TAG_CPU].count;
}

bool pp_input_splits_sessions(const struct pp_input *input)
{
	const struct pp_words *values = input->spec.values;

	return pp_input_splits_threads(input) || values[PP_TAG_TGID].count ||
	       values[PP_TAG_TID].count || values[PP_TAG_HOST].count || values[PP_TAG_RANK].count;
}
