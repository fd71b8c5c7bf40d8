/* Lists of keys, and the showing of their values. */
#include "libpp/query/keys.h"

#include <inttypes.h>

#include "libpp/profile/names.h"

#define UNKNOWN "[unknown]"

const struct pp_key *pp_key_find(const char *name)
{
	for (const struct pp_key *key = pp_key_table; key->name; key++)
		if (!strcmp(key->name, name))
			return key;
	return NULL;
}

bool pp_keys_has(const struct pp_keys *keys, const char *name)
{
	for (size_t i = 0; i < keys->count; i++)
		if (!strcmp(keys->items[i]->name, name))
			return true;
	return false;
}

void pp_keys_add(struct pp_keys *keys, const struct pp_key *key)
{
	assert(key && keys->count < ARRAY_SIZE(keys->items));
	if (!pp_keys_has(keys, key->name))
		keys->items[keys->count++] = key;
}

struct pp_keys *pp_keys_append(struct pp_keys *keys, const char *names)
{
	struct pp_words words = { 0 };

	pp_words_split(&words, names);
	vec_for_each(word, &words)
		pp_keys_add(keys, pp_key_find(*word));
	pp_words_free(&words);
	return keys;
}

char *pp_key_names(void)
{
	struct pp_words names = { 0 };
	char *text;

	for (const struct pp_key *key = pp_key_table; key->name; key++)
		if (!key->is_internal)
			pp_words_add(&names, key->name);
	text = pp_words_join(&names, ", ");
	pp_words_free(&names);
	return text;
}

int pp_key_parse(const struct pp_key **key, const char *name, struct error *err)
{
	AUTO_FREE char *names = NULL;

	*key = pp_key_find(name);
	if (*key && !(*key)->is_internal)
		return 0;
	names = pp_key_names();
	error_format(err, 0, "unknown key '%s'", name);
	error_remedy(err, "Choose among %s.", names);
	return -EINVAL;
}

int pp_keys_parse(struct pp_keys *keys, const char *names, struct error *err)
{
	struct pp_words words = { 0 };
	int ret = 0;

	pp_words_split(&words, names);
	if (!words.count)
		pp_words_add(&words, names);
	for (size_t i = 0; !ret && i < words.count; i++) {
		const struct pp_key *key;

		ret = pp_key_parse(&key, words.items[i], err);
		if (!ret)
			pp_keys_add(keys, key);
	}
	pp_words_free(&words);
	for (const struct pp_key *key = pp_key_table; key->name; key++)
		if (key->implies && pp_keys_has(keys, key->name))
			pp_keys_append(keys, key->implies);
	if (ret)
		error_prefix(err, "--by");
	return ret;
}

void pp_key_add_needs(const struct pp_key *key, struct pp_needs *needs)
{
	if (key->label || !key->value)
		pp_needs_add_label(needs, key->label ?: key->name);
	needs->more_than_ticks |= key->scope > PP_OF_TIME;
	needs->symbols |= key->scope >= PP_OF_SYMBOL;
	needs->stacks |= key->scope == PP_OF_STACK;
	needs->keys_of_stacks |= key->scope == PP_OF_STACK;
	needs->keys_of_callers |= pp_key_needs_callers(key);
}

void pp_keys_add_needs(const struct pp_keys *keys, struct pp_needs *needs)
{
	for (size_t i = 0; i < keys->count; i++)
		pp_key_add_needs(keys->items[i], needs);
}

bool pp_key_is_of_whole_waits(const struct pp_key *key)
{
	return key->scope == PP_OF_THREAD || key->scope == PP_OF_WAIT;
}

bool pp_key_is_of_regions(const struct pp_key *key)
{
	if (key->scope == PP_OF_THREAD)
		return strcmp(key->name, "event") != 0;
	return !strcmp(key->name, DB_LABEL_REGION) || !strcmp(key->name, "application");
}

struct pp_value pp_key_value(const struct pp_key *key, const struct pp_profile *profile,
			     const struct pp_sample *sample)
{
	if (key->value)
		return key->value(profile, sample);
	return (struct pp_value){ .text = pp_context_label(profile, sample->context, key->name) };
}

struct pp_field pp_key_field(const struct pp_key *key)
{
	static const enum pp_field_type types[] = {
		[PP_FORM_NUMBER] = PP_FIELD_INTEGER, [PP_FORM_TIME] = PP_FIELD_REAL,
		[PP_FORM_IMAGE] = PP_FIELD_PATH,     [PP_FORM_FILE] = PP_FIELD_PATH,
		[PP_FORM_LINE] = PP_FIELD_PATH,
	};

	return (struct pp_field){ .name = key->name, .type = types[key->form] };
}

struct pp_cell pp_key_cell(const struct pp_key *key, const struct pp_profile *profile,
			   const struct pp_sample *sample)
{
	struct pp_value value = pp_key_value(key, profile, sample);

	switch (key->form) {
	case PP_FORM_NUMBER:
		return value.number == DB_ANY ? PP_NO_CELL : PP_INTEGER(value.number);
	case PP_FORM_TIME:
		return PP_REAL((double)value.number / NS_PER_SEC);
	case PP_FORM_ADDRESS:
		if (value.number == PP_NO_ADDRESS)
			return PP_NO_CELL;
		return PP_TEXT(pp_format(profile, "0x%" PRIx64, value.number));
	case PP_FORM_OPTIONAL_NAME:
		return value.text ? PP_TEXT(value.text) : PP_NO_CELL;
	default:
		if (!value.text || !*value.text)
			return PP_TEXT(UNKNOWN);
		if (key->form == PP_FORM_LINE)
			return PP_TEXT(pp_format(profile, "%s:%" PRIu64, value.text, value.number));
		return PP_TEXT(value.text);
	}
}

const char *pp_key_text(const struct pp_key *key, const struct pp_profile *profile,
			const struct pp_sample *sample)
{
	struct pp_cell cell = pp_key_cell(key, profile, sample);

	if (!cell.has_value)
		return UNKNOWN;
	if (key->form == PP_FORM_NUMBER)
		return pp_format(profile, "%" PRIu64, cell.integer);
	if (key->form == PP_FORM_TIME)
		return pp_format(profile, "%.3f", cell.real);
	return cell.text;
}

const char *pp_key_phrase(const struct pp_key *key, const struct pp_profile *profile,
			  const struct pp_sample *sample)
{
	const char *text = pp_key_text(key, profile, sample);

	if (key->form == PP_FORM_NUMBER && strcmp(text, UNKNOWN))
		return pp_format(profile, "%s %s", key->name, text);
	if (key->form == PP_FORM_TIME)
		return pp_format(profile, "%s s", text);
	return text;
}
