/* opreport --waits and --wakers. */
#include "libpp/view/listing.h"
#include "libpp/view/time_notes.h"

struct waits {
	bool knows_counts[PP_RUNS];
	bool shows_waiter; /* as it is no key */
	/* The groups of wakers, numbered in order by the values of their keys. */
	struct pp_row *wakers;
	struct intern waker_values;
};

static int check_has_waits(const struct pp_selection *selection, struct error *err)
{
	if (pp_selection_waits(selection))
		return 0;
	return pp_selection_lacks_waits(selection, "Record with --off-cpu.", err);
}

/* Running counts beside waiting if a clock measured it. */
static bool is_time(const struct pp_selection *run, const struct pp_sample *sample, void *ctx)
{
	const struct pp_event *event = sample->context->event;

	if (!(event->flags & DB_EVENT_NANOSECONDS))
		return false;
	return pp_event_is_waits(event) || event == pp_selection_clock(run)->event;
}

/* Returns the size of the values. */
static size_t values_of(const struct pp_keys *keys, const struct pp_row *row,
			struct pp_value *values)
{
	for (size_t i = 0; i < keys->count; i++) {
		values[i] = pp_key_value(keys->items[i], row->run->profile, row->sample);
		values[i].object = NULL;
	}
	return keys->count * sizeof(*values);
}

static void group_wakers(struct waits *waits, const struct pp_question *question)
{
	struct pp_value values[ARRAY_SIZE(question->keys.items)];

	waits->wakers =
		pp_group(&(struct pp_query){ .selection = question->selection,
					     .levels = { &question->keys, PP_KEYS("waker") },
					     .of_wakers = true });
	vec_for_each(row, &waits->wakers->rows)
		must(intern_add(&waits->waker_values, values,
				values_of(&question->keys, *row, values), &(uint32_t){ 0 }));
}

static struct pp_cell function_cell(const struct pp_row *row, const char *key)
{
	struct pp_value value = { 0 };

	if (row)
		value = pp_key_value(pp_key_find(key), row->run->profile, row->sample);
	return value.object ? PP_TEXT(value.text) : PP_NO_CELL;
}

static struct pp_cell waker_cell(const struct pp_listing *listing, const struct pp_row *row)
{
	const struct waits *waits = listing->ctx;
	struct pp_value values[ARRAY_SIZE(listing->keys.items)];
	uint32_t index;

	if (!waits->knows_counts[PP_NOW] ||
	    !intern_find(&waits->waker_values, values, values_of(&listing->keys, row, values),
			 &index))
		return PP_NO_CELL;
	return function_cell(pp_row_heaviest(waits->wakers->rows.items[index], PP_NOW), "waker");
}

static struct pp_cell waiter_cell(const struct pp_row *row)
{
	enum pp_run run = row->sums[PP_NOW].count.samples ? PP_NOW : PP_BASELINE;
	const struct pp_row *heaviest = NULL;

	vec_for_each(at, &row->rows) {
		const struct pp_row *waiter = *at;

		if (pp_event_is_waits(waiter->sample->context->event) &&
		    (!heaviest ||
		     waiter->sums[run].count.weight > heaviest->sums[run].count.weight))
			heaviest = waiter;
	}
	return function_cell(heaviest, "waiter");
}

static void describe_wait(const struct pp_listing *listing, const struct pp_item *item,
			  enum pp_run run, struct pp_cells *cells)
{
	const struct waits *waits = listing->ctx;
	const struct pp_row *row = item->subject;
	struct pp_waits own = row->sums[run].waits;
	bool is_counted = waits->knows_counts[run] && own.longest;

	pp_describe_keys(listing, row, cells);
	must_push(cells, PP_REAL((double)item->amount.counts[run].weight / NS_PER_SEC));
	must_push(cells, PP_REAL(pp_share(item->amount.counts[run], item->amount.wholes[run])));
	must_push(cells, is_counted && own.count ? PP_INTEGER(own.count) : PP_NO_CELL);
	must_push(cells, is_counted ? PP_REAL((double)own.longest / NS_PER_MS) : PP_NO_CELL);
	if (waits->shows_waiter)
		must_push(cells, waiter_cell(row));
	must_push(cells, waker_cell(listing, row));
}

int pp_view_waits(const struct pp_question *question, struct pp_table *table, struct error *err)
{
	static const struct pp_listed fields[] = {
		{ .name = "seconds", .type = PP_FIELD_REAL, .is_sum = true, .twin = PP_TWIN },
		{ .name = "percent", .type = PP_FIELD_SHARE, .twin = PP_DETAIL_TWIN },
		{ .name = "waits", .type = PP_FIELD_INTEGER, .is_sum = true, .twin = PP_TWIN },
		{ .name = "longest_ms", .type = PP_FIELD_REAL, .twin = PP_DETAIL_TWIN },
	};
	static const struct pp_listed waiter = { .name = "waiter", .is_key = true };
	static const struct pp_listed waker = { .name = "waker", .is_key = true };
	const struct pp_selection *selection = question->selection;
	struct waits waits = { .shows_waiter = !pp_keys_has(&question->keys, "waiter") };
	struct pp_listing listing = {
		.question = question, .table = table, .describe = describe_wait, .ctx = &waits
	};
	AUTO_ROWS struct pp_row *root = NULL;
	struct pp_items items = { 0 };
	int ret = check_has_waits(selection, err);

	if (ret)
		return ret;
	for (enum pp_run run = PP_NOW; run < pp_selection_run_count(selection); run++)
		waits.knows_counts[run] =
			pp_selection_knows_waits(pp_selection_run(selection, run), &question->keys);
	root = pp_group(&(struct pp_query){ .selection = selection,
					    .levels = { &question->keys, PP_KEYS("waiter") },
					    .accepts = is_time });
	if (!root->rows.count)
		pp_note(selection->notes,
			"the chosen functions leave no waits: -i takes a waiter, and --focus a "
			"function with all that it calls");
	pp_note_time_sums(question);
	group_wakers(&waits, question);
	listing.row_count = root->rows.count;
	pp_listing_add_keys(&listing, &question->keys);
	pp_listing_add_fields(&listing, fields, ARRAY_SIZE(fields));
	if (waits.shows_waiter)
		pp_listing_add_fields(&listing, &waiter, 1);
	pp_listing_add_fields(&listing, &waker, 1);
	vec_for_each(row, &root->rows)
		must_push(&items, pp_item_of_sums(&listing, *row, root));
	pp_listing_add_sorted(&listing, &items);
	pp_listing_test_sums(&listing, root);
	pp_listing_finish(&listing, NULL);
	pp_row_free(waits.wakers);
	intern_free(&waits.waker_values);
	return 0;
}

static void describe_waker(const struct pp_listing *listing, const struct pp_item *item,
			   enum pp_run run, struct pp_cells *cells)
{
	const struct pp_row *row = item->subject;
	const char *stack =
		pp_key_value(pp_key_find("waker-stack"), row->run->profile, row->sample).text;

	pp_describe_keys(listing, row, cells);
	must_push(cells, PP_REAL((double)item->amount.counts[run].weight / NS_PER_SEC));
	must_push(cells, PP_INTEGER(item->amount.counts[run].samples));
	must_push(cells, *stack ? PP_TEXT(stack) : PP_NO_CELL);
}

static int check_knows_wakers(const struct pp_question *question, struct error *err)
{
	for (enum pp_run which = PP_NOW; which < pp_selection_run_count(question->selection);
	     which++) {
		const struct pp_selection *run = pp_selection_run(question->selection, which);

		if (pp_selection_knows_waits(run, &question->keys))
			continue;
		error_format(err, 0,
			     "%s does not say when, or in what code, each waker ended a wait",
			     pp_selection_name(run));
		error_remedy(err,
			     "Choose and group only by thread and object, or record it again.");
		return -ENODATA;
	}
	return check_has_waits(question->selection, err);
}

int pp_view_wakers(const struct pp_question *question, struct pp_table *table, struct error *err)
{
	static const struct pp_listed fields[] = {
		{ .name = "seconds", .type = PP_FIELD_REAL, .is_sum = true, .twin = PP_TWIN },
		{ .name = "waits", .type = PP_FIELD_INTEGER, .is_sum = true, .twin = PP_TWIN },
		{ .name = "waker", .is_key = true },
	};
	struct pp_listing listing = { .question = question,
				      .table = table,
				      .describe = describe_waker };
	struct pp_keys keys = question->keys;
	AUTO_ROWS struct pp_row *root = NULL;
	struct pp_items items = { 0 };
	int ret = check_knows_wakers(question, err);

	if (ret)
		return ret;
	root = pp_group(&(struct pp_query){ .selection = question->selection,
					    .levels = { pp_keys_append(&keys, "waker-stack") },
					    .of_wakers = true });
	if (!root->rows.count)
		pp_note(question->selection->notes,
			"no waker was recorded for the chosen waits; only waits for locks have one, and only "
			"if they were recorded with tracefs");
	listing.row_count = root->rows.count;
	pp_listing_add_keys(&listing, &question->keys);
	pp_listing_add_fields(&listing, fields, ARRAY_SIZE(fields));
	vec_for_each(row, &root->rows)
		must_push(&items, pp_item_of_sums(&listing, *row, root));
	pp_listing_add_sorted(&listing, &items);
	pp_listing_test_sums(&listing, root);
	pp_listing_finish(&listing, NULL);
	return 0;
}
