/* The files of events/data, which are built into the library so that no program looks for them. */
#ifndef EVENTS_TABLE_H
#define EVENTS_TABLE_H

#include "libutil/util.h"

#define EVENT_ROW_MAX_FIELDS 6

extern const char event_table_aliases[];
extern const char event_table_corrections[];
extern const char event_table_cpus[];
extern const char event_table_formats[];
extern const char event_table_generic[];
extern const char event_table_metrics[];
extern const char event_table_plain[];

enum {
	EVENT_ALIAS_NAME,
	EVENT_ALIAS_FAMILY,
	EVENT_ALIAS_TARGET,
	EVENT_ALIAS_FIELDS
};

struct event_row {
	char *field[EVENT_ROW_MAX_FIELDS];
	char text[512];
};

/* Reads the row at *@cursor and moves past it; false at the end. Spaces part the @fields, and the
 * last takes the rest of the line.
 */
bool event_table_next(const char **cursor, unsigned int fields, struct event_row *row);
/* The first row whose first field is @name, in any letter case. */
bool event_table_find(const char *table, unsigned int fields, const char *name,
		      struct event_row *row);
/* Whether @word is in the comma list @list, in any letter case. */
bool event_table_lists(const char *list, const char *word);
/* Whether the extended regular expression @pattern matches all of @cpu_id, or all but an x86
 * CPU's stepping.
 */
bool event_cpu_id_matches(const char *pattern, const char *cpu_id);

#define event_table_for_each(row, table, fields) \
	for (const char *cursor_ = (table); event_table_next(&cursor_, fields, row);)

#endif
