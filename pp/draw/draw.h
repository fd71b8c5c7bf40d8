/* Writes a table as text, CSV, JSON or Markdown. */
#ifndef PP_DRAW_DRAW_H
#define PP_DRAW_DRAW_H

#include "libpp/compat/report.h"

/* @selection is what the table tells of. */
typedef void pp_draw_fn(const struct pp_table *table, const struct pp_selection *selection,
			struct pp_output *output);

struct pp_format {
	const char *name;
	pp_draw_fn *draw;
	bool is_for_people;
};

/* The value of --format. */
int pp_format_find(const char *name, const struct pp_format **format, struct error *err);

/* Within pp/draw. */

#define PP_NUMBER_SIZE 64

/* "" if the cell has no value. A number is written to @number. */
const char *pp_cell_text(char number[PP_NUMBER_SIZE], const struct pp_field *field,
			 const struct pp_cell *cell, int decimals);
pp_draw_fn pp_draw_text, pp_draw_json, pp_draw_markdown;

#endif
