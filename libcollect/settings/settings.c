/* Holds the value of each setting, as text and in the member that its row names. */
#include "libcollect/settings/settings.h"

#include <assert.h>
#include <ctype.h>

#include "libutil/text.h"

const struct setting *setting_named(const char *option)
{
	const struct setting *setting = setting_table;

	while (setting->option && strcmp(setting->option, option))
		setting++;
	assert(setting->option);
	return setting;
}

bool setting_is_for(const struct setting *setting, enum setting_tool tool)
{
	return setting->tools & 1U << tool;
}

static size_t row_of(const struct setting *setting)
{
	return setting - setting_table;
}

/* Takes @text, which is NULL for the default, and @ids. */
static void assign(struct settings *settings, const struct setting *setting, char *text,
		   uint64_t number, struct id_list ids)
{
	void *member = (char *)settings + setting->member.offset;

	free(settings->texts[row_of(setting)]);
	settings->texts[row_of(setting)] = text;
	switch (setting->member.type) {
	case SETTING_NOWHERE:
		break;
	case SETTING_BOOL:
		*(bool *)member = number;
		break;
	case SETTING_UINT:
		*(unsigned int *)member = number;
		break;
	case SETTING_UINT64:
		*(uint64_t *)member = number;
		break;
	case SETTING_TEXT:
		*(const char **)member = text;
		break;
	case SETTING_ID_LIST:
		vec_free((struct id_list *)member);
		*(struct id_list *)member = ids;
		break;
	}
}

void settings_forget(struct settings *settings, const struct setting *setting)
{
	assign(settings, setting, NULL, setting->usual, (struct id_list){ 0 });
	settings->given[row_of(setting)] = false;
}

void settings_init(struct settings *settings, enum setting_tool tool)
{
	*settings = (struct settings){ .tool = tool, .collect.binaries_dir = -1 };
	settings_free(settings);
}

void settings_free(struct settings *settings)
{
	setting_for_each(setting)
		settings_forget(settings, setting);
	event_list_free(&settings->collect.events);
}

/* A value must come back from a line of daemonrc as it went in. */
static int check_fits_a_line(const char *text, struct error *err)
{
	if (strlen(text) > SETTING_MAX_LENGTH)
		return error_set(err, E2BIG, "the value is over %d bytes long", SETTING_MAX_LENGTH);
	for (; *text; text++)
		if (iscntrl((unsigned char)*text))
			return error_set(err, EINVAL, "the value holds a control character");
	return 0;
}

static bool means_default(const struct setting *setting, const char *text)
{
	if (!setting->unset)
		return false;
	/* A file may be called None. */
	if (setting->member.type == SETTING_TEXT)
		return !strcmp(text, setting->unset);
	return !strcasecmp(text, setting->unset);
}

static int store_value(struct settings *settings, const struct setting *setting, const char *text,
		       struct error *err)
{
	struct id_list ids = { 0 };
	uint64_t number = 0;
	char *copy = strdup(text);
	int ret = 0;

	if (!copy)
		return error_nomem(err);
	if (setting->member.type == SETTING_ID_LIST)
		ret = parse_id_list(text, setting->max, "each number", &ids, err);
	else if (setting->parse)
		ret = setting->parse(setting, text, &number, err);
	if (ret) {
		vec_free(&ids);
		free(copy);
		return ret;
	}
	/* So that 00 or "no" is the same setting as 0. */
	if (setting->member.type == SETTING_BOOL) {
		free(copy);
		copy = number ? strdup("1") : NULL;
		if (number && !copy)
			return error_nomem(err);
	}
	assign(settings, setting, copy, number, ids);
	return 0;
}

int settings_store(struct settings *settings, const struct setting *setting, const char *text,
		   struct error *err)
{
	bool is_daemons = settings->tool == TOOL_OPCTL || settings->tool == TOOL_OPROFILED;
	int ret = is_daemons ? check_fits_a_line(text, err) : 0;

	if (ret)
		return ret;
	/* OProfile's scripts pass an empty value for the default. */
	if (means_default(setting, text) || (is_daemons && setting->unset && !*text))
		settings_forget(settings, setting);
	else if (!*text)
		ret = error_set(err, EINVAL, "the value is empty");
	else
		ret = store_value(settings, setting, text, err);
	if (!ret)
		settings->given[row_of(setting)] = true;
	return ret;
}

int settings_set(struct settings *settings, const char *option, const char *text, struct error *err)
{
	const struct setting *setting = setting_named(option);
	int ret = settings_store(settings, setting, text, err);

	if (ret)
		error_prefix(err, "--%s", setting->in[settings->tool].option ?: option);
	return ret;
}

int settings_append(struct settings *settings, const char *option, const char *text,
		    struct error *err)
{
	const struct setting *setting = setting_named(option);
	AUTO_FREE char *list = NULL;

	if (!settings_was_given(settings, setting))
		return settings_set(settings, option, text, err);
	list = text_format("%s,%s", settings_text(settings, setting) ?: setting->unset, text);
	if (!list)
		return error_nomem(err);
	return settings_set(settings, option, list, err);
}

int settings_merge(struct settings *settings, const struct settings *from, struct error *err)
{
	setting_for_each(setting) {
		int ret;

		if (!settings_was_given(from, setting))
			continue;
		ret = settings_set(settings, setting->option,
				   settings_text(from, setting) ?: setting->unset, err);
		if (ret)
			return ret;
	}
	return 0;
}

const char *settings_text(const struct settings *settings, const struct setting *setting)
{
	return settings->texts[row_of(setting)];
}

bool settings_was_given(const struct settings *settings, const struct setting *setting)
{
	return settings->given[row_of(setting)];
}

bool settings_one_run(const struct settings *settings)
{
	setting_for_each(setting)
		if (settings_text(settings, setting) && setting->flags & SETTING_ONE_RUN)
			return true;
	return false;
}

const char *settings_session_dir(const struct settings *settings)
{
	if (settings->session_dir)
		return settings->session_dir;
	if (settings->tool == TOOL_OPERF || settings->tool == TOOL_OPIMPORT)
		return DB_LOCAL_DIR;
	return DB_SYSTEM_DIR;
}
