/* Large tables in JSON: an object with an array of numbers for each column. Texts are numbered,
 * so that each is written once.
 */
#ifndef PP_OPVIEW_COLUMNS_H
#define PP_OPVIEW_COLUMNS_H

#include "pp/draw/json.h"

/* In place of an index or a number. */
#define VIEW_NONE (-1)

struct view_table {
	const char *const *names; /* a NULL ends them */
	size_t width;
	VEC(int64_t) cells;
};

void view_table_init(struct view_table *table, const char *const *names);
/* @row has a value for each column. Returns the row's index. */
int64_t view_table_add(struct view_table *table, const int64_t *row);
#define view_table_push(table, ...) view_table_add(table, (const int64_t[]){ __VA_ARGS__ })
/* Gives the table to @parent, and frees it. */
void view_table_finish(struct view_table *table, json_object *parent, const char *name);

/* Adds the object "problem", which tells why there is nothing to show. */
void view_json_add_problem(json_object *parent, const struct error *problem);

#endif
