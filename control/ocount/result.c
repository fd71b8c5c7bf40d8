/* ocount's arithmetic: scaling shared counters, metrics, and the spread of repeated runs. */
#include <math.h>

#include "control/ocount/ocount.h"

/* A task's counter on one kind of core stands still while the task is on another kind. That is
 * not multiplexing, so the running times are added before anything is scaled.
 */
void ocount_reading_join(struct ocount_reading *total, const struct ocount_reading *reading)
{
	total->value += reading->value;
	total->running += reading->running;
	total->enabled = MAX(total->enabled, reading->enabled);
}

void ocount_sum_add(struct ocount_sum *sum, const struct ocount_reading *reading)
{
	double enabled = (double)reading->enabled;
	double running = fmin((double)reading->running, enabled);
	double scale = running > 0 ? enabled / running : 1;

	sum->value += (double)reading->value * scale;
	sum->enabled += enabled;
	sum->running += running;
}

static struct ocount_row single(const char *name, uint32_t id, double value, double percent)
{
	return (struct ocount_row){ .name = name,
				    .id = id,
				    .value = value,
				    .percent_counted = percent,
				    .runs = isnan(value) ? 0 : 1,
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

int ocount_metric_row(const struct metric *metric, const struct ocount_row *events,
		      struct ocount_row *row)
{
	struct metric_inputs inputs = { 0 };
	double least_counted = 100;

	if (vec_reserve(&inputs, metric->events.count))
		return -ENOMEM;
	for (; inputs.count < metric->events.count; inputs.count++) {
		const struct ocount_row *event = &events[inputs.count];

		inputs.items[inputs.count] = (struct metric_input){
			.event = metric->events.items[inputs.count],
			.total = event->value,
		};
		least_counted = fmin(least_counted, event->percent_counted);
	}
	*row = single(metric->name, OCOUNT_NO_ID, metric_value(metric, &inputs), least_counted);
	row->metric = metric;
	vec_free(&inputs);
	return 0;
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
