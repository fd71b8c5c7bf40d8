/* Derived metrics: formulas over the totals of events. Nothing here touches a PMU, so a report
 * can use it on a recording from any machine.
 *
 * A formula has numbers, event names, + - * /, parentheses and max(A, B). Names may hold hyphens,
 * so a minus needs a space before it; a name with other signs goes in braces, as {msr/tsc/}.
 */
#ifndef EVENTS_METRIC_H
#define EVENTS_METRIC_H

#include "libutil/error.h"
#include "libutil/vec.h"

#define METRIC_MAX_FORMULA 1024

struct metric {
	char *name;
	char *formula;
	bool is_percent;
	VEC(char *) events; /* as the formula spells them, each once */
};

struct metric_list {
	struct metric *items;
	size_t count;
	size_t capacity;
};

struct metric_input {
	const char *event;
	double total; /* events, not samples */
};

struct metric_inputs {
	struct metric_input *items;
	size_t count;
	size_t capacity;
};

/* 0 if @event can be had; otherwise it says why not. */
typedef int (*metric_check_fn)(const char *event, void *ctx, struct error *err);
/* A metric_check_fn for the events of @inputs, a struct metric_inputs. */
int metric_check_input(const char *event, void *inputs, struct error *err);
/* Whether two names mean one event: letter case aside, and CPU_CYCLES being cycles. */
bool metric_same_event(const char *a, const char *b);

/* Appends the metrics of @specs, a comma list of: NAME=FORMULA; a built-in's name, such as ipc;
 * the first word of several, such as topdown; or "all". Of a built-in's formulas it takes the first
 * whose events all pass @check. An item that yields no metric is an error, but for "all".
 */
int metric_list_parse(struct metric_list *list, const char *specs, metric_check_fn check, void *ctx,
		      struct error *err);
/* The same, but with the formulas that hold only on the CPU with @cpu_id too. */
int metric_list_parse_for_cpu(struct metric_list *list, const char *specs, const char *cpu_id,
			      metric_check_fn check, void *ctx, struct error *err);
void metric_list_free(struct metric_list *list);

/* NAN if it divides by zero, or an event is missing or NAN itself. */
double metric_value(const struct metric *metric, const struct metric_inputs *inputs);

#endif
