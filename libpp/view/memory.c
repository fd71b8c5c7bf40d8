/* opreport --latency and --cache-lines. */
#include "libpp/query/match_keys.h"
#include "libpp/view/listing.h"

#define BAR "########################################"

static bool has_data(const struct pp_selection *run, const struct pp_sample *sample, void *ctx)
{
	return sample->context->data && !pp_event_is_waits(sample->context->event);
}

static bool has_latency(const struct pp_selection *run, const struct pp_sample *sample, void *ctx)
{
	return sample->context->data && sample->context->latency;
}

static int compare_sizes(const void *a, const void *b)
{
	const struct pp_row *x = *(struct pp_row **)a, *y = *(struct pp_row **)b;

	if (x->sums[PP_NOW].count.samples != y->sums[PP_NOW].count.samples)
		return COMPARE(y->sums[PP_NOW].count.samples, x->sums[PP_NOW].count.samples);
	return COMPARE(x->order, y->order);
}

static int compare_latencies(const void *a, const void *b)
{
	const struct pp_row *x = *(struct pp_row **)a, *y = *(struct pp_row **)b;

	return COMPARE(x->sample->context->latency, y->sample->context->latency);
}

static struct pp_cell mean_latency(const struct pp_sums *sums)
{
	return sums->timed ? PP_REAL((double)sums->cycles / sums->timed) : PP_NO_CELL;
}

static double fraction(uint64_t samples, uint64_t of)
{
	return of ? (double)samples / of : 0;
}

static size_t count_inner_rows(const struct pp_row *root)
{
	size_t count = 0;

	vec_for_each(row, &root->rows)
		count += (*row)->rows.count;
	return count;
}

static void describe_bucket(const struct pp_listing *listing, const struct pp_item *item,
			    enum pp_run run, struct pp_cells *cells)
{
	const struct pp_row *bucket = item->subject;
	uint64_t samples = item->amount.counts[run].samples;
	double share = fraction(samples, item->amount.wholes[run].samples);

	pp_describe_keys(listing, bucket, cells);
	must_push(cells, pp_row_cell(bucket, pp_key_find("latency")));
	must_push(cells, PP_INTEGER(samples));
	must_push(cells, PP_REAL(100 * share));
	must_push(cells, mean_latency(&bucket->sums[run]));
	must_push(cells, PP_TEXT(&BAR[(size_t)((1 - share) * strlen(BAR))]));
}

int pp_view_latency(const struct pp_question *question, struct pp_table *table, struct error *err)
{
	static const struct pp_listed fields[] = {
		{ .name = "from_cycles", .type = PP_FIELD_INTEGER },
		{ .name = "samples", .type = PP_FIELD_INTEGER, .is_sum = true, .twin = PP_TWIN },
		{ .name = "percent", .type = PP_FIELD_SHARE, .twin = PP_TWIN },
		{ .name = "mean_latency", .type = PP_FIELD_REAL, .twin = PP_DETAIL_TWIN },
		{ .name = "bar", .is_key = true },
	};
	AUTO_ROWS struct pp_row *root =
		pp_group(&(struct pp_query){ .selection = question->selection,
					     .levels = { &question->keys, PP_KEYS("latency") },
					     .accepts = has_latency });
	struct pp_listing listing = {
		.question = question,
		.table = table,
		.describe = describe_bucket,
		.row_count = count_inner_rows(root),
	};

	if (!root->rows.count)
		return pp_selection_lacks(question->selection, "data addresses with latencies",
					  "Record with --data-address and a load event that the "
					  "hardware times, as PEBS, IBS and POWER do.",
					  err);
	pp_listing_add_keys(&listing, &question->keys);
	pp_listing_add_fields(&listing, fields, ARRAY_SIZE(fields));
	vec_sort(&root->rows, compare_sizes);
	vec_for_each(group, &root->rows) {
		vec_sort(&(*group)->rows, compare_latencies);
		vec_for_each(bucket, &(*group)->rows) {
			struct pp_item item = pp_item_of_sums(&listing, *bucket, *group);

			pp_listing_add(&listing, &item);
		}
	}
	pp_listing_test_sums(&listing, root);
	pp_listing_finish(&listing, NULL);
	return 0;
}

static double share_of_line(const struct pp_selection *selection, const struct pp_row *line,
			    enum pp_run run)
{
	size_t column = pp_sample_column(line->run, line->sample);
	const struct pp_column *event = &pp_selection_run(selection, run)->columns.items[column];

	return 100 * fraction(line->sums[run].count.samples, event->total.samples);
}

/* The listing's context is the line that is being listed. */
static void describe_access(const struct pp_listing *listing, const struct pp_item *item,
			    enum pp_run run, struct pp_cells *cells)
{
	const struct pp_row *access = item->subject, *line = listing->ctx;

	pp_describe_keys(listing, access, cells);
	must_push(cells, PP_INTEGER(line->sums[run].count.samples));
	must_push(cells, PP_REAL(share_of_line(listing->question->selection, line, run)));
	must_push(cells, PP_INTEGER(access->sums[run].count.samples));
	must_push(cells, mean_latency(&access->sums[run]));
}

static void list_line(struct pp_listing *listing, struct pp_row *line, const struct pp_row *root)
{
	const struct pp_selection *selection = listing->question->selection;
	bool is_shown = false;

	for (enum pp_run run = PP_NOW; run < pp_selection_run_count(selection); run++)
		is_shown |= share_of_line(selection, line, run) >= listing->question->threshold;
	if (!is_shown)
		return;
	listing->ctx = line;
	vec_sort(&line->rows, compare_sizes);
	vec_for_each(access, &line->rows) {
		size_t column = pp_sample_column(line->run, line->sample);
		struct pp_item item = pp_item_in_column(listing, *access, root, column);

		pp_listing_add(listing, &item);
	}
}

int pp_view_cache_lines(const struct pp_question *question, struct pp_table *table,
			struct error *err)
{
	static const struct pp_listed fields[] = {
		{ .name = "line_samples",
		  .type = PP_FIELD_INTEGER,
		  .is_sum = true,
		  .twin = PP_DETAIL_TWIN },
		{ .name = "line_percent", .type = PP_FIELD_SHARE, .twin = PP_DETAIL_TWIN },
		{ .name = "samples", .type = PP_FIELD_INTEGER, .is_sum = true, .twin = PP_TWIN },
		{ .name = "mean_latency", .type = PP_FIELD_REAL, .twin = PP_TWIN },
	};
	const struct pp_selection *selection = question->selection;
	AUTO_ROWS struct pp_row *root = pp_group(
		&(struct pp_query){ .selection = selection,
				    .levels = { PP_KEYS("event,cache-line"), &question->keys },
				    .accepts = has_data });
	struct pp_keys keys =
		*PP_KEYS(selection->columns.count > 1 ? "event,cache-line" : "cache-line");
	struct pp_listing listing = {
		.question = question,
		.table = table,
		.describe = describe_access,
		.row_count = count_inner_rows(root),
		.is_pruned = true,
	};

	if (!root->rows.count)
		return pp_selection_lacks(selection, "data addresses",
					  "Record with --data-address.", err);
	pp_match_note_passing_names(selection, pp_key_find("cache-line"));
	for (size_t i = 0; i < question->keys.count; i++)
		pp_keys_add(&keys, question->keys.items[i]);
	pp_listing_add_keys(&listing, &keys);
	pp_listing_add_fields(&listing, fields, ARRAY_SIZE(fields));
	vec_sort(&root->rows, compare_sizes);
	vec_for_each(line, &root->rows)
		list_line(&listing, *line, root);
	pp_listing_finish(&listing, root->counts);
	return 0;
}
