/* Makes the entries of OProfile's lists, and orders them by the keys of --sort. */
#include "libpp/compat/layout.h"

static int by_sample(const struct pp_entry *a, const struct pp_entry *b)
{
	return COMPARE(b->counts[0].weight, a->counts[0].weight);
}

static int by_image(const struct pp_entry *a, const struct pp_entry *b)
{
	return strcmp(a->image->name, b->image->name);
}

static int by_application(const struct pp_entry *a, const struct pp_entry *b)
{
	return strcmp(a->application->name, b->application->name);
}

static int by_symbol(const struct pp_entry *a, const struct pp_entry *b)
{
	return strcmp(a->symbol->name, b->symbol->name);
}

static int by_debug(const struct pp_entry *a, const struct pp_entry *b)
{
	struct sym_line x = pp_symbol_line(a->symbol), y = pp_symbol_line(b->symbol);
	int order = strcmp(x.file ?: "", y.file ?: "");

	if (order)
		return order;
	return COMPARE(x.line, y.line);
}

static int by_address(const struct pp_entry *a, const struct pp_entry *b)
{
	return COMPARE(a->symbol->address, b->symbol->address);
}

static const struct {
	const char *name;
	int (*compare)(const struct pp_entry *a, const struct pp_entry *b);
	bool needs_symbol;
} sort_keys[PP_SORT_END] = {
	[PP_SORT_SAMPLE] = { .name = "sample", .compare = by_sample },
	[PP_SORT_IMAGE] = { .name = "image", .compare = by_image },
	[PP_SORT_APPLICATION] = { .name = "app-name", .compare = by_application },
	[PP_SORT_SYMBOL] = { .name = "symbol", .compare = by_symbol, .needs_symbol = true },
	[PP_SORT_DEBUG] = { .name = "debug", .compare = by_debug, .needs_symbol = true },
	[PP_SORT_ADDRESS] = { .name = "vma", .compare = by_address, .needs_symbol = true },
};

bool pp_sort_has(const struct pp_sort *sort, enum pp_sort_key key)
{
	for (size_t i = 0; i < sort->count; i++)
		if (sort->keys[i] == key)
			return true;
	return false;
}

int pp_sort_parse(struct pp_sort *sort, const char *names, struct error *err)
{
	struct pp_words words = { 0 };
	int ret = 0;

	pp_words_split(&words, names);
	for (size_t i = 0; !ret && i < words.count; i++) {
		enum pp_sort_key key = 0;

		while (key < PP_SORT_END && strcmp(sort_keys[key].name, words.items[i]))
			key++;
		if (key == PP_SORT_END) {
			ret = error_set(err, EINVAL, "--sort: unknown key '%s'", words.items[i]);
			error_remedy(err,
				     "Choose among sample, image, app-name, symbol, debug, vma.");
		} else if (!pp_sort_has(sort, key)) {
			sort->keys[sort->count++] = key;
		}
	}
	pp_words_free(&words);
	return ret;
}

static int compare_entries(const void *a, const void *b, void *ctx)
{
	const struct pp_entry *first = a;
	const struct pp_sort *sort = ctx;
	int order = 0;

	for (size_t i = 0; !order && i < sort->count + PP_SORT_END; i++) {
		enum pp_sort_key key = i < sort->count ? sort->keys[i] : i - sort->count;

		if (key == PP_SORT_DEBUG && i >= sort->count && sort->spares_debug)
			continue;
		if (first->symbol || !sort_keys[key].needs_symbol)
			order = sort_keys[key].compare(a, b);
	}
	return sort->is_reversed ? -order : order;
}

void pp_entries_sort(struct pp_entries *entries, const struct pp_sort *sort)
{
	if (entries->count)
		qsort_r(entries->items, entries->count, sizeof(*entries->items), compare_entries,
			(void *)sort);
}

struct pp_entry pp_entry_of_row(const struct pp_row *row)
{
	return (struct pp_entry){
		.symbol = pp_row_symbol(row),
		.image = pp_row_location(row)->image,
		.application = row->sample->context->application,
		.counts = row->counts,
		.item = row,
	};
}

struct pp_entry pp_entry_of_vertex(const struct pp_vertex *vertex)
{
	return (struct pp_entry){
		.symbol = vertex->symbol,
		.image = vertex->symbol->image,
		.application = vertex->application,
		.counts = vertex->counts,
		.item = vertex,
	};
}

struct pp_entries pp_entries_of_rows(const struct pp_report *report, const struct pp_row *parent,
				     double threshold)
{
	struct pp_entries entries = { 0 };

	vec_for_each(row, &parent->rows)
		if (pp_counts_reach((*row)->counts, parent->counts,
				    report->selection->columns.count, threshold))
			must_push(&entries, pp_entry_of_row(*row));
	return entries;
}

struct pp_entries pp_entries_of_graph(const struct pp_report *report, const struct pp_graph *graph)
{
	struct pp_entries entries = { 0 };

	vec_for_each(vertex, &graph->vertices)
		if (pp_selection_has_symbol(report->selection, (*vertex)->symbol))
			must_push(&entries, pp_entry_of_vertex(*vertex));
	return entries;
}
