/* Chooses what ocount counts: the events that were named, and those that the metrics need. */
#include "control/ocount/ocount.h"
#include "events/open.h"
#include "libutil/cli.h"

void ocount_note(const struct ocount_plan *plan, const char *text)
{
	if (!plan->job.rank)
		cli_note("%s", text);
}

/* A name may resolve and yet be one that this CPU lacks. x86_setup_perfctr() says so with either
 * of two codes.
 */
static int try_counting(const struct event_list *events, struct error *err)
{
	const struct ocount_group alone = { .events = { .items = &(size_t){ 0 }, .count = 1 } };
	const struct perf_event_attr counting = { 0 };
	const struct event_attempt attempt = { .name = events->items->name,
					       .attr = &counting,
					       .cpu = -1 };
	struct ocount_lineup lineup;
	int code;

	ocount_group_line_up(events, &alone, events->items->encodings.items->core_kind, &lineup);
	code = event_try_group(lineup.encodings, lineup.count);
	if (code == -ENOENT || code == -EINVAL || code == -EOPNOTSUPP)
		return event_open_explain(-ENOENT, &attempt, err);
	return 0;
}

/* A metric_check_fn. */
static int check_countable(const char *name, void *catalog, struct error *err)
{
	struct event_list events = { 0 };
	int ret = event_catalog_parse(catalog, &events, name, EVENT_COUNTING, err);

	if (!ret && events.count > 1)
		ret = error_set(err, EINVAL, "\"%s\" is more than one event", name);
	if (!ret && events.items->is_hardware)
		ret = try_counting(&events, err);
	event_list_free(&events);
	return ret;
}

/* @label is NULL for labels made from the events themselves. */
static int add_events(struct ocount_plan *plan, struct event_catalog *catalog, const char *specs,
		      const char *label, struct error *err)
{
	int ret = event_catalog_parse(catalog, &plan->events, specs, EVENT_COUNTING, err);

	if (ret)
		return ret;
	if (plan->events.count > OCOUNT_MAX_EVENTS)
		return error_set(err, E2BIG, "at most %d events can be counted at once",
				 OCOUNT_MAX_EVENTS);
	while (plan->labels.count < plan->events.count) {
		const struct event *event = &plan->events.items[plan->labels.count];
		char *text = label ? strdup(label) : event_label(event);

		if (!text || vec_push(&plan->labels, text)) {
			free(text);
			return error_nomem(err);
		}
	}
	return 0;
}

/* The event's own name wins over another name for it. */
size_t ocount_find_event(const struct ocount_plan *plan, const char *name)
{
	for (size_t i = 0; i < plan->labels.count; i++)
		if (!strcasecmp(plan->labels.items[i], name))
			return i;
	for (size_t i = 0; i < plan->labels.count; i++)
		if (metric_same_event(plan->labels.items[i], name))
			return i;
	return plan->labels.count;
}

static int add_metrics(struct ocount_plan *plan, struct event_catalog *catalog, const char *specs,
		       struct error *err)
{
	int ret = metric_list_parse_for_cpu(&plan->metrics, specs, event_catalog_cpu_id(catalog),
					    check_countable, catalog, err);

	vec_for_each(metric, &plan->metrics)
		vec_for_each(name, &metric->events)
			if (!ret && ocount_find_event(plan, *name) == plan->labels.count)
				ret = add_events(plan, catalog, *name, *name, err);
	return ret;
}

/* Events that ask for both levels lose the kernel; one that asks for it alone will be refused. */
static void fit_to_privileges(struct ocount_plan *plan)
{
	if (ocount_counts_cpus(plan) || !event_user_only())
		return;
	vec_for_each(event, &plan->events) {
		if (event->kernel && event->user) {
			event->kernel = false;
			plan->lacks_kernel |= !event->is_clock;
		}
	}
	if (plan->lacks_kernel)
		ocount_note(
			plan,
			"counting in user space only; the kernel needs kernel.perf_event_paranoid=1");
}

/* The kernel ignores the levels of a clock that it only counts. */
static void note_split_clocks(const struct ocount_plan *plan)
{
	vec_for_each(event, &plan->events) {
		if (event->is_clock && event->kernel != event->user) {
			ocount_note(
				plan,
				"a clock counts user space and the kernel together, whichever "
				"is asked for; `operf` and `opreport --by=image` tell them apart");
			return;
		}
	}
}

static void note_unseen_switches(const struct ocount_plan *plan)
{
	vec_for_each(event, &plan->events)
		if (event_is_schedulers(event) && !event->kernel && !plan->job.rank)
			cli_note(EVENT_UNSEEN_IN_USER_SPACE, event->name);
}

int ocount_choose_events(struct ocount_plan *plan, const char *events, const char *metrics,
			 struct error *err)
{
	struct event_catalog *catalog;
	int ret = event_catalog_open(&catalog, &(struct event_machine){ 0 }, err);

	if (ret)
		return ret;
	if (events)
		ret = add_events(plan, catalog, events, NULL, err);
	if (!ret && metrics)
		ret = add_metrics(plan, catalog, metrics, err);
	if (!ret && !plan->events.count)
		ret = add_events(plan, catalog, "default", NULL, err);
	if (!ret) {
		note_split_clocks(plan);
		fit_to_privileges(plan);
		note_unseen_switches(plan);
		vec_for_each(event, &plan->events)
			if (event->note)
				ocount_note(plan, event->note);
		ret = ocount_groups_plan(plan, catalog, err);
	}
	event_catalog_close(catalog);
	return ret;
}
