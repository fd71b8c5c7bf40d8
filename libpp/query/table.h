/* An answer as rows of typed cells. pp/draw writes it as text, CSV, JSON or Markdown. */
#ifndef LIBPP_QUERY_TABLE_H
#define LIBPP_QUERY_TABLE_H

#include "libutil/must.h"

enum pp_field_type {
	PP_FIELD_TEXT,
	PP_FIELD_PATH, /* text shows only what follows the last slash */
	PP_FIELD_INTEGER,
	PP_FIELD_REAL,
	PP_FIELD_SHARE, /* a real from 0 to 100 */
	PP_FIELD_FLAG, /* an integer: text marks it with a star */
	PP_FIELD_DEPTH, /* an integer: text shows it by indenting the last field */
};

struct pp_field {
	const char *name;
	enum pp_field_type type;
	bool is_value; /* not a key: text puts these first, so that long names do not push them out */
	bool is_detail; /* left out of text */
};

static inline bool pp_field_is_text(const struct pp_field *field)
{
	return field->type == PP_FIELD_TEXT || field->type == PP_FIELD_PATH;
}

struct pp_cell {
	union {
		const char *text; /* not the table's own */
		uint64_t integer;
		double real;
	};
	bool has_value;
};

#define PP_NO_CELL ((struct pp_cell){ .has_value = false })
#define PP_TEXT(value) ((struct pp_cell){ .text = (value), .has_value = true })
#define PP_INTEGER(value) ((struct pp_cell){ .integer = (value), .has_value = true })
#define PP_REAL(value) ((struct pp_cell){ .real = (value), .has_value = true })

struct pp_cells {
	struct pp_cell *items;
	size_t count;
	size_t capacity;
};

/* In a comparison, what grew most beyond noise, whether or not it has a row. */
struct pp_regression {
	const char *name; /* NULL if nothing did */
	double growth; /* in percent of the baseline's total */
	/* The same among the rows alone. It differs if the total grew more than any. */
	const char *row;
	double row_growth;
	/* The least and the most that a row or a total has as pp_change.detectable. */
	double keenest;
	double dullest;
	bool has_rows; /* any was tested */
};

/* Starts zeroed. */
struct pp_table {
	const char *view; /* names the kind of report in JSON */
	VEC(struct pp_field) fields;
	struct pp_cells cells; /* row by row */
	struct pp_regression regression;
};

static inline void pp_table_free(struct pp_table *table)
{
	vec_free(&table->fields);
	vec_free(&table->cells);
}

#endif
