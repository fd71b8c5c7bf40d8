/* Parses profile specifications and matches values against them. */
#include "libpp/profile/spec.h"

#include <fnmatch.h>
#include <stdio.h>

#include "libutil/parse.h"
#include "libutil/text.h"

enum value_kind {
	ONE_NAME,
	NAMES,
	NUMBERS
};

static const struct tag {
	const char *prefix;
	enum value_kind kind;
	uint64_t max;
} tags[PP_TAG_PATH] = {
	[PP_TAG_ARCHIVE] = { .prefix = "archive:", .kind = ONE_NAME },
	[PP_TAG_SESSION] = { .prefix = "session:", .kind = NAMES },
	[PP_TAG_SESSION_EXCLUDE] = { .prefix = "session-exclude:", .kind = NAMES },
	[PP_TAG_IMAGE] = { .prefix = "image:", .kind = NAMES },
	[PP_TAG_LIB_IMAGE] = { .prefix = "lib-image:", .kind = NAMES },
	[PP_TAG_IMAGE_EXCLUDE] = { .prefix = "image-exclude:", .kind = NAMES },
	[PP_TAG_EVENT] = { .prefix = "event:", .kind = NAMES },
	[PP_TAG_COUNT] = { .prefix = "count:", .kind = NUMBERS, .max = UINT64_MAX },
	[PP_TAG_UNIT_MASK] = { .prefix = "unit-mask:", .kind = NUMBERS, .max = UINT64_MAX },
	[PP_TAG_CPU] = { .prefix = "cpu:", .kind = NUMBERS, .max = MAX_CPU_ID },
	[PP_TAG_TGID] = { .prefix = "tgid:", .kind = NUMBERS, .max = INT32_MAX },
	[PP_TAG_TID] = { .prefix = "tid:", .kind = NUMBERS, .max = INT32_MAX },
	[PP_TAG_HOST] = { .prefix = "host:", .kind = NAMES },
	[PP_TAG_RANK] = { .prefix = "rank:", .kind = NUMBERS, .max = INT32_MAX },
};

static int parse_numbers(struct pp_spec *spec, enum pp_tag tag, struct error *err)
{
	/* "all" is what OProfile's file names say of a field that was not kept apart. */
	if (pp_words_has(&spec->values[tag], "all"))
		return 0;
	vec_for_each(value, &spec->values[tag]) {
		struct pp_range range;
		int ret =
			parse_range(*value, text_starts_with(*value, "0x") ? 0 : 10, tags[tag].max,
				    tags[tag].prefix, &range.first, &range.last, err);

		if (ret)
			return ret;
		must_push(&spec->numbers[tag], range);
	}
	return 0;
}

/* Sessions record resolved paths. One that no longer exists can only be made absolute. */
static void add_absolute(struct pp_words *values, const char *path)
{
	AUTO_FREE char *absolute = realpath(path, NULL);

	if (!absolute && path[0] != '/') {
		AUTO_FREE char *folder = getcwd(NULL, 0);

		while (text_starts_with(path, "./"))
			path += 2;
		if (folder)
			absolute = must(text_format("%s/%s", folder, path));
	}
	if (absolute)
		pp_words_add(values, absolute);
}

static void add_images(struct pp_words *values, const char *list)
{
	size_t first = values->count, end;

	pp_words_split(values, list);
	/* The comma may be part of the path. */
	if (values->count > first + 1)
		pp_words_add(values, list);
	end = values->count;
	for (size_t i = first; i < end; i++)
		add_absolute(values, values->items[i]);
}

static void add_values(struct pp_spec *spec, enum pp_tag tag, const char *list)
{
	if (tag >= PP_TAG_IMAGE && tag <= PP_TAG_IMAGE_EXCLUDE)
		add_images(&spec->values[tag], list);
	else if (tags[tag].kind != ONE_NAME)
		pp_words_split(&spec->values[tag], list);
	else if (*list)
		pp_words_add(&spec->values[tag], list);
}

static int add_word(struct pp_spec *spec, const char *word, struct error *err)
{
	enum pp_tag tag = 0;

	pp_words_add(&spec->words, word);
	while (tag < PP_TAG_PATH && !text_starts_with(word, tags[tag].prefix))
		tag++;
	if (tag == PP_TAG_PATH) {
		add_images(&spec->values[tag], word);
		return 0;
	}
	if (spec->values[tag].count) {
		error_format(err, 0, "the specification has %s twice", tags[tag].prefix);
		if (tags[tag].kind != ONE_NAME)
			error_remedy(err, "Give it once, with commas between the values.");
		return -EINVAL;
	}
	add_values(spec, tag, word + strlen(tags[tag].prefix));
	if (!spec->values[tag].count)
		return error_set(err, EINVAL, "%s needs a value after it", tags[tag].prefix);
	if (tags[tag].kind == NUMBERS)
		return parse_numbers(spec, tag, err);
	return 0;
}

static int bad_braces(struct error *err)
{
	error_format(err, 0, "the braces of the specification do not make two groups");
	error_remedy(err, "Write { BASELINE } { NEW }, with spaces around each brace.");
	return -EINVAL;
}

int pp_spec_parse(struct pp_spec *spec, struct pp_spec *baseline, bool *is_difference,
		  const char *const *words, struct error *err)
{
	unsigned int groups = 0;
	bool inside = false;
	int ret = 0;

	for (; !ret && *words; words++) {
		bool is_empty = !strcmp(*words, "{}");

		if (is_empty || !strcmp(*words, "{")) {
			groups++;
			if (inside || groups > 2)
				return bad_braces(err);
			inside = !is_empty;
		} else if (!strcmp(*words, "}")) {
			if (!inside)
				return bad_braces(err);
			inside = false;
		} else {
			if (!inside || groups == 1)
				ret = add_word(baseline, *words, err);
			if (!ret && (!inside || groups == 2))
				ret = add_word(spec, *words, err);
		}
	}
	*is_difference = groups == 2;
	if (!ret && (inside || groups == 1))
		return bad_braces(err);
	return ret;
}

void pp_spec_free(struct pp_spec *spec)
{
	pp_words_free(&spec->words);
	for (enum pp_tag tag = 0; tag < PP_TAG_END; tag++) {
		pp_words_free(&spec->values[tag]);
		vec_free(&spec->numbers[tag]);
	}
}

const char *pp_spec_archive(const struct pp_spec *spec)
{
	return spec->values[PP_TAG_ARCHIVE].count ? spec->values[PP_TAG_ARCHIVE].items[0] : NULL;
}

bool pp_spec_names_only_sessions(const struct pp_spec *spec)
{
	return !spec->words.count || (spec->words.count == 1 && spec->values[PP_TAG_SESSION].count);
}

bool pp_spec_splits_events(const struct pp_spec *spec)
{
	for (enum pp_tag tag = 0; tag < PP_TAG_END; tag++) {
		bool takes_whole = tag == PP_TAG_ARCHIVE || tag == PP_TAG_SESSION ||
				   tag == PP_TAG_SESSION_EXCLUDE || tag == PP_TAG_EVENT;

		if (spec->values[tag].count && !takes_whole)
			return true;
	}
	return false;
}

bool pp_spec_allows_number(const struct pp_spec *spec, enum pp_tag tag, uint64_t number)
{
	vec_for_each(allowed, &spec->numbers[tag])
		if (allowed->first <= number && number <= allowed->last)
			return true;
	return !spec->numbers[tag].count;
}

bool pp_spec_allows_name(const struct pp_spec *spec, enum pp_tag tag, const char *name)
{
	vec_for_each(value, &spec->values[tag])
		if (!strcmp(*value, name) || !fnmatch(*value, name, 0))
			return true;
	return !spec->values[tag].count;
}

bool pp_spec_names_image(const struct pp_spec *spec, enum pp_tag tag, const char *path)
{
	const char *base = basename(path);

	vec_for_each(value, &spec->values[tag])
		if (!strcmp(*value, path) || !strcmp(*value, base) || !fnmatch(*value, path, 0) ||
		    !fnmatch(*value, base, 0))
			return true;
	return false;
}

int pp_spec_image_rank(const struct pp_spec *spec, const char *path)
{
	if (pp_spec_names_image(spec, PP_TAG_LIB_IMAGE, path))
		return 2;
	if (pp_spec_names_image(spec, PP_TAG_PATH, path) ||
	    pp_spec_names_image(spec, PP_TAG_IMAGE, path))
		return 1;
	return 0;
}
