/* Checks and converts the text of a setting. */
#include "libcollect/settings/values.h"

#include <inttypes.h>

#define MIN_PART_BYTES (64 << 10)

int setting_as_number(const struct setting *setting, const char *text, uint64_t *value,
		      struct error *err)
{
	uint64_t least = setting->unset ? 0 : 1;
	int ret = parse_u64(text, 10, least, setting->max, "the value", value, err);

	if (!ret && !*value)
		*value = setting->usual;
	return ret;
}

int setting_as_switch(const struct setting *setting, const char *text, uint64_t *value,
		      struct error *err)
{
	static const struct {
		const char *word;
		bool is_on;
	} words[] = {
		{ .word = "no" },    { .word = "yes", .is_on = true },
		{ .word = "off" },   { .word = "on", .is_on = true },
		{ .word = "false" }, { .word = "true", .is_on = true },
	};

	for (size_t i = 0; i < ARRAY_SIZE(words); i++) {
		if (!strcasecmp(text, words[i].word)) {
			*value = words[i].is_on;
			return 0;
		}
	}
	return parse_u64(text, 10, 0, 1, "the value", value, err);
}

int setting_as_seconds(const struct setting *setting, const char *text, uint64_t *value,
		       struct error *err)
{
	return parse_seconds(text, "the value", value, err);
}

int setting_as_interval(const struct setting *setting, const char *text, uint64_t *value,
			struct error *err)
{
	int ret = setting_as_seconds(setting, text, value, err);

	if (!ret && *value < NS_PER_SEC)
		return error_set(err, ERANGE, "the value must be at least 1 second");
	return ret;
}

int setting_as_part_size(const struct setting *setting, const char *text, uint64_t *value,
			 struct error *err)
{
	int ret = parse_size(text, "the value", value, err);

	if (!ret && *value < MIN_PART_BYTES)
		return error_set(err, ERANGE, "the value must be at least 64K");
	return ret;
}

int setting_as_size(const struct setting *setting, const char *text, uint64_t *value,
		    struct error *err)
{
	int ret = parse_size(text, "the value", value, err);

	if (!ret && *value > setting->max)
		return error_set(err, ERANGE, "the value must be from 1 to %" PRIu64 " bytes",
				 setting->max);
	return ret;
}

int setting_as_size_or_no(const struct setting *setting, const char *text, uint64_t *value,
			  struct error *err)
{
	return parse_size_or_no(text, "the value", value, err);
}

int setting_as_arguments(const struct setting *setting, const char *text, uint64_t *value,
			 struct error *err)
{
	if (setting_as_switch(setting, text, value, err))
		return error_set(err, EINVAL, "\"%s\" is neither yes nor no", text);
	*value = *value ? COLLECT_ARGUMENTS_YES : COLLECT_ARGUMENTS_NO;
	return 0;
}

int setting_as_source(const struct setting *setting, const char *text, uint64_t *value,
		      struct error *err)
{
	if (!strcasecmp(text, "module"))
		*value = SOURCE_MODULE;
	else if (!strcasecmp(text, "perf"))
		*value = SOURCE_PERF;
	else
		return error_set(err, EINVAL, "\"%s\" is not one of auto, module and perf", text);
	return 0;
}

int setting_as_address_range(const struct setting *setting, const char *text, uint64_t *value,
			     struct error *err)
{
	char *end;
	uint64_t first = strtoull(text, &end, 16);

	if (end == text || *end != ',')
		return error_set(err, EINVAL, "\"%s\" is not START,END in hexadecimal", text);
	return parse_u64(end + 1, 16, first, UINT64_MAX, "the end", value, err);
}

int setting_as_topics(const struct setting *setting, const char *text, uint64_t *value,
		      struct error *err)
{
	static char *const topics[] = { "all",	  "sfile", "arcs", "samples",
					"module", "misc",  "ext",  NULL };
	char *rest = strdupa(text), *unknown;

	while (*rest)
		if (getsubopt(&rest, topics, &unknown) < 0)
			return error_set(
				err, EINVAL,
				"\"%s\" is not one of all, sfile, arcs, samples, module, misc and ext",
				unknown);
	return 0;
}
