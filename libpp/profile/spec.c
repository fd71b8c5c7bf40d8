/* Parses profile specifications and matches values against them. */
#include "libpp/profile/spec.h"

#include <fnmatch.h>
#include <stdio.h>

#include "libutil/parse.h"
#include "libutil/text.h"

int pp_words_add(struct pp_words *words, const char *word)
{
	char *copy;

	if (vec_reserve(words, words->count + 2) || !(copy = strdup(word)))
		return -ENOMEM;
	words->items[words->count++] = copy;
	words->items[words->count] = NULL;
	return 0;
}

int pp_words_split(struct pp_words *words, const char *list)
{
	AUTO_FREE char *item = malloc(strlen(list) + 1);
	size_t length = 0;

	if (!item)
		return -ENOMEM;
	for (const char *at = list;; at++) {
		if (at[0] == '\\' && at[1] == ',') {
			item[length++] = *++at;
		} else if (*at && *at != ',') {
			item[length++] = *at;
		} else if (length) {
			item[length] = '\0';
			length = 0;
			if (pp_words_add(words, item))
				return -ENOMEM;
		}
		if (!*at)
			return 0;
	}
}

bool pp_words_has(const struct pp_words *words, const char *word)
{
	vec_for_each(item, words)
		if (!strcmp(*item, word))
			return true;
	return false;
}

char *pp_words_join(const struct pp_words *words, const char *separator)
{
	return text_join((const char *const *)words->items, separator);
}

void pp_words_free(struct pp_words *words)
{
	vec_for_each(item, words)
		free(*item);
	vec_free(words);
}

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
	[PP_TAG_ARCHIVE] = { "archive:", ONE_NAME, 0 },
	[PP_TAG_SESSION] = { "session:", NAMES, 0 },
	[PP_TAG_SESSION_EXCLUDE] = { "session-exclude:", NAMES, 0 },
	[PP_TAG_IMAGE] = { "image:", NAMES, 0 },
	[PP_TAG_LIB_IMAGE] = { "lib-image:", NAMES, 0 },
	[PP_TAG_IMAGE_EXCLUDE] = { "image-exclude:", NAMES, 0 },
	[PP_TAG_EVENT] = { "event:", NAMES, 0 },
	[PP_TAG_COUNT] = { "count:", NUMBERS, UINT64_MAX },
	[PP_TAG_UNIT_MASK] = { "unit-mask:", NUMBERS, UINT64_MAX },
	[PP_TAG_CPU] = { "cpu:", NUMBERS, MAX_CPU_ID },
	[PP_TAG_TGID] = { "tgid:", NUMBERS, INT32_MAX },
	[PP_TAG_TID] = { "tid:", NUMBERS, INT32_MAX },
	[PP_TAG_HOST] = { "host:", NAMES, 0 },
	[PP_TAG_RANK] = { "rank:", NUMBERS, INT32_MAX },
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
		if (vec_push(&spec->numbers[tag], range))
			return error_nomem(err);
	}
	return 0;
}

/* Sessions record resolved paths. One that no longer exists can only be made absolute. */
static int add_absolute(struct pp_words *values, const char *path)
{
	AUTO_FREE char *absolute = realpath(path, NULL);

	if (!absolute && path[0] != '/') {
		AUTO_FREE char *folder = getcwd(NULL, 0);

		while (text_starts_with(path, "./"))
			path += 2;
		if (folder && !(absolute = text_format("%s/%s", folder, path)))
			return -ENOMEM;
	}
	return absolute ? pp_words_add(values, absolute) : 0;
}

static int add_images(struct pp_words *values, const char *list)
{
	size_t first = values->count, end;
	int ret = pp_words_split(values, list);

	/* The comma may be part of the path. */
	if (!ret && values->count > first + 1)
		ret = pp_words_add(values, list);
	end = values->count;
	for (size_t i = first; !ret && i < end; i++)
		ret = add_absolute(values, values->items[i]);
	return ret;
}

static int add_values(struct pp_spec *spec, enum pp_tag tag, const char *list)
{
	if (tag >= PP_TAG_IMAGE && tag <= PP_TAG_IMAGE_EXCLUDE)
		return add_images(&spec->values[tag], list);
	if (tags[tag].kind == ONE_NAME)
		return *list ? pp_words_add(&spec->values[tag], list) : 0;
	return pp_words_split(&spec->values[tag], list);
}

static int add_word(struct pp_spec *spec, const char *word, struct error *err)
{
	enum pp_tag tag = 0;

	if (pp_words_add(&spec->words, word))
		return error_nomem(err);
	while (tag < PP_TAG_PATH && !text_starts_with(word, tags[tag].prefix))
		tag++;
	if (tag == PP_TAG_PATH)
		return add_images(&spec->values[tag], word) ? error_nomem(err) : 0;
	if (spec->values[tag].count) {
		error_format(err, 0, "the specification has %s twice", tags[tag].prefix);
		if (tags[tag].kind != ONE_NAME)
			error_remedy(err, "Give it once, with commas between the values.");
		return -EINVAL;
	}
	if (add_values(spec, tag, word + strlen(tags[tag].prefix)))
		return error_nomem(err);
	if (!spec->values[tag].count)
		return error_set(err, EINVAL, "%s needs a value after it", tags[tag].prefix);
	return tags[tag].kind == NUMBERS ? parse_numbers(spec, tag, err) : 0;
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
			if (inside || ++groups > 2)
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
	return !ret && (inside || groups == 1) ? bad_braces(err) : ret;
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

bool pp_spec_allows_number(const struct pp_spec *spec, enum pp_tag tag, uint64_t number)
{
	vec_for_each(allowed, &spec->numbers[tag])
		if (allowed->first <= number && number <= allowed->last)
			return true;
	return !spec->numbers[tag].count;
}

bool pp_spec_allows_name(const struct pp_spec *spec, enum pp_tag tag, const char *name)
{
	return !spec->values[tag].count || pp_words_has(&spec->values[tag], name);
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
