/* Chooses metrics from events/data/metrics.txt or from the user, and gives them their values. */
#include "events/metric.h"

#include <math.h>
#include <stdio.h>

#include "events/formula.h"
#include "events/table.h"
#include "libutil/text.h"

#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-.%"

enum {
	NAME,
	UNIT,
	FORMULA,
	METRIC_FIELDS
};

struct request {
	struct metric_list *list;
	metric_check_fn check;
	void *ctx;
};

static const char *usual_name(const char *name, struct event_row *row)
{
	return event_table_find(event_table_aliases, EVENT_ALIAS_FIELDS, name, row) ?
		       row->field[EVENT_ALIAS_TARGET] :
		       name;
}

bool metric_same_event(const char *a, const char *b)
{
	struct event_row row_a, row_b;

	return !strcasecmp(usual_name(a, &row_a), usual_name(b, &row_b));
}

/* The event's own name wins over another name for it. */
static const struct metric_input *find_input(const struct metric_inputs *inputs, const char *event)
{
	vec_for_each(input, inputs)
		if (!strcasecmp(input->event, event))
			return input;
	vec_for_each(input, inputs)
		if (metric_same_event(input->event, event))
			return input;
	return NULL;
}

int metric_check_input(const char *event, void *inputs, struct error *err)
{
	return find_input(inputs, event) ?
		       0 :
		       error_set(err, ENOENT, "event %s was not recorded", event);
}

static int input_value(const char *name, void *inputs, double *value, struct error *err)
{
	const struct metric_input *input = find_input(inputs, name);

	*value = input ? input->total : NAN;
	return 0;
}

double metric_value(const struct metric *metric, const struct metric_inputs *inputs)
{
	struct error ignored;
	double value;

	if (formula_evaluate(metric->formula, input_value, (void *)inputs, &value, &ignored))
		return NAN;
	return isfinite(value) ? value : NAN;
}

static int note_event(const char *name, void *ctx, double *value, struct error *err)
{
	struct metric *metric = ctx;

	*value = 1;
	vec_for_each(event, &metric->events)
		if (!strcasecmp(*event, name))
			return 0;
	if (vec_push(&metric->events, strdup(name)) ||
	    !metric->events.items[metric->events.count - 1])
		return error_nomem(err);
	return 0;
}

static void metric_free(struct metric *metric)
{
	vec_for_each(event, &metric->events)
		free(*event);
	vec_free(&metric->events);
	free(metric->name);
	free(metric->formula);
}

void metric_list_free(struct metric_list *list)
{
	vec_for_each(metric, list)
		metric_free(metric);
	vec_free(list);
}

static bool is_listed(const struct metric_list *list, const char *name)
{
	vec_for_each(metric, list)
		if (!strcmp(metric->name, name))
			return true;
	return false;
}

static int add(const struct request *request, const char *name, const char *formula,
	       bool is_percent, struct error *err)
{
	struct metric metric = { strdup(name), strdup(formula), is_percent, { 0 } };
	double value;
	int ret = metric.name && metric.formula ? 0 : error_nomem(err);

	if (!ret)
		ret = formula_evaluate(formula, note_event, &metric, &value, err);
	for (size_t i = 0; !ret && i < metric.events.count; i++)
		ret = request->check(metric.events.items[i], request->ctx, err);
	if (!ret && vec_push(request->list, metric))
		ret = error_nomem(err);
	if (ret) {
		error_prefix(err, "cannot compute metric %s", name);
		metric_free(&metric);
	}
	return ret;
}

static int add_own(const struct request *request, const char *name, const char *formula,
		   struct error *err)
{
	if (!*name || name[strspn(name, NAME_CHARACTERS)])
		return error_set(err, EINVAL,
				 "a metric's name must be letters, digits and _-.%%, not \"%s\"",
				 name);
	if (is_listed(request->list, name))
		return error_set(err, EEXIST, "metric %s is given twice", name);
	return add(request, name, formula, false, err);
}

static bool selects(const char *word, const char *name)
{
	size_t length = strlen(word);

	return !strcasecmp(word, "all") ||
	       (!strncasecmp(word, name, length) && (!name[length] || name[length] == '-'));
}

static int unknown_metric(const char *word, struct error *err)
{
	char names[400] = "", *end = names;
	struct event_row row;

	event_table_for_each(&row, event_table_metrics, METRIC_FIELDS)
		if (!strstr(names, row.field[NAME]) &&
		    end + strlen(row.field[NAME]) + 3 < names + sizeof(names))
			end = stpcpy(stpcpy(end, row.field[NAME]), ", ");
	error_format(err, 0, "unknown metric \"%s\"", word);
	error_remedy(err, "Choose among %sor all; or write NAME=FORMULA.", names);
	return -ENOENT;
}

static int add_built_in(const struct request *request, const char *word, struct error *err)
{
	bool any = !strcasecmp(word, "all");
	struct event_row row;
	int first_failure = 0;

	event_table_for_each(&row, event_table_metrics, METRIC_FIELDS) {
		struct error later;
		int ret = 0;

		if (!selects(word, row.field[NAME]))
			continue;
		if (!is_listed(request->list, row.field[NAME]))
			ret = add(request, row.field[NAME], row.field[FORMULA],
				  *row.field[UNIT] == '%', first_failure ? &later : err);
		if (ret == -ENOMEM)
			return error_nomem(err);
		any |= !ret;
		first_failure = first_failure ?: ret;
	}
	if (any)
		return 0;
	return first_failure ?: unknown_metric(word, err);
}

/* A comma between braces is part of an event's name. */
static size_t item_length(const char *specs)
{
	size_t length = 0;

	for (;;) {
		length += strcspn(specs + length, ",{");
		if (specs[length] != '{')
			return length;
		length += strcspn(specs + length, "}");
	}
}

int metric_list_parse(struct metric_list *list, const char *specs, metric_check_fn check, void *ctx,
		      struct error *err)
{
	const struct request request = { list, check, ctx };

	do {
		size_t length = item_length(specs);
		AUTO_FREE char *item = strndup(specs, length);
		char *formula = item, *name;
		int ret;

		if (!item)
			return error_nomem(err);
		name = text_trim(strsep(&formula, "="));
		ret = formula ? add_own(&request, name, text_trim(formula), err) :
				add_built_in(&request, name, err);
		if (ret)
			return ret;
		specs += length;
	} while (*specs++);
	return 0;
}
