/* Deals the events out into groups, which the kernel puts on the counters all at once or not at all.
 *
 * When events take turns, a ratio of two that ran at different moments means little. So a metric's
 * events share a group, and an event that several metrics need may be counted in several.
 */
#include "control/ocount/ocount.h"
#include "events/open.h"
#include "libutil/file.h"

#define WATCHDOG_PATH "/proc/sys/kernel/nmi_watchdog"

struct planner {
	struct ocount_plan *plan;
	struct event_catalog *catalog;
	struct event_list watchdog; /* its cycle event, if it is running */
};

static const struct event_encoding *encoding_on(const struct event *event, uint32_t core_kind)
{
	vec_for_each(encoding, &event->encodings)
		if (encoding->core_kind == core_kind)
			return encoding;
	return NULL;
}

static bool can_lead(const struct event_encoding *leader, const struct event_encoding *led)
{
	return led->leader == EVENT_LEADER_SLOTS && leader->type == led->type &&
	       leader->config == led->leader_config;
}

static void line_up_member(struct ocount_lineup *lineup, size_t position, size_t member,
			   const struct event_encoding *encoding)
{
	for (size_t i = lineup->count++; i > position; i--) {
		lineup->encodings[i] = lineup->encodings[i - 1];
		lineup->members[i] = lineup->members[i - 1];
	}
	lineup->encodings[position] = encoding;
	lineup->members[position] = member;
}

void ocount_group_line_up(const struct event_list *events, const struct ocount_group *group,
			  uint32_t core_kind, struct ocount_lineup *lineup)
{
	const struct event_encoding *led = NULL;
	size_t led_member = 0;

	lineup->count = 0;
	for (size_t i = 0; i < group->events.count; i++) {
		const struct event_encoding *encoding =
			encoding_on(&events->items[group->events.items[i]], core_kind);

		if (encoding && encoding->leader == EVENT_LEADER_SLOTS) {
			led = encoding;
			led_member = i;
		}
	}
	lineup->adds_leader = led;
	for (size_t i = 0; i < group->events.count; i++) {
		const struct event_encoding *encoding =
			encoding_on(&events->items[group->events.items[i]], core_kind);
		bool leads = encoding && lineup->adds_leader && can_lead(encoding, led);

		if (leads)
			lineup->adds_leader = false;
		if (encoding)
			line_up_member(lineup, leads ? 0 : lineup->count, i, encoding);
	}
	if (!lineup->adds_leader)
		return;
	lineup->leader = *led;
	lineup->leader.config = led->leader_config;
	line_up_member(lineup, 0, led_member, &lineup->leader);
}

/* The kernel checks a group against an empty PMU, in validate_group(). One that needs the counter
 * of the NMI watchdog would open and then never run, so it is tried with the watchdog's event.
 */
static bool fits(const struct planner *planner, const struct ocount_group *group)
{
	for (uint32_t kind = 1; kind; kind <<= 1) {
		const struct event_encoding *watchdog = NULL;
		struct ocount_lineup lineup;
		int code;

		ocount_group_line_up(&planner->plan->events, group, kind, &lineup);
		if (lineup.count < 2)
			continue;
		if (planner->watchdog.count)
			watchdog = encoding_on(planner->watchdog.items, kind);
		if (watchdog)
			lineup.encodings[lineup.count++] = watchdog;
		code = event_try_group(lineup.encodings, lineup.count);
		if (code == -EINVAL || code == -ENOSPC || code == -E2BIG)
			return false;
	}
	return true;
}

static bool has_event(const struct ocount_group *group, size_t event)
{
	vec_for_each(member, &group->events)
		if (*member == event)
			return true;
	return false;
}

/* There is one counter of slots, and its privilege levels are those of all that it leads. */
static bool share_slots(const struct event *a, const struct event *b)
{
	if (a->kernel != b->kernel || a->user != b->user)
		return false;
	vec_for_each(x, &a->encodings) {
		const struct event_encoding *y = encoding_on(b, x->core_kind);

		if (!y)
			continue;
		if (x->leader == EVENT_LEADER_SLOTS && y->leader == EVENT_LEADER_SLOTS)
			return true;
		if (can_lead(x, y) || can_lead(y, x))
			return true;
	}
	return false;
}

static bool gain_by_joining(const struct ocount_plan *plan, const struct ocount_group *a,
			    const struct ocount_group *b)
{
	vec_for_each(x, &a->events)
		vec_for_each(y, &b->events)
			if (*x == *y ||
			    share_slots(&plan->events.items[*x], &plan->events.items[*y]))
				return true;
	return false;
}

static int add_members(struct ocount_group *group, const struct ocount_group *more,
		       struct error *err)
{
	vec_for_each(event, &more->events)
		if (!has_event(group, *event) && vec_push(&group->events, *event))
			return error_nomem(err);
	return 0;
}

/* Puts @wanted into a group that has some of it and room for the rest, or else into a new one. */
static int assign(struct planner *planner, const struct ocount_group *wanted, size_t *index,
		  struct error *err)
{
	struct ocount_plan *plan = planner->plan;

	for (*index = 0; *index < plan->groups.count; ++*index) {
		struct ocount_group *group = &plan->groups.items[*index];
		size_t before = group->events.count;
		int ret;

		if (!gain_by_joining(plan, group, wanted))
			continue;
		ret = add_members(group, wanted, err);
		if (ret || group->events.count == before || fits(planner, group))
			return ret;
		group->events.count = before;
	}
	if (vec_push(&plan->groups, (struct ocount_group){ 0 }))
		return error_nomem(err);
	return add_members(&plan->groups.items[*index], wanted, err);
}

/* Any group that has @event will do. */
static int assign_alone(struct planner *planner, size_t event, size_t *index, struct error *err)
{
	const struct ocount_group alone = { .events = { .items = &event, .count = 1 } };

	for (*index = 0; *index < planner->plan->groups.count; ++*index)
		if (has_event(&planner->plan->groups.items[*index], event))
			return 0;
	return assign(planner, &alone, index, err);
}

/* On a hybrid CPU, a metric holds for the kinds of core that have all of its events. An event
 * that names its PMU is taken as it is written.
 */
static int narrow_to_shared_kinds(const struct planner *planner, const struct metric *metric,
				  struct ocount_inputs *inputs, struct error *err)
{
	const struct event *events = planner->plan->events.items;
	char kinds[EVENT_KINDS_SIZE], note[512];
	uint32_t shared = UINT32_MAX, missing = 0;

	vec_for_each(input, inputs) {
		const struct event *event = &events[input->event];

		if (event->core_kinds && !event->names_pmu) {
			shared &= event->core_kinds;
			missing |= event->missing_kinds;
		}
	}
	if (!missing)
		return 0;
	if (!shared)
		return error_set(err, ENODEV, "no kind of core has all the events of metric %s",
				 metric->name);
	vec_for_each(input, inputs)
		if (events[input->event].core_kinds && !events[input->event].names_pmu)
			input->core_kinds = shared;
	event_catalog_name_kinds(planner->catalog, shared, kinds);
	snprintf(note, sizeof(note), "metric %.200s covers only the cores of %s", metric->name,
		 kinds);
	ocount_note(planner->plan, note);
	return 0;
}

static struct ocount_input input_of(const struct ocount_plan *plan, size_t index)
{
	const struct event *event = &plan->events.items[index];

	return (struct ocount_input){
		.event = index,
		.core_kinds = event->missing_kinds ? event->core_kinds : 0,
	};
}

/* Only the core's counters are shared out, so only its events need be together. */
static int list_inputs(const struct ocount_plan *plan, const struct metric *metric,
		       struct ocount_inputs *inputs, struct ocount_group *together,
		       struct error *err)
{
	vec_for_each(name, &metric->events) {
		size_t event = ocount_find_event(plan, *name);

		if (vec_push(inputs, input_of(plan, event)))
			return error_nomem(err);
		if (plan->events.items[event].core_kinds && !has_event(together, event) &&
		    vec_push(&together->events, event))
			return error_nomem(err);
	}
	return 0;
}

static int plan_metric(struct planner *planner, const struct metric *metric,
		       struct ocount_inputs *inputs, struct error *err)
{
	struct ocount_group together = { 0 };
	size_t group = 0;
	int ret = list_inputs(planner->plan, metric, inputs, &together, err);

	if (!ret)
		ret = narrow_to_shared_kinds(planner, metric, inputs, err);
	if (!ret && !fits(planner, &together)) {
		char note[512];

		snprintf(
			note, sizeof(note),
			"the events of metric %.200s do not fit the counters together, so they take turns",
			metric->name);
		ocount_note(planner->plan, note);
		together.events.count = 0;
	}
	if (!ret && together.events.count)
		ret = assign(planner, &together, &group, err);
	vec_for_each(input, inputs) {
		if (has_event(&together, input->event))
			input->group = group;
		else if (!ret)
			ret = assign_alone(planner, input->event, &input->group, err);
	}
	vec_free(&together.events);
	return ret;
}

static int plan_all(struct planner *planner, struct error *err)
{
	struct ocount_plan *plan = planner->plan;

	for (size_t i = 0; i < plan->metrics.count; i++) {
		int ret;

		if (vec_push(&plan->metric_inputs, (struct ocount_inputs){ 0 }))
			return error_nomem(err);
		ret = plan_metric(planner, &plan->metrics.items[i], &plan->metric_inputs.items[i],
				  err);
		if (ret)
			return ret;
	}
	for (size_t i = 0; i < plan->events.count; i++) {
		struct ocount_input input = input_of(plan, i);
		int ret = assign_alone(planner, i, &input.group, err);

		if (ret)
			return ret;
		if (vec_push(&plan->event_inputs, input))
			return error_nomem(err);
	}
	return 0;
}

int ocount_groups_plan(struct ocount_plan *plan, struct event_catalog *catalog, struct error *err)
{
	struct planner planner = { .plan = plan, .catalog = catalog };
	int ret = 0;

	if (event_catalog_has_pmu(catalog) && file_read_long(WATCHDOG_PATH, 0))
		ret = event_catalog_parse(catalog, &planner.watchdog, "cycles", EVENT_COUNTING,
					  err);
	if (!ret)
		ret = plan_all(&planner, err);
	event_list_free(&planner.watchdog);
	return ret;
}
