/* Turns a view's items into the rows that docs/json.md describes. */
#include "libpp/view/listing.h"

#include <math.h>

#include "libpp/profile/names.h"
#include "libutil/text.h"

static const struct pp_listed change_fields[] = {
	{ .name = "change", .type = PP_FIELD_REAL },
	{ .name = "impact", .type = PP_FIELD_REAL },
	{ .name = "sigma", .type = PP_FIELD_REAL, .is_detail = true },
	{ .name = "significant", .type = PP_FIELD_FLAG },
};

static const struct pp_listed detectable_field = { .name = "detectable", .type = PP_FIELD_REAL };

static const struct pp_listed heap_fields[] = {
	{ .name = "bytes", .type = PP_FIELD_INTEGER, .is_sum = true, .twin = PP_TWIN },
	{ .name = "blocks", .type = PP_FIELD_INTEGER, .is_sum = true, .twin = PP_DETAIL_TWIN },
};

static bool compares(const struct pp_listing *listing)
{
	return listing->question->selection->baseline;
}

static bool is_dropped(const struct pp_listing *listing, const struct pp_listed *field)
{
	return field->twin == PP_DROPPED && compares(listing);
}

static bool has_twin(const struct pp_listed *field)
{
	return field->twin == PP_TWIN || field->twin == PP_DETAIL_TWIN;
}

void pp_listing_add_fields(struct pp_listing *listing, const struct pp_listed *fields, size_t count)
{
	for (size_t i = 0; i < count; i++)
		must_push(&listing->fields, fields[i]);
}

static void add_key_field(struct pp_listing *listing, const struct pp_key *key)
{
	struct pp_field field = pp_key_field(key);

	must_push(&listing->fields,
		  (struct pp_listed){ .name = field.name, .type = field.type, .is_key = true });
}

void pp_listing_add_keys(struct pp_listing *listing, const struct pp_keys *keys)
{
	listing->keys = *keys;
	for (size_t i = 0; i < keys->count; i++)
		add_key_field(listing, keys->items[i]);
}

void pp_describe_keys(const struct pp_listing *listing, const struct pp_row *row,
		      struct pp_cells *cells)
{
	for (size_t i = 0; i < listing->keys.count; i++)
		must_push(cells, pp_row_cell(row, listing->keys.items[i]));
}

static bool shows_event(const struct pp_question *question)
{
	return question->selection->columns.count > 1 || pp_keys_has(&question->keys, "event");
}

void pp_listing_add_event(struct pp_listing *listing)
{
	if (shows_event(listing->question))
		add_key_field(listing, pp_key_find("event"));
}

void pp_describe_event(const struct pp_listing *listing, size_t column, struct pp_cells *cells)
{
	const struct pp_selection *selection = listing->question->selection;

	if (shows_event(listing->question))
		must_push(cells, PP_TEXT(selection->columns.items[column].event->label));
}

void pp_listing_add_counts(struct pp_listing *listing)
{
	static const struct pp_listed fields[] = {
		{ .name = "samples", .type = PP_FIELD_INTEGER, .is_sum = true, .twin = PP_TWIN },
		{ .name = "percent", .type = PP_FIELD_SHARE, .twin = PP_DETAIL_TWIN },
		{ .name = "weight",
		  .type = PP_FIELD_INTEGER,
		  .is_sum = true,
		  .is_detail = true,
		  .twin = PP_DETAIL_TWIN },
	};

	if (pp_selection_heap_columns(listing->question->selection)) {
		pp_listing_add_fields(listing, heap_fields, ARRAY_SIZE(heap_fields));
		listing->heap_fields_end = listing->fields.count;
	}
	pp_listing_add_fields(listing, fields, ARRAY_SIZE(fields));
}

void pp_describe_counts(struct pp_count count, struct pp_count whole, struct pp_cells *cells)
{
	must_push(cells, PP_INTEGER(count.samples));
	must_push(cells, PP_REAL(pp_share(count, whole)));
	must_push(cells, PP_INTEGER(count.weight));
}

struct pp_keys pp_keys_but_event(const struct pp_keys *keys)
{
	struct pp_keys others = { 0 };

	for (size_t i = 0; i < keys->count; i++)
		if (strcmp(keys->items[i]->name, "event"))
			pp_keys_add(&others, keys->items[i]);
	return others;
}

static const char *name_of(const struct pp_listing *listing, const struct pp_row *row)
{
	const struct pp_profile *profile = row->run->profile;
	const struct pp_keys *keys = &listing->keys;
	const char *name = NULL;

	if (!compares(listing) || !keys->count)
		return "the total";
	if (pp_keys_has(keys, "symbol"))
		return pp_key_phrase(pp_key_find("symbol"), profile, row->sample);
	for (size_t i = 0; i < keys->count; i++) {
		const char *phrase = pp_key_phrase(keys->items[i], profile, row->sample);

		if (pp_key_cell(keys->items[i], profile, row->sample).has_value)
			name = name ? pp_format(profile, "%s / %s", name, phrase) : phrase;
	}
	return name ?: pp_format(profile, "the row with no %s", keys->items[0]->name);
}

struct pp_item pp_item_in_column(const struct pp_listing *listing, const struct pp_row *row,
				 const struct pp_row *whole, size_t column)
{
	const struct pp_selection *selection = listing->question->selection;

	return (struct pp_item){
		.subject = row,
		.name = name_of(listing, row),
		.amount = pp_amount_of(selection, column, row->counts, whole->counts),
	};
}

static struct pp_amount amount_of_sums(const struct pp_row *row, const struct pp_row *whole,
				       size_t column)
{
	struct pp_amount amount = { .column = column,
				    .count_slots = row->counts,
				    .whole_slots = whole->counts,
				    .sums_columns = true };

	for (enum pp_run run = PP_NOW; run < PP_RUNS; run++) {
		amount.counts[run] = row->sums[run].count;
		amount.wholes[run] = whole->sums[run].count;
	}
	return amount;
}

struct pp_item pp_item_of_sums(const struct pp_listing *listing, const struct pp_row *row,
			       const struct pp_row *whole)
{
	return (struct pp_item){
		.subject = row,
		.name = name_of(listing, row),
		.amount = amount_of_sums(row, whole, pp_sample_column(row->run, row->sample)),
	};
}

static struct pp_change change_of(const struct pp_listing *listing, const struct pp_amount *amount)
{
	return pp_change_of(
		listing->question->selection, amount,
		(struct pp_family){ .rows = listing->row_count, .shares = listing->shares });
}

static int compare_items(const void *a, const void *b)
{
	const struct pp_item *x = a, *y = b;

	if (x->section != y->section)
		return COMPARE(x->section, y->section);
	if (x->rank != y->rank)
		return COMPARE(y->rank, x->rank);
	if (x->breaks_ties_by_name && strcmp(x->name, y->name))
		return strcmp(x->name, y->name);
	return COMPARE(x->order, y->order);
}

void pp_listing_sort(const struct pp_listing *listing, struct pp_item *items, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		struct pp_item *item = &items[i];

		item->order = i;
		if (compares(listing))
			item->rank = fabs(change_of(listing, &item->amount).impact);
		else
			item->rank = item->size ?: (double)item->amount.counts[PP_NOW].weight;
		if (listing->question->is_reversed)
			item->rank = -item->rank;
	}
	if (count)
		qsort(items, count, sizeof(*items), compare_items);
}

/* @first is the row's first cell. */
static void insert_heap_cells(struct pp_listing *listing, const struct pp_amount *amount,
			      enum pp_run run, size_t first)
{
	const struct pp_selection *selection = listing->question->selection;
	bool is_heap = pp_event_is_heap(selection->columns.items[amount->column].event);
	size_t at = first + listing->heap_fields_end - ARRAY_SIZE(heap_fields);
	struct pp_cells *cells = &listing->table->cells;
	struct pp_count count = amount->counts[run];
	size_t later = cells->count - at;

	for (size_t i = 0; i < ARRAY_SIZE(heap_fields); i++)
		must_push(cells, PP_NO_CELL);
	memmove(&cells->items[at + ARRAY_SIZE(heap_fields)], &cells->items[at],
		later * sizeof(*cells->items));
	cells->items[at] = is_heap ? PP_INTEGER(count.weight) : PP_NO_CELL;
	cells->items[at + 1] = amount->wholes[run].blocks ? PP_INTEGER(count.blocks) : PP_NO_CELL;
}

static struct pp_cell mean_of(const struct pp_listed *field, struct pp_cell sum, size_t repeats)
{
	if (!field->is_sum || !sum.has_value)
		return sum;
	if (field->type == PP_FIELD_INTEGER)
		return PP_INTEGER((sum.integer + repeats / 2) / repeats);
	return PP_REAL(sum.real / repeats);
}

static void add_cells(struct pp_listing *listing, const struct pp_item *item, enum pp_run run)
{
	struct pp_cells *cells = &listing->table->cells;
	size_t first = cells->count, kept = first;
	size_t repeats = pp_selection_repeat_count(listing->question->selection, run);

	listing->describe(listing, item, run, cells);
	if (listing->heap_fields_end)
		insert_heap_cells(listing, &item->amount, run, first);
	assert(cells->count - first == listing->fields.count);
	for (size_t i = 0; i < listing->fields.count; i++) {
		const struct pp_listed *field = &listing->fields.items[i];

		if (run == PP_NOW ? !is_dropped(listing, field) : has_twin(field))
			cells->items[kept++] = mean_of(field, cells->items[first + i], repeats);
	}
	cells->count = kept;
}

static void add_compared(struct pp_listing *listing, const struct pp_item *item, double threshold)
{
	struct pp_change change = change_of(listing, &item->amount);
	struct pp_cells *cells = &listing->table->cells;

	pp_regression_add(&listing->table->regression, change, item->name);
	if (fabs(change.impact) < threshold) {
		listing->unchanged_count++;
		return;
	}
	add_cells(listing, item, PP_NOW);
	add_cells(listing, item, PP_BASELINE);
	must_push(cells, isnan(change.relative) ? PP_NO_CELL : PP_REAL(change.relative));
	must_push(cells, PP_REAL(change.impact));
	must_push(cells, PP_REAL(change.sigma));
	must_push(cells, PP_INTEGER(change.is_significant));
	if (listing->question->selection->compared_repeats)
		must_push(cells, PP_REAL(change.detectable));
}

void pp_listing_add(struct pp_listing *listing, const struct pp_item *item)
{
	double threshold = listing->is_pruned ? 0 : listing->question->threshold;
	const struct pp_amount *amount = &item->amount;

	if (!amount->counts[PP_NOW].weight && !amount->counts[PP_BASELINE].weight &&
	    !item->is_always_listed)
		return;
	if (compares(listing))
		add_compared(listing, item, threshold);
	else if (pp_counts_reach(amount->counts, amount->wholes, 1, threshold))
		add_cells(listing, item, PP_NOW);
}

void pp_listing_add_sorted(struct pp_listing *listing, struct pp_items *items)
{
	listing->shares = 0;
	vec_for_each(item, items)
		listing->shares += pp_amount_share(&item->amount);
	pp_listing_sort(listing, items->items, items->count);
	vec_for_each(item, items)
		pp_listing_add(listing, item);
	vec_free(items);
}

static void declare(struct pp_table *table, struct pp_listed field)
{
	must_push(&table->fields, (struct pp_field){ .name = field.name,
						     .type = field.type,
						     .is_value = !field.is_key,
						     .is_detail = field.is_detail });
}

static void declare_comparison(struct pp_listing *listing)
{
	const struct pp_profile *profile = listing->question->selection->profile;

	vec_for_each(field, &listing->fields) {
		struct pp_listed twin = *field;

		if (!has_twin(field))
			continue;
		twin.name = pp_format(profile, "baseline_%s", field->name);
		twin.is_detail = field->twin == PP_DETAIL_TWIN;
		declare(listing->table, twin);
	}
	for (size_t i = 0; i < ARRAY_SIZE(change_fields); i++)
		declare(listing->table, change_fields[i]);
	if (listing->question->selection->compared_repeats)
		declare(listing->table, detectable_field);
}

/* A sample of the heap may stand for any number of bytes, so beside those it would only mislead. */
static void hide_samples(struct pp_table *table)
{
	vec_for_each(field, &table->fields)
		if (text_ends_with(field->name, "samples"))
			field->is_detail = true;
}

static void test_total(struct pp_listing *listing, struct pp_amount amount)
{
	struct pp_family family = { .rows = listing->row_count, .is_total = true };

	pp_regression_add_total(&listing->table->regression,
				pp_change_of(listing->question->selection, &amount, family));
}

void pp_listing_test_sums(struct pp_listing *listing, const struct pp_row *root)
{
	const struct pp_row *typical = NULL;

	if (!compares(listing))
		return;
	/* Beside waits, which are timed, the noise is not that of a clock's samples. */
	vec_for_each(row, &root->rows)
		if (!typical || pp_event_is_waits((*row)->sample->context->event))
			typical = *row;
	if (typical)
		test_total(listing,
			   amount_of_sums(root, root,
					  pp_sample_column(typical->run, typical->sample)));
}

void pp_listing_finish(struct pp_listing *listing, const struct pp_count *totals)
{
	const struct pp_selection *selection = listing->question->selection;

	vec_for_each(field, &listing->fields)
		if (!is_dropped(listing, field))
			declare(listing->table, *field);
	if (compares(listing))
		declare_comparison(listing);
	if (listing->unchanged_count && !listing->table->cells.count)
		pp_note(selection->notes,
			"no row changed by %g%% of the baseline's total; lower --threshold to see them",
			listing->question->threshold);
	if (listing->heap_fields_end &&
	    pp_selection_heap_columns(selection) == selection->columns.count)
		hide_samples(listing->table);
	for (size_t i = 0; totals && compares(listing) && i < selection->columns.count; i++)
		test_total(listing, pp_amount_of(selection, i, totals, totals));
	vec_free(&listing->fields);
}
