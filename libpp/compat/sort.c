/* The keys of --sort. */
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

	return strcmp(x.file ?: "", y.file ?: "") ?: COMPARE(x.line, y.line);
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
	[PP_SORT_SAMPLE] = { "sample", by_sample, false },
	[PP_SORT_IMAGE] = { "image", by_image, false },
	[PP_SORT_APPLICATION] = { "app-name", by_application, false },
	[PP_SORT_SYMBOL] = { "symbol", by_symbol, true },
	[PP_SORT_DEBUG] = { "debug", by_debug, true },
	[PP_SORT_ADDRESS] = { "vma", by_address, true },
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
	int ret = pp_words_split(&words, names) ? error_nomem(err) : 0;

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

int pp_entries_of_rows(struct pp_entries *entries, const struct pp_report *report,
		       const struct pp_row *parent, double threshold)
{
	vec_for_each(item, &parent->rows) {
		const struct pp_row *row = *item;
		const struct pp_entry entry = {
			.symbol = pp_row_symbol(row),
			.image = pp_row_location(row)->image,
			.application = row->sample->context->application,
			.counts = row->counts,
			.item = row,
		};

		if (pp_row_reaches(row, parent, report->profile->columns.count, threshold) &&
		    vec_push(entries, entry))
			return -ENOMEM;
	}
	return 0;
}
