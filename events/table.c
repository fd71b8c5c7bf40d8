/* Embeds the data files and splits their rows. */
#include "events/table.h"

#include <regex.h>
#include <stdio.h>
#include <string.h>

#define EMBED(name)                                            \
	__asm__(".pushsection .rodata.event_table_" #name "\n" \
		".globl event_table_" #name "\n"               \
		"event_table_" #name ":\n"                     \
		".incbin \"events/data/" #name ".txt\"\n"      \
		".byte 0\n"                                    \
		".popsection")

EMBED(aliases);
EMBED(corrections);
EMBED(cpus);
EMBED(formats);
EMBED(generic);
EMBED(metrics);
EMBED(plain);

static void split(struct event_row *row, unsigned int fields)
{
	char *at = row->text;

	for (unsigned int i = 0; i < fields; i++) {
		at += strspn(at, " ");
		row->field[i] = at;
		at += strcspn(at, " ");
		if (*at && i + 1 < fields)
			*at++ = '\0';
	}
}

bool event_table_next(const char **cursor, unsigned int fields, struct event_row *row)
{
	while (**cursor) {
		const char *line = *cursor;
		int length = (int)strcspn(line, "\n");

		*cursor += length;
		if (**cursor == '\n')
			++*cursor;
		if (!length || *line == '#')
			continue;
		snprintf(row->text, sizeof(row->text), "%.*s", length, line);
		split(row, fields);
		return true;
	}
	return false;
}

bool event_table_find(const char *table, unsigned int fields, const char *name,
		      struct event_row *row)
{
	event_table_for_each(row, table, fields)
		if (!strcasecmp(row->field[0], name))
			return true;
	return false;
}

bool event_table_lists(const char *list, const char *word)
{
	while (*list) {
		size_t length = strcspn(list, ",");

		if (!strncasecmp(list, word, length) && !word[length])
			return true;
		list += length;
		list += strspn(list, ",");
	}
	return false;
}

static bool is_stepping(const char *rest, const char *cpu_id)
{
	int dashes_before = 0;

	for (const char *at = cpu_id; at < rest; at++)
		if (*at == '-')
			dashes_before++;
	return *rest == '-' && dashes_before == 2;
}

bool event_cpu_id_matches(const char *pattern, const char *cpu_id)
{
	regex_t expression;
	regmatch_t match;
	bool is_found;

	if (regcomp(&expression, pattern, REG_EXTENDED | REG_ICASE))
		return false;
	is_found = !regexec(&expression, cpu_id, 1, &match, 0);
	regfree(&expression);
	if (!is_found || match.rm_so)
		return false;
	return !cpu_id[match.rm_eo] || is_stepping(cpu_id + match.rm_eo, cpu_id);
}
