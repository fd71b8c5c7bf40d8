/* Builds tables, and writes them as text and CSV. */
#include "libpp/query/table.h"

#include <inttypes.h>

#include "libpp/query/json.h"
#include "libutil/csv.h"
#include "libutil/text.h"

#define NUMBER_SIZE 64
/* One long name does not widen a whole column past this. */
#define WIDEST_COLUMN 40
/* Deeper rows of a tree are numbered instead, or output would grow with the square of depth. */
#define DEEPEST_INDENT 64

void pp_table_add_field(struct pp_table *table, struct pp_field field)
{
	table->failed |= vec_push(&table->fields, field) != 0;
}

void pp_table_add_cell(struct pp_table *table, struct pp_cell cell)
{
	table->failed |= vec_push(&table->cells, cell) != 0;
}

void pp_table_free(struct pp_table *table)
{
	vec_free(&table->fields);
	vec_free(&table->cells);
}

static bool is_text(const struct pp_field *field)
{
	return field->type == PP_FIELD_TEXT || field->type == PP_FIELD_PATH;
}

static const char *cell_text(char number[NUMBER_SIZE], const struct pp_field *field,
			     const struct pp_cell *cell, int decimals)
{
	if (!cell->has_value)
		return "";
	if (is_text(field))
		return cell->text;
	if (field->type == PP_FIELD_REAL || field->type == PP_FIELD_SHARE)
		snprintf(number, NUMBER_SIZE, "%.*f", decimals, cell->real);
	else
		snprintf(number, NUMBER_SIZE, "%" PRIu64, cell->integer);
	return number;
}

static int write_csv(const struct pp_table *table, const struct pp_output *output)
{
	struct csv csv = { .out = output->terminal.out };
	size_t count = table->fields.count;
	char number[NUMBER_SIZE];

	if (!count)
		return 0;
	if (!output->no_header) {
		vec_for_each(field, &table->fields)
			csv_text(&csv, field->name);
		csv_end_row(&csv);
	}
	for (size_t at = 0; at < table->cells.count; at += count) {
		for (size_t i = 0; i < count; i++) {
			const struct pp_field *field = &table->fields.items[i];
			const char *text = cell_text(number, field, &table->cells.items[at + i], 4);

			if (is_text(field))
				csv_text(&csv, text);
			else
				csv_number(&csv, "%s", text);
		}
		csv_end_row(&csv);
	}
	return 0;
}

struct text_column {
	size_t field;
	size_t width;
};

struct text_layout {
	const struct pp_table *table;
	struct pp_terminal terminal;
	bool long_filenames;
	VEC(struct text_column) columns;
};

/* @row is NULL for the headings. */
static const char *shown_text(char number[NUMBER_SIZE], const struct text_layout *layout,
			      const struct pp_cell *row, size_t index)
{
	const struct pp_field *field = &layout->table->fields.items[index];
	const char *text;

	if (!row)
		return field->name;
	if (field->type == PP_FIELD_FLAG)
		return row[index].integer ? "*" : "";
	text = cell_text(number, field, &row[index], field->type == PP_FIELD_SHARE ? 2 : 3);
	if (field->type == PP_FIELD_PATH && !layout->long_filenames)
		return basename(text);
	return row[index].has_value ? text : "-";
}

static int add_text_columns(struct text_layout *layout, bool values)
{
	const struct pp_table *table = layout->table;
	char number[NUMBER_SIZE];

	for (size_t i = 0; i < table->fields.count; i++) {
		const struct pp_field *field = &table->fields.items[i];
		size_t width = strlen(field->name);

		if (field->is_value != values || field->is_detail || field->type == PP_FIELD_DEPTH)
			continue;
		for (size_t at = 0; at < table->cells.count; at += table->fields.count) {
			size_t length =
				strlen(shown_text(number, layout, &table->cells.items[at], i));

			width = MAX(width, MIN(length, WIDEST_COLUMN));
		}
		if (vec_push(&layout->columns, (struct text_column){ i, width }))
			return -ENOMEM;
	}
	return 0;
}

static void put_indent(struct text_layout *layout, const struct pp_cell *row)
{
	struct pp_terminal *terminal = &layout->terminal;

	for (size_t i = 0; row && i < layout->table->fields.count; i++) {
		size_t deepest = terminal->width ? terminal->width / 4 : DEEPEST_INDENT;

		if (layout->table->fields.items[i].type != PP_FIELD_DEPTH)
			continue;
		pp_terminal_put(terminal, PP_PLAIN, MIN(row[i].integer, deepest), "");
		if (row[i].integer > deepest)
			pp_terminal_format(terminal, PP_PLAIN, 0, "(%" PRIu64 ") ", row[i].integer);
	}
}

static void put_text_row(struct text_layout *layout, const struct pp_cell *row)
{
	struct pp_terminal *terminal = &layout->terminal;
	char number[NUMBER_SIZE];

	vec_for_each(column, &layout->columns) {
		const struct pp_field *field = &layout->table->fields.items[column->field];
		const char *text = shown_text(number, layout, row, column->field);
		bool is_last = column == &layout->columns.items[layout->columns.count - 1];
		enum pp_style style = row ? PP_PLAIN : PP_HEADING;

		if (row && field->type == PP_FIELD_SHARE)
			style = pp_style_of_share(row[column->field].real);
		if (is_last && is_text(field)) {
			put_indent(layout, row);
			pp_terminal_end(terminal, style, text);
			return;
		}
		pp_terminal_put(terminal, style, is_text(field) ? column->width : -column->width,
				text);
		pp_terminal_put(terminal, PP_PLAIN, is_last ? 0 : 2, "");
	}
	pp_terminal_end(terminal, PP_PLAIN, "");
}

static int write_text(const struct pp_table *table, const struct pp_output *output)
{
	struct text_layout layout = { table, output->terminal, output->long_filenames, { 0 } };
	int ret = add_text_columns(&layout, true) ?: add_text_columns(&layout, false);

	if (!ret && !output->no_header)
		put_text_row(&layout, NULL);
	for (size_t at = 0; !ret && at < table->cells.count; at += table->fields.count)
		put_text_row(&layout, &table->cells.items[at]);
	vec_free(&layout.columns);
	return ret;
}

int pp_format_find(const char *name, const struct pp_format **format, struct error *err)
{
	static const struct pp_format formats[] = {
		{ "text", write_text },
		{ "csv", write_csv },
		{ "json", pp_json_write_table },
	};

	for (*format = formats; *format < formats + ARRAY_SIZE(formats); (*format)++)
		if (!strcmp((*format)->name, name))
			return 0;
	error_format(err, 0, "--format: unknown format '%s'", name);
	error_remedy(err, "Choose text, csv or json; --xml gives OProfile's XML.");
	return -EINVAL;
}

int pp_table_write(const struct pp_table *table, const struct pp_format *format,
		   const struct pp_output *output, struct error *err)
{
	return table->failed || format->write(table, output) ? error_nomem(err) : 0;
}
