/* opreport --metrics: a row for each group, with its events side by side and their ratios. */
#include <math.h>

#include "libpp/profile/names.h"
#include "libpp/view/listing.h"
#include "libpp/view/metrics.h"

/* Appended recordings may have different events. */
static void note_unlike_recordings(const struct pp_selection *selection)
{
	const struct pp_event *first = selection->columns.items->event;

	vec_for_each(column, &selection->columns)
		if (column->event->parts_hash != first->parts_hash)
			pp_note(selection->notes,
				"%s and %s were not always recorded together, so their ratio holds only "
				"if the recordings of each did the same work",
				first->label, column->event->label);
}

int pp_metrics_parse(struct metric_list *metrics, const struct pp_selection *selection,
		     const char *names, struct error *err)
{
	struct metric_inputs inputs = { 0 };
	int ret;

	vec_for_each(column, &selection->columns)
		must_push(&inputs, (struct metric_input){ .event = column->event->label });
	ret = metric_list_parse(metrics, names, metric_check_input, &inputs, err);
	vec_free(&inputs);
	vec_for_each(column, &selection->columns)
		if (ret && column->event->label != column->event->name)
			error_remedy(
				err,
				"%s was recorded at several settings. Keep those of one recording, as with tgid:PID or count:N,M.",
				column->event->name);
	return ret;
}

double pp_metric_value(const struct metric *metric, const struct pp_selection *selection,
		       const struct pp_row *row, enum pp_run run)
{
	const struct pp_selection *own = pp_selection_run(selection, run);
	struct metric_inputs inputs = { 0 };
	double value;

	for (size_t i = 0; i < selection->columns.count; i++) {
		double weight = row->counts[pp_selection_slot(selection, run, i)].weight;

		weight /= pp_selection_repeat_count(selection, run);
		must_push(&inputs,
			  (struct metric_input){
				  .event = selection->columns.items[i].event->label,
				  .total = weight * pp_event_scale(own->columns.items[i].event) });
	}
	value = metric_value(metric, &inputs);
	vec_free(&inputs);
	return value;
}

static struct pp_cell finite_cell(double value)
{
	return isfinite(value) ? PP_REAL(value) : PP_NO_CELL;
}

static void describe(const struct pp_listing *listing, const struct pp_item *item, enum pp_run run,
		     struct pp_cells *cells)
{
	const struct pp_selection *selection = listing->question->selection;
	const struct metric_list *metrics = listing->ctx;
	const struct pp_row *row = item->subject;

	pp_describe_keys(listing, row, cells);
	for (size_t i = 0; i < selection->columns.count; i++)
		must_push(cells,
			  PP_INTEGER(row->counts[pp_selection_slot(selection, run, i)].samples));
	vec_for_each(metric, metrics) {
		double value = pp_metric_value(metric, selection, row, run);

		must_push(cells, finite_cell(value));
		if (selection->baseline) {
			double before = pp_metric_value(metric, selection, row, PP_BASELINE);

			must_push(cells, finite_cell(100 * (value - before) / before));
		}
	}
}

static void add_fields(struct pp_listing *listing, const struct metric_list *metrics)
{
	const struct pp_selection *selection = listing->question->selection;

	pp_listing_add_keys(listing, &listing->question->keys);
	vec_for_each(column, &selection->columns)
		must_push(&listing->fields, (struct pp_listed){ .name = column->event->label,
								.type = PP_FIELD_INTEGER,
								.is_sum = true,
								.twin = PP_DETAIL_TWIN });
	vec_for_each(metric, metrics) {
		const char *name = pp_string(selection->profile, metric->name);

		must_push(
			&listing->fields,
			(struct pp_listed){ .name = name, .type = PP_FIELD_REAL, .twin = PP_TWIN });
		if (selection->baseline)
			must_push(&listing->fields,
				  (struct pp_listed){
					  .name = pp_format(selection->profile, "%s_change", name),
					  .type = PP_FIELD_REAL });
	}
}

/* A row shows the change of the clock, or else of the first event. The others may regress too. */
static struct pp_item item_of(struct pp_listing *listing, const struct pp_row *row,
			      const struct pp_row *root)
{
	const struct pp_selection *selection = listing->question->selection;
	const struct pp_column *shown = pp_selection_clock(selection) ?: selection->columns.items;
	struct pp_item item =
		pp_item_in_column(listing, row, root, shown - selection->columns.items);

	for (size_t i = 0; selection->baseline && i < selection->columns.count; i++) {
		struct pp_amount amount = pp_amount_of(selection, i, row->counts, root->counts);

		pp_regression_add(&listing->table->regression,
				  pp_change_of(selection, &amount,
					       (struct pp_family){ .rows = listing->row_count }),
				  item.name);
	}
	item.size = pp_largest_share(row->counts, root->counts,
				     selection->columns.count * pp_selection_run_count(selection));
	item.is_always_listed = true;
	return item;
}

static void note_repeated_names(const struct pp_selection *selection, const struct pp_table *table)
{
	vec_for_each(field, &table->fields)
		for (const struct pp_field *earlier = table->fields.items; earlier < field;
		     earlier++)
			if (!strcmp(earlier->name, field->name))
				pp_note(selection->notes,
					"two columns are called %s, and JSON keeps only the later; "
					"give the metric another name",
					field->name);
}

static void list_groups(const struct pp_question *question, struct pp_table *table,
			const struct metric_list *metrics)
{
	AUTO_ROWS struct pp_row *root = pp_group(&(struct pp_query){
		.selection = question->selection, .levels = { &question->keys } });
	struct pp_listing listing = {
		.question = question,
		.table = table,
		.describe = describe,
		.ctx = metrics,
		.row_count = root->rows.count,
		.is_pruned = true,
	};
	struct pp_items items = { 0 };

	add_fields(&listing, metrics);
	vec_for_each(row, &root->rows) {
		struct pp_item item = item_of(&listing, *row, root);

		if (item.size >= question->threshold)
			must_push(&items, item);
	}
	pp_listing_add_sorted(&listing, &items);
	pp_listing_finish(&listing, root->counts);
	note_repeated_names(question->selection, table);
}

int pp_view_metrics(const struct pp_question *question, struct pp_table *table, struct error *err)
{
	struct metric_list metrics = { 0 };
	int ret;

	if (pp_keys_has(&question->keys, "event"))
		return error_set(err, EINVAL, "--metrics relates events, so --by cannot part them");
	ret = pp_metrics_parse(&metrics, question->selection, question->argument, err);
	if (!ret && !metrics.count) {
		ret = error_set(err, ENOTSUP,
				"no built-in metric can be had from the sampled events");
		error_remedy(err, "Sample several, as with `operf -e cycles,instructions`, or give "
				  "--metrics=NAME=FORMULA.");
	}
	if (!ret) {
		for (enum pp_run run = PP_NOW; run < pp_selection_run_count(question->selection);
		     run++)
			note_unlike_recordings(pp_selection_run(question->selection, run));
		list_groups(question, table, &metrics);
	}
	metric_list_free(&metrics);
	return ret;
}
