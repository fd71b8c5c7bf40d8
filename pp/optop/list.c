/* The page that groups samples by keys: at first, by function. */
#include "libpp/profile/names.h"
#include "libpp/query/totals.h"
#include "libutil/text.h"
#include "pp/optop/top.h"

bool top_lists_functions(const struct top_page *page)
{
	return page->keys.count == 2 && pp_keys_has(&page->keys, "symbol") &&
	       pp_keys_has(&page->keys, "image");
}

bool top_lists_waiters(const struct top_page *page)
{
	return pp_keys_has(&page->keys, "waiter");
}

static void add_group(struct top *top, struct top_page *page, const struct pp_row *group)
{
	struct pp_words words = { 0 };
	AUTO_FREE char *text = NULL;
	struct top_row *row;

	for (size_t i = 0; i < page->keys.count; i++) {
		const struct pp_key *key = page->keys.items[i];
		const char *value = pp_key_phrase(key, top->feed.profile, group->sample);

		if (i && key->form == PP_FORM_OPTIONAL_NAME && !pp_row_cell(group, key).has_value)
			value = "-";
		pp_words_add(&words,
			     pp_key_field(key).type == PP_FIELD_PATH ? basename(value) : value);
	}
	text = pp_words_join(&words, "  ");
	pp_words_free(&words);
	row = top_add(&page->rows, "%s", text);
	for (size_t i = 0; i < page->keys.count; i++)
		row->id = top_hash(i ? row->id : 0, pp_key_text(page->keys.items[i],
								top->feed.profile, group->sample));
	if (pp_keys_has(&page->keys, "symbol"))
		row->symbol = pp_row_symbol(group);
	else if (top_lists_waiters(page))
		row->symbol = pp_key_value(pp_key_find("waiter"), top->feed.profile, group->sample)
				      .object;
	row->self = group->counts[top->column];
	row->sample = group->sample;
}

static void add_groups(struct top *top, struct top_page *page)
{
	AUTO_ROWS struct pp_row *root = pp_group(
		&(struct pp_query){ .selection = top->selection, .levels = { &page->keys } });

	vec_for_each(group, &root->rows)
		if ((*group)->counts[top->column].weight)
			add_group(top, page, *group);
}

/* The own weight below which a function cannot be among the first @count. */
static uint64_t least_of_heaviest(const struct pp_function_cost *costs, size_t symbols,
				  size_t count)
{
	AUTO_FREE uint64_t *heaviest = must_allocate(uint64_t, count);

	for (size_t i = 0; i < symbols; i++) {
		size_t at = count - 1;

		if (costs[i].self.weight <= heaviest[at])
			continue;
		for (; at && heaviest[at - 1] < costs[i].self.weight; at--)
			heaviest[at] = heaviest[at - 1];
		heaviest[at] = costs[i].self.weight;
	}
	return heaviest[count - 1];
}

/* An inlined function has no row, as its samples are in that of the function that holds it. The
 * rows have no text of their own: a title may take debug information to find, and few are shown.
 */
static void add_functions(struct top *top, struct top_page *page)
{
	const struct pp_profile *profile = top->feed.profile;
	AUTO_FREE struct pp_function_cost *costs = pp_function_costs(top->selection, top->column);
	size_t symbols = pp_symbol_count(profile);
	uint64_t least = 0;

	if (top->is_glance && !page->is_placed && page->sort == TOP_BY_SELF)
		least = least_of_heaviest(costs, symbols, page->cursor + MAX(screen_height(), 1));
	for (size_t i = 0; i < symbols; i++) {
		const struct pp_symbol *symbol = profile->names->symbols.items[i];
		struct top_row row;

		if (costs[i].self.weight < least ||
		    !(profile->has_stacks ? costs[i].total : costs[i].self).weight)
			continue;
		row = (struct top_row){
			.aside = symbol->image->short_name,
			.id = top_hash(top_hash(symbol->address, symbol->image->name),
				       symbol->name),
			.self = costs[i].self,
			.symbol = symbol,
			.sample = costs[i].sample,
		};
		if (profile->has_stacks)
			row.total = costs[i].total;
		must_push(&page->rows, row);
	}
}

static int compare_names(const void *left, const void *right)
{
	const struct top_row *a = left, *b = right;

	return strcmp(a->text ?: a->symbol->name, b->text ?: b->symbol->name) ?:
		       COMPARE(a->id, b->id);
}

static int compare_totals(const void *left, const void *right)
{
	const struct top_row *a = left, *b = right;

	return COMPARE(b->total.weight, a->total.weight) ?: compare_names(a, b);
}

static int compare_selves(const void *left, const void *right)
{
	const struct top_row *a = left, *b = right;

	return COMPARE(b->self.weight, a->self.weight) ?: compare_totals(a, b);
}

static const struct {
	const char *suffix;
	int (*compare)(const void *a, const void *b);
} sorts[TOP_SORTS] = {
	[TOP_BY_SELF] = { .suffix = "", .compare = compare_selves },
	[TOP_BY_TOTAL] = { .suffix = ", sorted by total", .compare = compare_totals },
	[TOP_BY_NAME] = { .suffix = ", sorted by name", .compare = compare_names },
};

static void give_title(struct top_page *page)
{
	struct pp_words words = { 0 };
	AUTO_FREE char *names = NULL;

	for (size_t i = 0; i < page->keys.count; i++)
		pp_words_add(&words, page->keys.items[i]->name);
	names = pp_words_join(&words, ", ");
	pp_words_free(&words);
	page->title = must(text_format("%s%s", top_lists_functions(page) ? "function" : names,
				       sorts[page->sort].suffix));
}

static void build(struct top *top, struct top_page *page)
{
	if (top_lists_functions(page))
		add_functions(top, page);
	else
		add_groups(top, page);
	vec_sort(&page->rows, sorts[page->sort].compare);
	give_title(page);
}

static void open_row(struct top *top)
{
	const struct top_row *row = top_row(top);

	if (row && row->symbol)
		top_open_code(top);
	else if (row)
		top_narrow_to_row(top);
}

static void sort_otherwise(struct top *top)
{
	struct top_page *page = top_page(top);
	bool has_totals =
		top_lists_functions(page) && top->selection && top->feed.profile->has_stacks;

	page->sort = (page->sort + 1) % TOP_SORTS;
	if (page->sort == TOP_BY_TOTAL && !has_totals)
		page->sort++;
	page->is_placed = false;
	page->cursor = 0;
	top_build(top);
}

const struct top_kind top_list = {
	.name = "Lists",
	.hints = "Enter open  c calls  t tree  f flame  b group  e event  / find  ? help  q back",
	.build = build,
	.bindings =
		(const struct top_binding[]){
			{ .keys = { SCREEN_ENTER },
			  .run = open_row,
			  .label = "Enter",
			  .help = "a function's code; of any other row, its functions" },
			{ .keys = { 's' },
			  .run = sort_otherwise,
			  .label = "s",
			  .help = "sort by own cost, by total or by name" },
			{ .run = NULL },
		},
};
