/* opreport --balance: the spread of each group over its members. */
#include "libpp/view/balance.h"

#include "libpp/view/helpers.h"
#include "libpp/view/listing.h"
#include "libutil/text.h"

struct balance {
	struct pp_keys member_keys; /* the last names one */
	struct pp_helpers helpers[PP_RUNS];
	const struct pp_selection *selection;
	struct pp_row *members;
	size_t *member_counts; /* by slot */
	const struct pp_keys *keys; /* of the rows that are being listed; the others are summed */
};

struct pp_spread pp_spread_of(const struct pp_row *row, size_t slot)
{
	struct pp_spread spread = { .least = UINT64_MAX, .sum = row->counts[slot].weight };

	vec_for_each(member, &row->rows) {
		struct pp_count count = (*member)->counts[slot];

		if (!count.samples)
			continue;
		spread.present++;
		spread.least = MIN(spread.least, count.weight);
		if (count.weight > spread.most.weight) {
			spread.most = count;
			spread.slowest = *member;
		}
	}
	return spread;
}

static bool is_member(const struct pp_selection *run, const struct pp_sample *sample, void *ctx)
{
	const struct balance *balance = ctx;

	return !pp_helpers_have(&balance->helpers[run == balance->selection ? PP_NOW : PP_BASELINE],
				sample->context);
}

/* The conditions of @filter that choose who ran, and not what. It owns only its list. */
static struct pp_filter filter_of_members(const struct pp_filter *filter)
{
	struct pp_filter chosen = { 0 };

	vec_for_each(condition, &filter->where)
		if (condition->key->scope == PP_OF_THREAD ||
		    text_matches(TEXT_GLOBS("cpu", "application"), condition->key->name))
			must_push(&chosen.where, *condition);
	return chosen;
}

/* SIZE_MAX if its event has no column. */
static size_t slot_of(const struct balance *balance, enum pp_run which,
		      const struct pp_context *context)
{
	const struct pp_selection *run = pp_selection_run(balance->selection, which);

	vec_for_each(column, &run->columns)
		if (column->event == context->event)
			return pp_selection_repeat_slot(balance->selection, which,
							run->repeat_places[context->repeat],
							column - run->columns.items);
	return SIZE_MAX;
}

/* Adds to @counts, by slot, the members that have one of @samples that passes @filter. */
static void count_members(struct balance *balance, enum pp_run which,
			  const struct pp_samples *samples, const struct pp_filter *filter,
			  size_t *counts)
{
	const struct pp_selection *run = pp_selection_run(balance->selection, which);
	struct pp_sieve *sieve = pp_sieve_create(filter, run->profile);
	const struct pp_keys *keys = &balance->member_keys;
	struct intern seen = { 0 };

	vec_for_each(sample, samples) {
		struct pp_value first = pp_key_value(keys->items[0], run->profile, sample);
		struct pp_value last =
			pp_key_value(keys->items[keys->count - 1], run->profile, sample);
		size_t slot = slot_of(balance, which, sample->context);
		const uint64_t member[] = { slot, (uintptr_t)first.text, last.number };

		if (slot != SIZE_MAX && sample->count.samples && is_member(run, sample, balance) &&
		    pp_sieve_passes(sieve, sample) &&
		    must(intern_add(&seen, member, sizeof(member), &(uint32_t){ 0 })))
			counts[slot]++;
	}
	intern_free(&seen);
	pp_sieve_free(sieve);
}

/* A rank that has no samples was idle, and is a member all the same. */
static void count_idle_ranks(struct balance *balance, enum pp_run which)
{
	const struct pp_selection *selection = balance->selection;
	const struct pp_selection *run = pp_selection_run(selection, which);
	AUTO_FREE size_t *counts = must_allocate(size_t, pp_selection_width(selection));
	struct intern seen = { 0 };

	for (size_t i = 0; i < intern_count(&run->profile->ranks); i++) {
		const struct pp_rank *rank = pp_profile_rank(run->profile, i);

		if (run->repeat_places[rank->repeat] == PP_NO_PLACE)
			continue;
		for (size_t column = 0; column < run->columns.count; column++) {
			size_t slot = pp_selection_repeat_slot(
				selection, which, run->repeat_places[rank->repeat], column);
			const uint64_t member[] = { slot, rank->rank };

			if (must(intern_add(&seen, member, sizeof(member), &(uint32_t){ 0 })))
				counts[slot]++;
			balance->member_counts[slot] =
				MAX(balance->member_counts[slot], counts[slot]);
		}
	}
	intern_free(&seen);
}

/* Chosen symbols only choose rows, so they leave all members. A filter stands for a recording of only
 * what passes it, and so may drop the very members that wait for the others.
 */
static void find_members(struct balance *balance, enum pp_run which)
{
	const struct pp_selection *run = pp_selection_run(balance->selection, which);
	size_t width = pp_selection_width(balance->selection);
	AUTO_FREE size_t *unfiltered = must_allocate(size_t, width);
	struct pp_filter filter = filter_of_members(run->filter);

	count_members(balance, which, &run->samples, &filter, balance->member_counts);
	if (pp_keys_has(&balance->member_keys, "rank") && !filter.where.count &&
	    pp_selection_is_of_all_code(run) && run->repeats.count == run->profile->repeats.count)
		count_idle_ranks(balance, which);
	if (run->samples.count < run->profile->samples.count)
		count_members(balance, which, &run->profile->samples, &filter, unfiltered);
	for (size_t slot = 0; slot < width; slot++)
		if (unfiltered[slot] > balance->member_counts[slot])
			pp_note(balance->selection->notes,
				"members that have none of the chosen samples are left out, so the balance looks "
				"better than it is; -i chooses functions and keeps every member");
	if (run->profile->is_narrowed_copy)
		pp_note(balance->selection->notes,
			"this is a narrowed archive; members that have no samples in it are left out");
	if (pp_input_has_time_range(run->profile->input))
		pp_note(balance->selection->notes,
			"members that slept all through the time range are left out, so the balance may "
			"look better than it is");
	vec_free(&filter.where);
}

static struct pp_row *group(struct balance *balance, const struct pp_keys *first,
			    const struct pp_keys *second)
{
	return pp_group(&(struct pp_query){ .selection = balance->selection,
					    .levels = { first, second },
					    .accepts = is_member,
					    .ctx = balance });
}

static void describe_keys(const struct pp_listing *listing, const struct pp_row *row,
			  struct pp_cells *cells)
{
	const struct balance *balance = listing->ctx;

	for (size_t i = 0; i < listing->keys.count; i++) {
		const struct pp_key *key = listing->keys.items[i];

		if (pp_keys_has(balance->keys, key->name))
			must_push(cells, pp_row_cell(row, key));
		else if (pp_key_field(key).type == PP_FIELD_TEXT)
			must_push(cells, PP_TEXT("[all]"));
		else
			must_push(cells, PP_NO_CELL);
	}
}

/* Weights, of one repeat or summed over several. */
struct figures {
	double least;
	double mean;
	double most;
};

static void add_figures(struct figures *sums, const struct balance *balance,
			const struct pp_row *row, size_t slot)
{
	size_t members = MAX(balance->member_counts[slot], 1);
	struct pp_spread spread = pp_spread_of(row, slot);

	if (spread.present == members)
		sums->least += spread.least;
	sums->mean += (double)spread.sum / members;
	sums->most += spread.most.weight;
}

static void describe(const struct pp_listing *listing, const struct pp_item *item, enum pp_run run,
		     struct pp_cells *cells)
{
	const struct balance *balance = listing->ctx;
	const struct pp_selection *selection = balance->selection;
	const struct pp_key *member_key =
		balance->member_keys.items[balance->member_keys.count - 1];
	const struct pp_row *row = item->subject;
	size_t column = item->amount.column, slot = pp_selection_slot(selection, run, column);
	size_t repeats = pp_selection_repeat_count(selection, run);
	const struct pp_event *event = selection->columns.items[column].event;
	double unit = repeats * (event->flags & DB_EVENT_NANOSECONDS ? NS_PER_SEC : 1);
	const struct pp_row *slowest = pp_spread_of(row, slot).slowest;
	struct figures sums = { 0 };

	for (size_t i = 0; i < repeats; i++)
		add_figures(&sums, balance, row,
			    pp_selection_repeat_slot(selection, run, i, column));
	if (slowest)
		must_push(cells, PP_TEXT(pp_key_phrase(member_key, slowest->run->profile,
						       slowest->sample)));
	else
		must_push(cells, PP_NO_CELL);
	pp_describe_event(listing, column, cells);
	describe_keys(listing, row, cells);
	must_push(cells, PP_REAL(pp_share(row->counts[slot], balance->members->counts[slot])));
	must_push(cells, PP_REAL(sums.least / unit));
	must_push(cells, PP_REAL(sums.mean / unit));
	must_push(cells, PP_REAL(sums.most / unit));
	must_push(cells, PP_REAL((sums.most - sums.mean) / unit));
}

/* All wait for the slowest, so runs are compared by its time, against the slowest's whole time. Each
 * repeat has its own. @counts are zeroed.
 */
static void measure_slowest(const struct pp_selection *selection, const struct pp_row *row,
			    size_t column, struct pp_count *counts)
{
	for (enum pp_run run = PP_NOW; run < pp_selection_run_count(selection); run++) {
		struct pp_count sum = { 0 };

		for (size_t i = 0; i < pp_selection_repeat_count(selection, run); i++) {
			size_t slot = pp_selection_repeat_slot(selection, run, i, column);

			counts[slot] = pp_spread_of(row, slot).most;
			pp_count_add(&sum, counts[slot]);
		}
		counts[pp_selection_slot(selection, run, column)] = sum;
	}
}

static void list_rows(struct pp_listing *listing, struct balance *balance,
		      const struct pp_keys *keys, size_t column)
{
	AUTO_ROWS struct pp_row *root = group(balance, keys, &balance->member_keys);
	const struct pp_selection *selection = balance->selection;
	size_t width = pp_selection_width(selection);
	/* The whole's, and then each row's. */
	AUTO_FREE struct pp_count *slowest =
		must_allocate(struct pp_count, (1 + root->rows.count) * width);
	struct pp_items items = { 0 };

	measure_slowest(selection, balance->members, column, slowest);
	balance->keys = keys;
	listing->row_count = root->rows.count;
	vec_for_each(row, &root->rows) {
		struct pp_item item = pp_item_in_column(listing, *row, root, column);

		if (keys != &listing->keys)
			item.name = pp_row_cell(*row, keys->items[0]).text;
		if (selection->baseline) {
			struct pp_count *own = &slowest[(1 + items.count) * width];

			measure_slowest(selection, *row, column, own);
			item.amount = pp_amount_of(selection, column, own, slowest);
		}
		must_push(&items, item);
	}
	pp_listing_add_sorted(listing, &items);
}

static bool keeps_apart(const struct pp_selection *run, const struct pp_key *key)
{
	vec_for_each(sample, &run->samples)
		if (pp_key_value(key, run->profile, sample).number != DB_ANY)
			return true;
	return false;
}

static void note_appended(const struct pp_selection *run)
{
	const struct pp_event *event = run->columns.items->event;

	if (pp_repeats_sum_recordings(run->profile, event))
		pp_note(run->notes,
			"the threads of %zu recordings that followed each other are taken for one team; choose one with tgid:PID",
			event->recordings);
	else if (run->repeats.count > 1 && !run->profile->needs.is_compared)
		pp_note(run->notes,
			"the threads of %zu runs are taken for one team; choose one with --where run=1",
			run->repeats.count);
}

static int choose_members(struct balance *balance, const char *kind, struct error *err)
{
	bool of_threads = !strcmp(kind, "thread");

	if (of_threads)
		pp_keys_append(&balance->member_keys, "host,tid");
	else if (!strcmp(kind, "cpu"))
		pp_keys_append(&balance->member_keys, "host,cpu");
	else
		pp_keys_append(&balance->member_keys, kind);
	for (enum pp_run which = PP_NOW; which < pp_selection_run_count(balance->selection);
	     which++) {
		const struct pp_selection *run = pp_selection_run(balance->selection, which);

		if (of_threads && !keeps_apart(run, pp_key_find("tid")))
			return pp_selection_lacks(run, "threads", "Record with `operf`.", err);
		if (of_threads) {
			pp_helpers_find(&balance->helpers[which], run);
			note_appended(run);
		}
		if (strcmp(kind, "rank") || !run->samples.count ||
		    run->samples.items->context->rank != DB_ANY)
			continue;
		error_format(err, 0, "%s has no ranks", pp_selection_name(run));
		error_remedy(
			err,
			"Record with `mpirun operf` or `srun operf`, or use --balance=thread.");
		return -ENODATA;
	}
	return 0;
}

int pp_view_balance(const struct pp_question *question, struct pp_table *table, struct error *err)
{
	static const struct pp_listed slowest = { .name = "slowest", .is_key = true };
	static const struct pp_listed fields[] = {
		{ .name = "percent", .type = PP_FIELD_SHARE, .twin = PP_DETAIL_TWIN },
		{ .name = "min", .type = PP_FIELD_REAL, .twin = PP_DETAIL_TWIN },
		{ .name = "mean", .type = PP_FIELD_REAL, .twin = PP_DETAIL_TWIN },
		{ .name = "max", .type = PP_FIELD_REAL, .twin = PP_TWIN },
		{ .name = "saving", .type = PP_FIELD_REAL, .twin = PP_TWIN },
	};
	const struct pp_keys keys = pp_keys_but_event(&question->keys);
	struct balance balance = { .selection = question->selection };
	struct pp_listing listing = {
		.question = question, .table = table, .describe = describe, .ctx = &balance
	};
	int ret = choose_members(&balance, question->argument, err);

	if (ret)
		return ret;
	balance.members = group(&balance, &balance.member_keys, NULL);
	balance.member_counts = must_allocate(size_t, pp_selection_width(question->selection));
	for (enum pp_run run = PP_NOW; run < pp_selection_run_count(question->selection); run++)
		find_members(&balance, run);
	pp_listing_add_fields(&listing, &slowest, 1);
	pp_listing_add_event(&listing);
	pp_listing_add_keys(&listing, &keys);
	pp_listing_add_fields(&listing, fields, ARRAY_SIZE(fields));
	for (size_t column = 0; column < question->selection->columns.count; column++) {
		if (pp_keys_has(&keys, "activity") && keys.count > 1)
			list_rows(&listing, &balance, PP_KEYS("activity"), column);
		list_rows(&listing, &balance, &listing.keys, column);
	}
	pp_listing_finish(&listing, NULL);
	pp_row_free(balance.members);
	free(balance.member_counts);
	for (enum pp_run run = PP_NOW; run < PP_RUNS; run++)
		pp_helpers_free(&balance.helpers[run]);
	return 0;
}
