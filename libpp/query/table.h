/* A report as rows of typed cells, which can be written as text, CSV or JSON. */
#ifndef LIBPP_QUERY_TABLE_H
#define LIBPP_QUERY_TABLE_H

#include "libpp/profile/profile.h"
#include "libpp/query/terminal.h"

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

/* Starts zeroed. Add the fields, then each row's cells. A lack of memory is remembered, and
 * reported when the table is written.
 */
struct pp_table {
	const char *view; /* names the kind of report in JSON */
	VEC(struct pp_field) fields;
	VEC(struct pp_cell) cells;
	bool failed;
};

void pp_table_add_field(struct pp_table *table, struct pp_field field);
void pp_table_add_cell(struct pp_table *table, struct pp_cell cell);
void pp_table_free(struct pp_table *table);

/* Where a report goes, and what it tells of. */
struct pp_output {
	struct pp_terminal terminal;
	bool no_header;
	bool long_filenames;
	const struct pp_profile *profile;
	const struct pp_profile *baseline; /* NULL unless it is a difference */
};

struct pp_format {
	const char *name;
	/* 0 or -ENOMEM. */
	int (*write)(const struct pp_table *table, const struct pp_output *output);
};

/* The value of --format. */
int pp_format_find(const char *name, const struct pp_format **format, struct error *err);
int pp_table_write(const struct pp_table *table, const struct pp_format *format,
		   const struct pp_output *output, struct error *err);

#endif
