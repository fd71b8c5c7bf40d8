/* The settings as options of a command line, both ways. */
#include "libcollect/settings/settings.h"

/* The value of an option that takes none; NULL if it takes one. */
static const char *implied_value(const struct setting *setting, enum setting_tool tool)
{
	if (setting->in[tool].implied)
		return setting->in[tool].implied;
	/* popt would take operf's command for the value. */
	return tool == TOOL_OPERF ? setting->bare : NULL;
}

void settings_options(struct poptOption rows[SETTINGS_MAX], enum setting_tool tool)
{
	setting_for_each(setting) {
		const struct setting_spelling *spelling = &setting->in[tool];

		if (!setting_is_for(setting, tool))
			continue;
		*rows = (struct poptOption){
			.longName = spelling->option ?: setting->option,
			.shortName = spelling->letter,
			.argInfo = POPT_ARG_NONE,
			.val = SETTING_FIRST_CODE + (setting - setting_table),
			.descrip = spelling->help ?: setting->help,
		};
		if (!implied_value(setting, tool)) {
			rows->argDescrip = setting->argument;
			rows->argInfo = POPT_ARG_STRING;
			if (setting->bare)
				rows->argInfo |= POPT_ARGFLAG_OPTIONAL;
		}
		rows++;
	}
	*rows = (struct poptOption)POPT_TABLEEND;
}

int settings_take_option(struct settings *settings, int code, const char *value, struct error *err)
{
	const struct setting *setting = &setting_table[code - SETTING_FIRST_CODE];
	AUTO_FREE char *resolved = NULL;

	if (!value)
		value = implied_value(setting, settings->tool) ?: setting->bare;
	if (setting->resolve) {
		int ret = setting->resolve(value, &resolved, err);

		if (ret) {
			error_prefix(err, "--%s", setting->option);
			return ret;
		}
		value = resolved;
	}
	if (setting->in[settings->tool].adds_up)
		return settings_append(settings, setting->option, value, err);
	return settings_set(settings, setting->option, value, err);
}

char *settings_describe(const struct settings *settings, unsigned int flags)
{
	const char *separator = "";
	char *line = NULL;
	size_t size;
	FILE *out = open_memstream(&line, &size);

	if (!out)
		return NULL;
	setting_for_each(setting) {
		const char *text = settings_text(settings, setting);

		if (!text || !(setting->flags & flags))
			continue;
		fprintf(out, "%s--%s=%s", separator, setting->option, text);
		separator = " ";
	}
	fclose(out);
	return line;
}
