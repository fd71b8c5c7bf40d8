/* ocount's arithmetic: scaling shared counters, metrics, and the spread of repeated runs. */
#include <math.h>

#include "control/ocount/ocount.h"

/* A task's counter on one kind of core stands still while the task is on another kind. That is
 * not multiplexing, so the running times are added before anything is scaled.
 */
void ocount_sum_add(struct ocount_sum *sum, const struct ocount_reading *readings, size_t count)
{
	double value = 0, enabled = 0, running = 0;

	for (size_t i = 0; i < count; i++) {
		value += (double)readings[i].value;
		running += (double)readings[i].running;
		enabled = fmax(enabled, (double)readings[i].enabled);
	}
	running = fmin(running, enabled);
	sum->value += running > 0 ? value * (enabled / running) : value;
	sum->enabled += enabled;
	sum->running += running;
}

static struct ocount_row single(const char *name, uint32_t id, double value, double percent)
{
	return (struct ocount_row){ .name = name,
				    .id = id,
				    .value = value,
				    .percent_counted = percent,
				    .runs = !isnan(value),
				    .min = value,
				    .max = value };
}

/* A task that never ran has no enabled time, and its count is a true 0. */
struct ocount_row ocount_sum_row(const struct ocount_sum *sum, const char *name, uint32_t id)
{
	if (sum->enabled == 0)
		return single(name, id, sum->value, 100);
	return single(name, id, sum->running > 0 ? round(sum->value) : NAN,
		      100 * (sum->running / sum->enabled));
}

static double least_counted(const struct metric *metric, const struct ocount_row *events,
			    size_t count, uint32_t id)
{
	double percent = 100;

	for (size_t i = 0; i < count; i++) {
		if (events[i].id != id || events[i].percent_counted >= percent)
			continue;
		vec_for_each(name, &metric->events)
			if (metric_same_event(*name, events[i].name))
				percent = events[i].percent_counted;
	}
	return percent;
}

static int add_metric(struct ocount_result *result, size_t events, const struct metric *metric,
		      uint32_t id)
{
	struct metric_inputs inputs = { 0 };
	struct ocount_row row;
	int ret = 0;

	for (const struct ocount_row *at = result->rows.items;
	     !ret && at < result->rows.items + events; at++)
		if (at->id == id)
			ret = vec_push(&inputs, (struct metric_input){ at->name, at->value });
	row = single(metric->name, id, metric_value(metric, &inputs),
		     least_counted(metric, result->rows.items, events, id));
	row.metric = metric;
	vec_free(&inputs);
	return ret ?: vec_push(&result->rows, row);
}

int ocount_result_add_metrics(struct ocount_result *result, const struct metric_list *metrics)
{
	size_t events = result->rows.count;
	struct id_list ids = { 0 };
	int ret = 0;

	vec_for_each(row, &result->rows)
		ret = ret ?: vec_push(&ids, row->id);
	id_list_tidy(&ids);
	vec_for_each(metric, metrics)
		vec_for_each(id, &ids)
			ret = ret ?: add_metric(result, events, metric, *id);
	vec_free(&ids);
	return ret;
}

/* Welford's method, which keeps its precision when the spread is small. */
static void merge_row(struct ocount_row *total, const struct ocount_row *row)
{
	double distance = row->value - total->value;

	if (!row->runs)
		return;
	if (!total->runs) {
		*total = *row;
		return;
	}
	total->runs++;
	total->value += distance / (double)total->runs;
	total->squares += distance * (row->value - total->value);
	total->percent_counted +=
		(row->percent_counted - total->percent_counted) / (double)total->runs;
	total->min = fmin(total->min, row->value);
	total->max = fmax(total->max, row->value);
}

int ocount_result_merge(struct ocount_result *total, const struct ocount_result *run)
{
	for (size_t i = 0; i < run->rows.count; i++) {
		if (total->runs)
			merge_row(&total->rows.items[i], &run->rows.items[i]);
		else if (vec_push(&total->rows, run->rows.items[i]))
			return -ENOMEM;
	}
	total->runs++;
	total->duration_ns += (run->duration_ns - total->duration_ns) / (double)total->runs;
	return 0;
}

double ocount_row_deviation(const struct ocount_row *row)
{
	return row->runs < 2 ? NAN : sqrt(row->squares / (double)(row->runs - 1));
}
