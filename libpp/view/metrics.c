/* opreport --metrics: a row for each group, with its events side by side and their ratios. */
#include <math.h>

#include "events/metric.h"
#include "libpp/query/groups.h"

struct writer {
	struct pp_report *report;
	struct pp_groups groups;
	struct metric_inputs inputs; /* one for each column */
	struct metric_list metrics;
	struct pp_table table;
};

static int choose_metrics(struct writer *writer, struct error *err)
{
	int ret;

	vec_for_each(column, &writer->report->profile->columns)
		if (vec_push(&writer->inputs, (struct metric_input){ column->event->label, 0 }))
			return error_nomem(err);
	ret = metric_list_parse(&writer->metrics, writer->report->metrics, metric_check_input,
				&writer->inputs, err);
	if (ret || writer->metrics.count)
		return ret;
	error_format(err, 0, "no built-in metric can be had from the sampled events");
	error_remedy(err, "Sample several, as with `operf -e cycles,instructions`, or give "
			  "--metrics=NAME=FORMULA.");
	return -ENOTSUP;
}

static void add_fields(struct writer *writer)
{
	const struct pp_report *report = writer->report;
	struct pp_table *table = &writer->table;

	table->view = "metrics";
	for (size_t i = 0; i < report->keys.count; i++)
		pp_table_add_field(table, pp_key_field(report->keys.items[i]));
	vec_for_each(input, &writer->inputs)
		pp_table_add_field(
			table, (struct pp_field){ input->event, PP_FIELD_INTEGER, true, false });
	vec_for_each(metric, &writer->metrics)
		pp_table_add_field(table,
				   (struct pp_field){ metric->name, PP_FIELD_REAL, true, false });
}

static void add_group(struct writer *writer, const struct pp_group *group)
{
	const struct pp_report *report = writer->report;
	struct pp_table *table = &writer->table;

	for (size_t i = 0; i < report->keys.count; i++) {
		struct pp_cell cell = PP_NO_CELL;

		table->failed |= pp_key_cell(report->keys.items[i], group->profile, group->sample,
					     &cell) != 0;
		pp_table_add_cell(table, cell);
	}
	for (size_t i = 0; i < writer->inputs.count; i++) {
		writer->inputs.items[i].total =
			group->counts[i].weight *
			pp_event_scale(report->profile->columns.items[i].event);
		pp_table_add_cell(table, PP_INTEGER(group->counts[i].samples));
	}
	vec_for_each(metric, &writer->metrics) {
		double value = metric_value(metric, &writer->inputs);

		pp_table_add_cell(table, isfinite(value) ? PP_REAL(value) : PP_NO_CELL);
	}
}

static double largest_share(const struct writer *writer, const struct pp_group *group)
{
	double largest = 0;

	for (size_t i = 0; i < writer->inputs.count; i++)
		largest = fmax(largest, pp_share(group->counts[i], writer->groups.totals[i]));
	return largest;
}

static int compare_groups(const void *a, const void *b, void *ctx)
{
	const struct pp_group *x = *(struct pp_group **)a, *y = *(struct pp_group **)b;
	const struct writer *writer = ctx;
	int order = COMPARE(largest_share(writer, y), largest_share(writer, x)) ?:
			    COMPARE(x->order, y->order);

	return writer->report->sort.is_reversed ? -order : order;
}

static int write_groups(struct writer *writer, struct error *err)
{
	struct pp_groups *groups = &writer->groups;
	struct pp_report *report = writer->report;

	add_fields(writer);
	if (groups->list.count)
		qsort_r(groups->list.items, groups->list.count, sizeof(*groups->list.items),
			compare_groups, writer);
	vec_for_each(group, &groups->list)
		if (largest_share(writer, *group) >= report->options->threshold)
			add_group(writer, *group);
	return pp_table_write(&writer->table, report->format, &report->output, err);
}

int pp_report_metrics(struct pp_report *report, struct error *err)
{
	struct writer writer = { .report = report };
	int ret;

	if (report->keys.set & PP_BY(EVENT))
		return error_set(err, EINVAL, "--metrics relates events, so --by cannot part them");
	ret = choose_metrics(&writer, err)					     ?:
		      pp_groups_build(&writer.groups, report, report->keys.set, err) ?:
		      write_groups(&writer, err);
	pp_table_free(&writer.table);
	metric_list_free(&writer.metrics);
	vec_free(&writer.inputs);
	pp_groups_free(&writer.groups);
	return ret;
}
