/* Cells of CSV: their separators, their quotes, and the guard against formulas. */
#include "libutil/csv.h"

#include <stdarg.h>
#include <string.h>

#include "libutil/text.h"

/* Spreadsheets for East Asia also take the full-width forms. */
static const char *const formula_signs[] = { "=", "+", "-", "@", "＝", "＋", "－", "＠" };

/* A dash alone, or a negative number. */
static bool is_harmless_dash(const char *text)
{
	return *text == '-' && !text[1 + strspn(text + 1, "0123456789.")];
}

/* An import may strip spaces and quotes first. */
static bool is_formula(const char *text)
{
	text += strspn(text, " \"");
	if (is_harmless_dash(text))
		return false;
	for (size_t i = 0; i < ARRAY_SIZE(formula_signs); i++)
		if (text_starts_with(text, formula_signs[i]))
			return true;
	return false;
}

static void begin_cell(struct csv *csv)
{
	if (csv->is_row_open)
		fputc(',', csv->out);
	csv->is_row_open = true;
}

void csv_text(struct csv *csv, const char *text)
{
	const char *quote = strpbrk(text, ",\"") ? "\"" : "";
	bool may_begin_cell = true;

	begin_cell(csv);
	fputs(quote, csv->out);
	while (*text) {
		size_t length = strcspn(text, "\";");

		if (may_begin_cell && is_formula(text))
			fputc('\'', csv->out);
		text_put_part(csv->out, text, length);
		text += length;
		/* Where decimals have a comma, spreadsheets split at semicolons, quoted or not. */
		may_begin_cell = *text == ';';
		if (*text == '"')
			fputc('"', csv->out);
		if (*text)
			fputc(*text++, csv->out);
	}
	fputs(quote, csv->out);
}

void csv_number(struct csv *csv, const char *format, ...)
{
	va_list args;

	begin_cell(csv);
	va_start(args, format);
	vfprintf(csv->out, format, args);
	va_end(args);
}

void csv_end_row(struct csv *csv)
{
	fputc('\n', csv->out);
	csv->is_row_open = false;
}
