/* Draws a table in aligned columns, with its values before its keys. */
#include <inttypes.h>

#include "libutil/text.h"
#include "pp/draw/draw.h"

/* One long name does not widen a whole column past this, or a third of a wide terminal. */
#define WIDEST_COLUMN 40
/* On a terminal, where the symbol needs the room, an image's name is cut to this. */
#define WIDEST_IMAGE 20
/* And where a row would still wrap, any text but the last to this. */
#define NARROW_TEXT 14
#define GAP 2
/* Deeper rows of a tree are numbered instead, or output would grow with the square of depth. */
#define DEEPEST_INDENT 64

struct column {
	size_t field;
	const char *heading;
	size_t widest_cell;
	size_t width;
	bool is_empty;
	bool is_cut; /* a longer cell loses its end */
};

struct layout {
	const struct pp_table *table;
	struct pp_output *output;
	VEC(struct column) columns;
};

static const char *shown_text(char number[PP_NUMBER_SIZE], const struct layout *layout,
			      const struct pp_cell *row, size_t index)
{
	const struct pp_field *field = &layout->table->fields.items[index];
	const char *text;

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

/* A value, such as a time to pass to --since, is of no use in part. */
static bool may_cut(const struct pp_field *field)
{
	return pp_field_is_text(field) && !field->is_value;
}

static size_t widest_allowed(const struct terminal *terminal, const struct pp_field *field)
{
	if (terminal->width && is_image(field))
		return WIDEST_IMAGE;
	return MAX(WIDEST_COLUMN, terminal->width / 3);
}

static struct column measure_column(const struct layout *layout, size_t index)
{
	const struct terminal *terminal = &layout->output->terminal;
	const struct pp_table *table = layout->table;
	const struct pp_field *field = &table->fields.items[index];
	struct column column = { .field = index,
				 .heading = field->name,
				 .is_empty = true,
				 .is_cut = may_cut(field) && terminal->width };
	char number[PP_NUMBER_SIZE];

	for (size_t at = 0; at < table->cells.count; at += table->fields.count) {
		const char *text = shown_text(number, layout, &table->cells.items[at], index);

		column.widest_cell = MAX(column.widest_cell, terminal_measure(terminal, text));
		column.is_empty &= !*text || !strcmp(text, "-");
	}
	column.widest_cell = MIN(column.widest_cell, widest_allowed(terminal, field));
	column.width = MAX(column.widest_cell, strlen(column.heading));
	return column;
}

static void add_columns(struct layout *layout, bool of_values)
{
	vec_for_each(field, &layout->table->fields)
		if (field->is_value == of_values && !field->is_detail &&
		    field->type != PP_FIELD_DEPTH)
			must_push(&layout->columns,
				  measure_column(layout, field - layout->table->fields.items));
}

/* Whether the last column has too little of a terminal's line. */
static bool is_crowded(const struct layout *layout)
{
	const struct column *last = &layout->columns.items[layout->columns.count - 1];
	size_t width = MIN(last->width, 2 * TERMINAL_SHORTEST_NAME);

	for (const struct column *column = layout->columns.items; column < last; column++)
		width += column->width + GAP;
	return layout->output->terminal.width && width > layout->output->terminal.width;
}

static void drop_empty_columns(struct layout *layout)
{
	size_t kept = 0;

	vec_for_each(column, &layout->columns)
		if (!column->is_empty || column == layout->columns.items)
			layout->columns.items[kept++] = *column;
	layout->columns.count = kept;
}

static void narrow_column(struct column *column)
{
	static const struct {
		const char *heading;
		const char *shorter;
	} headings[] = {
		{ .heading = "self_samples", .shorter = "self" },
		{ .heading = "self_percent", .shorter = "self%" },
		{ .heading = "inlined", .shorter = "inl" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(headings); i++)
		if (!strcmp(column->heading, headings[i].heading))
			column->heading = headings[i].shorter;
	if (column->is_cut)
		column->widest_cell = MIN(column->widest_cell, NARROW_TEXT);
	column->width = MAX(column->widest_cell, strlen(column->heading));
}

static void fit_to_terminal(struct layout *layout)
{
	if (!layout->columns.count || !layout->table->cells.count)
		return;
	if (is_crowded(layout))
		drop_empty_columns(layout);
	for (size_t i = 0; i + 1 < layout->columns.count && is_crowded(layout); i++)
		narrow_column(&layout->columns.items[i]);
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

/* @row is NULL for the headings. */
static void put_row(struct layout *layout, const struct pp_cell *row)
{
	struct terminal *terminal = &layout->output->terminal;
	char number[PP_NUMBER_SIZE];

	vec_for_each(column, &layout->columns) {
		const struct pp_field *field = &layout->table->fields.items[column->field];
		const char *text =
			row ? shown_text(number, layout, row, column->field) : column->heading;
		bool is_last = column == &layout->columns.items[layout->columns.count - 1];
		enum terminal_style style = row ? TERMINAL_PLAIN : TERMINAL_HEADING;

		if (row && field->type == PP_FIELD_SHARE)
			style = terminal_style_of_share(row[column->field].real);
		if (is_last && pp_field_is_text(field)) {
			put_indent(layout, row);
			terminal_end(terminal, style, text);
			return;
		}
		if (column->is_cut)
			terminal_put_cell(terminal, style, column->width, text);
		else
			terminal_put(terminal, style,
				     pp_field_is_text(field) ? column->width : -column->width,
				     text);
		terminal_put(terminal, TERMINAL_PLAIN, is_last ? 0 : GAP, "");
	}
	terminal_end(terminal, TERMINAL_PLAIN, "");
}

void pp_draw_text(const struct pp_table *table, const struct pp_selection *selection,
		  struct pp_output *output)
{
	struct layout layout = { .table = table, .output = output };

	add_columns(&layout, true);
	add_columns(&layout, false);
	fit_to_terminal(&layout);
	if (!output->no_header)
		put_row(&layout, NULL);
	for (size_t at = 0; at < table->cells.count; at += table->fields.count)
		put_row(&layout, &table->cells.items[at]);
	vec_free(&layout.columns);
}
