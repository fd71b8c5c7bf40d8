/* The formats of --format, and CSV. */
#include "pp/draw/draw.h"

#include <inttypes.h>

#include "libutil/csv.h"

const char *pp_cell_text(char number[PP_NUMBER_SIZE], const struct pp_field *field,
			 const struct pp_cell *cell, int decimals)
{
	if (!cell->has_value)
		return "";
	if (pp_field_is_text(field))
		return cell->text;
	if (field->type == PP_FIELD_REAL || field->type == PP_FIELD_SHARE)
		snprintf(number, PP_NUMBER_SIZE, "%.*f", decimals, cell->real);
	else
		snprintf(number, PP_NUMBER_SIZE, "%" PRIu64, cell->integer);
	return number;
}

static void draw_csv(const struct pp_table *table, const struct pp_selection *selection,
		     struct pp_output *output)
{
	struct csv csv = { .out = output->terminal.out };
	char number[PP_NUMBER_SIZE];

	if (!output->no_header) {
		vec_for_each(field, &table->fields)
			csv_text(&csv, field->name);
		csv_end_row(&csv);
	}
	for (size_t first = 0; first < table->cells.count; first += table->fields.count) {
		for (size_t i = 0; i < table->fields.count; i++) {
			const struct pp_field *field = &table->fields.items[i];
			const char *text =
				pp_cell_text(number, field, &table->cells.items[first + i], 4);

			if (pp_field_is_text(field))
				csv_text(&csv, text);
			else
				csv_number(&csv, "%s", text);
		}
		csv_end_row(&csv);
	}
}

int pp_format_find(const char *name, const struct pp_format **format, struct error *err)
{
	static const struct pp_format formats[] = {
		{ .name = "text", .draw = pp_draw_text, .is_for_people = true },
		{ .name = "csv", .draw = draw_csv },
		{ .name = "json", .draw = pp_draw_json },
		{ .name = "markdown", .draw = pp_draw_markdown },
	};

	for (*format = formats; *format < formats + ARRAY_SIZE(formats); (*format)++)
		if (!strcmp((*format)->name, name))
			return 0;
	error_format(err, 0, "--format: unknown format '%s'", name);
	error_remedy(err, "Choose text, csv, json or markdown; --xml gives OProfile's XML.");
	return -EINVAL;
}
