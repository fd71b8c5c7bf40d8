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
	CPUS,
	FORMULA,
	METRIC_FIELDS
};

/* A row "=NAME - - TEXT" defines $NAME for the other rows. */
#define DEFINITION '='

struct request {
	struct metric_list *list;
	const char *cpu_id;
	metric_check_fn check;
	void *ctx;
};

static const char *usual_name(const char *name, struct event_row *row)
{
	if (event_table_find(event_table_aliases, EVENT_ALIAS_FIELDS, name, row))
		return row->field[EVENT_ALIAS_TARGET];
	return name;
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
	if (!find_input(inputs, event))
		return error_set(err, ENOENT, "event %s was not recorded", event);
	return 0;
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
	char *copy;

	*value = 1;
	vec_for_each(event, &metric->events)
		if (!strcasecmp(*event, name))
			return 0;
	copy = strdup(name);
	if (copy && !vec_push(&metric->events, copy))
		return 0;
	free(copy);
	return error_nomem(err);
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
	struct metric metric = {
		.name = strdup(name),
		.formula = strdup(formula),
		.is_percent = is_percent,
	};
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

	if (*name == DEFINITION)
		return false;
	if (!strcasecmp(word, "all"))
		return true;
	return !strncasecmp(word, name, length) && (!name[length] || name[length] == '-');
}

static int unknown_metric(const char *word, struct error *err)
{
	char names[400] = "";
	struct event_row row;

	event_table_for_each(&row, event_table_metrics, METRIC_FIELDS) {
		size_t used = strlen(names);

		if (selects("all", row.field[NAME]) && !strstr(names, row.field[NAME]))
			snprintf(names + used, sizeof(names) - used, "%s, ", row.field[NAME]);
	}
	error_format(err, 0, "unknown metric \"%s\"", word);
	error_remedy(err, "Choose among %sor all; or write NAME=FORMULA.", names);
	return -ENOENT;
}

/* Appends @text to @out, with each $NAME replaced by its definition. */
static void expand(const char *text, char out[METRIC_MAX_FORMULA + 1])
{
	while (*text) {
		size_t used = strlen(out), length = strcspn(text, "$");
		struct event_row row;
		char name[64];

		snprintf(out + used, METRIC_MAX_FORMULA + 1 - used, "%.*s", (int)length, text);
		text += length;
		if (!*text)
			break;
		length = strspn(++text, "abcdefghijklmnopqrstuvwxyz0123456789_");
		snprintf(name, sizeof(name), "%c%.*s", DEFINITION, (int)length, text);
		if (event_table_find(event_table_metrics, METRIC_FIELDS, name, &row))
			expand(row.field[FORMULA], out);
		text += length;
	}
}

static bool holds_here(const struct request *request, const struct event_row *row)
{
	char pattern[METRIC_MAX_FORMULA + 1] = "";

	if (!strcmp(row->field[CPUS], "-"))
		return true;
	expand(row->field[CPUS], pattern);
	return *request->cpu_id && event_cpu_id_matches(pattern, request->cpu_id);
}

static int add_row(const struct request *request, const struct event_row *row, struct error *err)
{
	char formula[METRIC_MAX_FORMULA + 1] = "";

	if (is_listed(request->list, row->field[NAME]))
		return 0;
	expand(row->field[FORMULA], formula);
	return add(request, row->field[NAME], formula, *row->field[UNIT] == '%', err);
}

static int add_built_in(const struct request *request, const char *word, struct error *err)
{
	bool has_any = !strcasecmp(word, "all");
	struct event_row row;
	int first_failure = 0;

	event_table_for_each(&row, event_table_metrics, METRIC_FIELDS) {
		struct error why;
		int ret;

		if (!selects(word, row.field[NAME]) || !holds_here(request, &row))
			continue;
		ret = add_row(request, &row, &why);
		if (ret == -ENOMEM)
			return error_nomem(err);
		if (!ret) {
			has_any = true;
		} else if (!first_failure) {
			first_failure = ret;
			*err = why;
		}
	}
	if (has_any)
		return 0;
	if (first_failure)
		return first_failure;
	return unknown_metric(word, err);
}

/* A comma between braces is part of an event's name, and one in parentheses part of max(). */
static size_t item_length(const char *specs)
{
	size_t length = 0;
	int depth = 0;

	for (; specs[length]; length++) {
		if (specs[length] == ',' && depth <= 0)
			break;
		if (specs[length] == '(' || specs[length] == '{')
			depth++;
		else if (specs[length] == ')' || specs[length] == '}')
			depth--;
	}
	return length;
}

static int add_item(const struct request *request, char *item, struct error *err)
{
	char *formula = item;
	const char *name = text_trim(strsep(&formula, "="));

	if (formula)
		return add_own(request, name, text_trim(formula), err);
	return add_built_in(request, name, err);
}

int metric_list_parse_for_cpu(struct metric_list *list, const char *specs, const char *cpu_id,
			      metric_check_fn check, void *ctx, struct error *err)
{
	const struct request request = {
		.list = list, .cpu_id = cpu_id, .check = check, .ctx = ctx
	};

	for (;;) {
		size_t length = item_length(specs);
		AUTO_FREE char *item = strndup(specs, length);
		int ret;

		if (!item)
			return error_nomem(err);
		ret = add_item(&request, item, err);
		if (ret || !specs[length])
			return ret;
		specs += length + 1;
	}
}

int metric_list_parse(struct metric_list *list, const char *specs, metric_check_fn check, void *ctx,
		      struct error *err)
{
	return metric_list_parse_for_cpu(list, specs, "", check, ctx, err);
}
