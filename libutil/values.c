/* popt gives an option the next word, whatever that is, and silently replaces an earlier value. */
#include "libutil/values.h"

#include <string.h>

#include "libutil/cli.h"
#include "libutil/map.h"
#include "libutil/text.h"

static bool is_spelt(const struct poptOption *option, const char *word)
{
	size_t length = strcspn(word, "=");

	if (!text_starts_with(word, "--"))
		return option->shortName && word[0] == '-' && word[1] == option->shortName &&
		       !word[2];
	return option->longName && strlen(option->longName) == length - strlen("--") &&
	       text_starts_with(word + strlen("--"), option->longName);
}

static const struct poptOption *find_option(const struct poptOption *table, const char *word)
{
	for (; table->longName || table->shortName || table->arg; table++) {
		const struct poptOption *found = NULL;

		if ((table->argInfo & POPT_ARG_MASK) == POPT_ARG_INCLUDE_TABLE)
			found = find_option(table->arg, word);
		else if (is_spelt(table, word))
			found = table;
		if (found)
			return found;
	}
	return NULL;
}

static bool takes_next_word(const struct poptOption *table, const char *word)
{
	const struct poptOption *option = find_option(table, word);

	if (!option || strchr(word, '=') || option->argInfo & POPT_ARGFLAG_OPTIONAL)
		return false;
	return (option->argInfo & POPT_ARG_MASK) != POPT_ARG_NONE &&
	       (option->argInfo & POPT_ARG_MASK) != POPT_ARG_VAL;
}

static bool takes_flags(const struct poptOption *option)
{
	return option->argDescrip && !strcmp(option->argDescrip, VALUES_OF_FLAGS);
}

int values_check_given(int argc, const char **argv, const struct poptOption *table,
		       struct error *err)
{
	for (int i = 1; i + 1 < argc && strcmp(argv[i], "--") != 0; i++) {
		const char *next = argv[i + 1];

		if (!takes_next_word(table, argv[i]))
			continue;
		if (text_starts_with(next, "--") && find_option(table, next) &&
		    !takes_flags(find_option(table, argv[i]))) {
			error_format(err, 0, "%s needs a value, but is followed by the option %s",
				     argv[i], next);
			error_remedy(err, "If a shell variable stood there, it is empty.");
			return -EINVAL;
		}
		i++;
	}
	return 0;
}

void values_note_repeats(int argc, const char **argv, const struct poptOption *table)
{
	struct map seen = { 0 };

	for (int i = 1; i < argc && strcmp(argv[i], "--") != 0; i++) {
		const struct poptOption *option = find_option(table, argv[i]);

		if (takes_next_word(table, argv[i]))
			i++;
		if (!option || !option->arg || (option->argInfo & POPT_ARG_MASK) != POPT_ARG_STRING)
			continue;
		if (map_get(&seen, (uintptr_t)option))
			cli_note("--%s is given again, and only its last value counts",
				 option->longName);
		map_put(&seen, (uintptr_t)option, (void *)option);
	}
	map_free(&seen);
}

void values_note_topics(poptContext parser, const char *value)
{
	const char *const *topics = TEXT_GLOBS("all", "arcs", "bfd", "convert", "debug", "level1",
					       "misc", "record", "sfile", "stats");
	AUTO_FREE char *first = NULL;

	/* The last word that was read is the value only if that stood alone. */
	if (!value || strcmp(poptBadOption(parser, POPT_BADOPTION_NOALIAS), value) != 0)
		return;
	first = strndup(value, strcspn(value, ","));
	if (first && !text_matches(topics, first))
		cli_note(
			"--verbose has taken '%s' for its topics; if that was not meant, write --verbose=all",
			value);
}
