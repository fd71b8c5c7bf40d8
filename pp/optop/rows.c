/* What pages make their rows with. */
#include <inttypes.h>
#include <stdarg.h>
#include <xxhash.h>

#include "libpp/profile/function.h"
#include "pp/optop/top.h"

#define NARROWEST_PARAGRAPH 20

struct top_row *top_add(struct top_rows *rows, const char *format, ...)
{
	struct top_row row = { .id = rows->count };
	va_list args;

	va_start(args, format);
	must(vasprintf(&row.text, format, args));
	va_end(args);
	must_push(rows, row);
	return &rows->items[rows->count - 1];
}

void top_add_paragraph(struct top_rows *rows, const char *text)
{
	int width = MAX(screen_width() - 2, NARROWEST_PARAGRAPH);

	while (*text) {
		size_t length = screen_fit(text, width);
		const char *space = text[length] ? memrchr(text, ' ', length + 1) : NULL;

		if (space)
			length = space - text;
		top_add(rows, "%.*s", (int)length, text)->is_heading = true;
		text += length + strspn(text + length, " ");
	}
}

void top_rows_free(struct top_rows *rows)
{
	vec_for_each(row, rows)
		free(row->text);
	vec_free(rows);
}

const char *top_row_text(const struct top *top, const struct top_row *row)
{
	return row->text ?: pp_function_title(top->feed.profile, row->symbol);
}

uint64_t top_hash(uint64_t seed, const char *text)
{
	return XXH3_64bits_withSeed(text, strlen(text), seed);
}

uint64_t top_function_id(const struct top *top, uint64_t seed, const struct pp_symbol *symbol)
{
	if (symbol->inlined)
		seed++;
	return top_hash(top_hash(seed, symbol->image->name),
			pp_function_title(top->feed.profile, symbol));
}

struct top_row *top_add_function(const struct top *top, struct top_rows *rows, const char *prefix,
				 const struct pp_symbol *symbol)
{
	const char *title = pp_function_title(top->feed.profile, symbol);
	const char *suffix = symbol->inlined ? " [inlined]" : "";
	char *text = must(malloc(strlen(prefix) + strlen(title) + strlen(suffix) + 1));
	struct top_row *row;

	/* Not through printf: a graph has hundreds of these at each refresh. */
	stpcpy(stpcpy(stpcpy(text, prefix), title), suffix);
	must_push(rows, (struct top_row){ .text = text });
	row = &rows->items[rows->count - 1];
	row->aside = symbol->image->short_name;
	row->symbol = symbol;
	row->id = top_function_id(top, 0, symbol);
	return row;
}

const struct pp_symbol *top_find_function(const struct top *top,
					  const struct top_function *function)
{
	const struct pp_profile *profile = top->feed.profile;

	for (size_t i = 0; i < pp_symbol_count(profile); i++) {
		const struct pp_symbol *symbol = profile->names->symbols.items[i];

		if ((symbol->inlined != NULL) == function->is_inlined &&
		    !strcmp(symbol->name, function->name) &&
		    !strcmp(symbol->image->name, function->image) &&
		    !strcmp(pp_function_title(profile, symbol), function->title))
			return pp_function_of(profile, symbol);
	}
	return NULL;
}

bool top_lacks_stacks(const struct top *top, struct top_page *page)
{
	if (top->feed.profile->has_stacks)
		return false;
	top_add_paragraph(
		&page->rows,
		"This profile has no stacks. Record it with -g, or with `opctl --callgraph=DEPTH`.");
	return true;
}

double top_share(const struct top *top, struct pp_count count)
{
	return pp_share(count, top->selection->columns.items[top->column].total);
}

const char *top_amount(char text[TOP_AMOUNT_SIZE], const struct pp_event *event,
		       struct pp_count count)
{
	static const char *const times[] = { " ns", " us", " ms", " s", NULL };
	static const char *const numbers[] = { "", " k", " M", " G", " T", " P", NULL };
	static const char *const bytes[] = { " B", " kB", " MB", " GB", " TB", NULL };
	const char *const *unit = numbers;
	double amount = pp_event_scale(event) * count.weight;
	int decimals = 0;

	if (event->flags & DB_EVENT_NANOSECONDS)
		unit = times;
	else if (pp_event_is_heap(event))
		unit = bytes;
	for (; amount >= 1000 && unit[1]; unit++) {
		amount /= 1000;
		decimals = amount < 100 ? 2 : 1;
	}
	snprintf(text, TOP_AMOUNT_SIZE, "%.*f%s", decimals, amount, *unit);
	return text;
}
