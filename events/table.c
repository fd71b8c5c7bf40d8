/* Embeds the data files and splits their rows. */
#include "events/table.h"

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
EMBED(cpus);
EMBED(generic);
EMBED(metrics);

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

		*cursor += length + !!line[length];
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
