/* Draws a table in GitHub's Markdown, with the columns that text has and its keys first. */
#include <ctype.h>

#include "libpp/compat/describe.h"
#include "libutil/text.h"
#include "pp/draw/draw.h"

#define MISSING_WORTH_TELLING 0.05

static size_t most_backticks(const char *text)
{
	size_t most = 0;

	for (; *text; text++)
		most = MAX(most, strspn(text, "`"));
	return most;
}

/* Only in a code span is text safe from links, mentions and emoji, which no backslash prevents. */
static void put_code(FILE *out, const char *raw, bool is_in_table)
{
	AUTO_FREE char *text = must(text_printable(raw));
	size_t backticks = most_backticks(text);
	AUTO_FREE char *fence = must_allocate(char, backticks + 2);
	/* A reader takes one space off each end, if both have one. */
	const char *padding = backticks || *text == ' ' ? " " : "";

	if (!*text)
		return;
	memset(fence, '`', backticks);
	fence[backticks] = '`';
	fprintf(out, "%s%s", fence, padding);
	for (const char *at = text; *at; at++) {
		if (*at == '|' && is_in_table)
			fputc('\\', out);
		fputc(*at, out);
	}
	fprintf(out, "%s%s", padding, fence);
}

/* The names of events and metrics are the user's. */
static void put_heading(FILE *out, const struct pp_field *field)
{
	const char *name = field->name;

	if (isalpha((unsigned char)*name) && !name[strspn(name, "abcdefghijklmnopqrstuvwxyz_-")])
		fputs(name, out);
	else
		put_code(out, name, true);
}

static void put_cell(const struct pp_output *output, const struct pp_field *field,
		     const struct pp_cell *cell)
{
	FILE *out = output->terminal.out;
	char number[PP_NUMBER_SIZE];
	const char *text = pp_cell_text(number, field, cell, field->type == PP_FIELD_SHARE ? 2 : 3);

	if (field->type == PP_FIELD_FLAG)
		fputs(cell->integer ? "**yes**" : "", out);
	else if (field->type == PP_FIELD_PATH && !output->long_filenames)
		put_code(out, basename(text), true);
	else if (pp_field_is_text(field))
		put_code(out, text, true);
	else
		fputs(text, out);
}

/* The reader of a comment does not see the notes. */
static void put_missing_binaries(FILE *out, const struct pp_selection *side, const char *whose)
{
	uint64_t all = 0, missing = 0;

	vec_for_each(sample, &side->samples) {
		const struct pp_location *location = sample->frame->location;

		all += sample->count.samples;
		if (pp_image_is_lost(location->image) && !location->symbol->is_named)
			missing += sample->count.samples;
	}
	if (missing > MISSING_WORTH_TELLING * all)
		fprintf(out,
			"%.0f%% of %s samples are in binaries that were not found, so their functions could not be compared.\n",
			100.0 * missing / all, whose);
}

static void put_comparison(FILE *out, const struct pp_regression *regression,
			   const struct pp_selection *selection)
{
	if (!regression->name)
		fputs("Nothing grew beyond noise.\n", out);
	if (regression->growth > regression->row_growth)
		fprintf(out, "The total grew by %.2f%% of the baseline's total.\n",
			regression->growth);
	if (regression->row) {
		fputs("Of the rows, ", out);
		put_code(out, regression->row, false);
		fprintf(out, " grew most: by %.2f%% of the baseline's total.\n",
			regression->row_growth);
	}
	put_missing_binaries(out, selection->baseline, "the baseline's");
	put_missing_binaries(out, selection, "the new");
	fputc('\n', out);
	if (selection->compared_repeats) {
		pp_describe_means(out, selection, regression);
		fputc('\n', out);
	}
}

enum line {
	HEADINGS,
	RULE,
	CELLS
};

static void put_line(const struct pp_table *table, const struct pp_output *output, enum line line,
		     size_t first_cell)
{
	static const bool of_values[] = { false, true };
	FILE *out = output->terminal.out;

	for (size_t pass = 0; pass < ARRAY_SIZE(of_values); pass++) {
		for (size_t i = 0; i < table->fields.count; i++) {
			const struct pp_field *field = &table->fields.items[i];

			if (field->is_value != of_values[pass] || field->is_detail)
				continue;
			fputs("| ", out);
			if (line == HEADINGS)
				put_heading(out, field);
			else if (line == RULE)
				fputs(pp_field_is_text(field) ? "---" : "---:", out);
			else
				put_cell(output, field, &table->cells.items[first_cell + i]);
			fputc(' ', out);
		}
	}
	fputs("|\n", out);
}

void pp_draw_markdown(const struct pp_table *table, const struct pp_selection *selection,
		      struct pp_output *output)
{
	if (!output->no_header) {
		if (selection->baseline)
			put_comparison(output->terminal.out, &table->regression, selection);
		put_line(table, output, HEADINGS, 0);
		put_line(table, output, RULE, 0);
	}
	for (size_t first = 0; first < table->cells.count; first += table->fields.count)
		put_line(table, output, CELLS, first);
}
