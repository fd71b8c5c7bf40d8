/* Draws a table in aligned columns, with its values before its keys. */
#include <inttypes.h>

#include "libutil/text.h"
#include "pp/draw/draw.h"

/* One long name does not widen a whole column past this. */
#define WIDEST_COLUMN 40
/* On a terminal, where the symbol needs the room, an image's name is cut to this. */
#define WIDEST_IMAGE 20
/* Deeper rows of a tree are numbered instead, or output would grow with the square of depth. */
#define DEEPEST_INDENT 64

struct column {
	size_t field;
	size_t width;
};

struct layout {
	const struct pp_table *table;
	struct pp_output *output;
	VEC(struct column) columns;
};

/* @row is NULL for the headings. */
static const char *shown_text(char number[PP_NUMBER_SIZE], const struct layout *layout,
			      const struct pp_cell *row, size_t index)
{
	const struct pp_field *field = &layout->table->fields.items[index];
	const char *text;

	if (!row)
		return field->name;
	if (field->type == PP_FIELD_FLAG)
		return row[index].integer ? "*" : "";
	text = pp_cell_text(number, field, &row[index], field->type == PP_FIELD_SHARE ? 2 : 3);
	if (field->type == PP_FIELD_PATH && !layout->output->long_filenames)
		return basename(text);
	return row[index].has_value ? text : "-";
}

static bool is_image(const struct pp_field *field)
{
	return text_ends_with(field->name, "image") || !strcmp(field->name, "application");
}

static void add_columns(struct layout *layout, bool of_values)
{
	const struct pp_table *table = layout->table;
	char number[PP_NUMBER_SIZE];

	for (size_t i = 0; i < table->fields.count; i++) {
		const struct pp_field *field = &table->fields.items[i];
		bool is_cut = is_image(field) && layout->output->terminal.width;
		size_t width = strlen(field->name);

		if (field->is_value != of_values || field->is_detail ||
		    field->type == PP_FIELD_DEPTH)
			continue;
		for (size_t at = 0; at < table->cells.count; at += table->fields.count) {
			size_t length =
				strlen(shown_text(number, layout, &table->cells.items[at], i));

			width = MAX(width, MIN(length, is_cut ? WIDEST_IMAGE : WIDEST_COLUMN));
		}
		must_push(&layout->columns, (struct column){ .field = i, .width = width });
	}
}

static void put_indent(struct layout *layout, const struct pp_cell *row)
{
	struct terminal *terminal = &layout->output->terminal;
	size_t deepest = terminal->width ? terminal->width / 4 : DEEPEST_INDENT;

	for (size_t i = 0; row && i < layout->table->fields.count; i++) {
		if (layout->table->fields.items[i].type != PP_FIELD_DEPTH)
			continue;
		terminal_put(terminal, TERMINAL_PLAIN, MIN(row[i].integer, deepest), "");
		if (row[i].integer > deepest)
			terminal_format(terminal, TERMINAL_PLAIN, 0, "(%" PRIu64 ") ",
					row[i].integer);
	}
}

static void put_row(struct layout *layout, const struct pp_cell *row)
{
	struct terminal *terminal = &layout->output->terminal;
	char number[PP_NUMBER_SIZE];

	vec_for_each(column, &layout->columns) {
		const struct pp_field *field = &layout->table->fields.items[column->field];
		const char *text = shown_text(number, layout, row, column->field);
		bool is_last = column == &layout->columns.items[layout->columns.count - 1];
		enum terminal_style style = row ? TERMINAL_PLAIN : TERMINAL_HEADING;

		if (row && field->type == PP_FIELD_SHARE)
			style = terminal_style_of_share(row[column->field].real);
		if (is_last && pp_field_is_text(field)) {
			put_indent(layout, row);
			terminal_end(terminal, style, text);
			return;
		}
		if (is_image(field))
			terminal_put_cell(terminal, style, column->width, text);
		else
			terminal_put(terminal, style,
				     pp_field_is_text(field) ? column->width : -column->width,
				     text);
		terminal_put(terminal, TERMINAL_PLAIN, is_last ? 0 : 2, "");
	}
	terminal_end(terminal, TERMINAL_PLAIN, "");
}

void pp_draw_text(const struct pp_table *table, const struct pp_selection *selection,
		  struct pp_output *output)
{
	struct layout layout = { .table = table, .output = output };

	add_columns(&layout, true);
	add_columns(&layout, false);
	if (!output->no_header)
		put_row(&layout, NULL);
	for (size_t at = 0; at < table->cells.count; at += table->fields.count)
		put_row(&layout, &table->cells.items[at]);
	vec_free(&layout.columns);
}
