/* Opens the plan's groups on each task or CPU, and reads them into rows. */
#include <inttypes.h>
#include <math.h>
#include <sys/ioctl.h>

#include "control/ocount/ocount.h"
#include "events/open.h"
#include "libutil/cli.h"
#include "libutil/proc.h"

/* In a counter's event: it only leads others, or it times a task's stay on one CPU. */
#define ONLY_LEADS SIZE_MAX
#define TIMES_STAY (SIZE_MAX - 1)

struct counter {
	size_t event;
	size_t group;
	uint32_t core_kind;
	int fd;
	struct ocount_reading total;
	struct ocount_reading news; /* since the read before */
};

/* A task or a CPU. */
struct target {
	uint32_t id;
	VEC(struct counter) counters;
};

struct ocount_counters {
	const struct ocount_plan *plan;
	pid_t child;
	VEC(struct target) targets;
	size_t descriptors;
	uint64_t read_at;
};

/* Where a counter is opened. */
struct site {
	struct target *target;
	int cpu; /* or -1 */
	int leader; /* a descriptor, or -1 */
};

static int list_targets(struct ocount_counters *counters, struct error *err)
{
	const struct ocount_plan *plan = counters->plan;
	struct id_list ids = { 0 };
	int ret = 0;

	if (counters->child)
		ret = vec_push(&ids, counters->child);
	for (size_t i = 0; i < plan->ids.count && !ret; i++) {
		if (plan->target == OCOUNT_PROCESSES)
			ret = proc_list_threads(plan->ids.items[i], &ids, err);
		else
			ret = vec_push(&ids, plan->ids.items[i]);
	}
	id_list_tidy(&ids);
	for (size_t i = 0; i < ids.count && !ret; i++)
		ret = vec_push(&counters->targets, (struct target){ .id = ids.items[i] });
	vec_free(&ids);
	return ret == -ENOMEM ? error_nomem(err) : ret;
}

/* A leader opens stopped. -ESRCH if the task has ended. */
static int open_counter(const struct ocount_counters *counters, const struct site *site,
			const char *name, struct perf_event_attr *attr, struct counter counter,
			struct error *err)
{
	const struct ocount_plan *plan = counters->plan;
	const struct event_attempt attempt = {
		.name = name,
		.attr = attr,
		.pid = ocount_counts_cpus(plan) ? -1 : (pid_t)site->target->id,
		.cpu = site->cpu,
		.descriptors = counters->descriptors,
	};

	attr->read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
	attr->inherit = plan->target == OCOUNT_COMMAND || plan->target == OCOUNT_PROCESSES;
	attr->disabled = site->leader < 0;
	attr->enable_on_exec = attr->disabled && counters->child;
	counter.fd = event_open(attr, attempt.pid, attempt.cpu, site->leader, 0);
	if (plan->verbose)
		cli_note("%s: type %" PRIu32 ", config 0x%" PRIx64 ", config1 0x%" PRIx64
			 ", pid %d, CPU %d: %s",
			 name, attr->type, (uint64_t)attr->config, (uint64_t)attr->config1,
			 attempt.pid, attempt.cpu, counter.fd < 0 ? strerror(-counter.fd) : "open");
	if (counter.fd < 0)
		return event_open_explain(counter.fd, &attempt, err);
	if (!vec_push(&site->target->counters, counter))
		return 0;
	close(counter.fd);
	return error_nomem(err);
}

static int last_opened(const struct target *target)
{
	return target->counters.items[target->counters.count - 1].fd;
}

/* Only once a group is whole: the slots counter must start from 0 with those that it leads. */
static int start(const struct ocount_counters *counters, int leader, struct error *err)
{
	if (!counters->child && ioctl(leader, PERF_EVENT_IOC_ENABLE, 0))
		return error_sys(err, "cannot start the counters");
	return 0;
}

static int open_lineup(const struct ocount_counters *counters, size_t group,
		       const struct ocount_lineup *lineup, struct site site, struct error *err)
{
	const struct ocount_plan *plan = counters->plan;

	for (size_t i = 0; i < lineup->count; i++) {
		size_t event = plan->groups.items[group].events.items[lineup->members[i]];
		bool only_leads = i == 0 && lineup->adds_leader;
		const struct counter counter = {
			.event = only_leads ? ONLY_LEADS : event,
			.group = group,
			.core_kind = lineup->encodings[i]->core_kind,
		};
		struct perf_event_attr attr;
		int ret;

		event_fill_attr(&plan->events.items[event], lineup->encodings[i], &attr);
		ret = open_counter(counters, &site,
				   only_leads ? "slots" : plan->labels.items[event], &attr, counter,
				   err);
		if (ret)
			return ret;
		if (i == 0)
			site.leader = last_opened(site.target);
	}
	return start(counters, site.leader, err);
}

static bool needs_cpu(const struct ocount_lineup *lineup)
{
	for (size_t i = 0; i < lineup->count; i++)
		if (lineup->encodings[i]->needs_cpu)
			return true;
	return false;
}

static int open_on_target(const struct ocount_counters *counters, size_t group,
			  const struct ocount_lineup *lineup, struct target *target,
			  struct error *err)
{
	const struct id_list *cpus = &lineup->encodings[0]->cpus;
	struct site site = { .target = target, .cpu = -1, .leader = -1 };
	int ret = 0;

	if (ocount_counts_cpus(counters->plan)) {
		if (cpus->count && !id_list_has(cpus, target->id))
			return 0;
		site.cpu = (int)target->id;
		return open_lineup(counters, group, lineup, site, err);
	}
	if (!needs_cpu(lineup))
		return open_lineup(counters, group, lineup, site, err);
	for (size_t i = 0; i < cpus->count && !ret; i++) {
		site.cpu = (int)cpus->items[i];
		ret = open_lineup(counters, group, lineup, site, err);
	}
	return ret;
}

/* A thread may end between being listed and being counted. */
static bool is_failure(const struct ocount_plan *plan, int ret)
{
	return ret && (ret != -ESRCH || plan->target != OCOUNT_PROCESSES);
}

static int open_on_kind(struct ocount_counters *counters, size_t group, uint32_t core_kind,
			struct error *err)
{
	const struct ocount_plan *plan = counters->plan;
	struct ocount_lineup lineup;

	ocount_group_line_up(&plan->events, &plan->groups.items[group], core_kind, &lineup);
	if (!lineup.count)
		return 0;
	vec_for_each(target, &counters->targets) {
		int ret = open_on_target(counters, group, &lineup, target, err);

		if (is_failure(plan, ret))
			return ret;
	}
	return 0;
}

static int open_group(struct ocount_counters *counters, size_t group, struct error *err)
{
	int ret = open_on_kind(counters, group, 0, err);

	for (uint32_t kind = 1; kind && !ret; kind <<= 1)
		ret = open_on_kind(counters, group, kind, err);
	return ret;
}

/* A task's counter on one kind of core stands still both while it waits its turn and while the
 * task is on another kind. Only the first is to be scaled up, so the stay on each CPU is timed.
 */
static int time_stays(struct ocount_counters *counters, const struct event_encoding *encoding,
		      struct error *err)
{
	const struct counter counter = { .event = TIMES_STAY, .core_kind = encoding->core_kind };

	vec_for_each(target, &counters->targets) {
		vec_for_each(cpu, &encoding->cpus) {
			const struct site site = { .target = target,
						   .cpu = (int)*cpu,
						   .leader = -1 };
			struct perf_event_attr attr = {
				.size = sizeof(attr),
				.type = PERF_TYPE_SOFTWARE,
				.config = PERF_COUNT_SW_DUMMY,
				.exclude_kernel = true,
				.exclude_hv = true,
			};
			int ret = open_counter(counters, &site, "dummy", &attr, counter, err);

			if (!ret)
				ret = start(counters, last_opened(target), err);
			if (is_failure(counters->plan, ret))
				return ret;
		}
	}
	return 0;
}

static int open_stay_timers(struct ocount_counters *counters, struct error *err)
{
	uint32_t timed = 0;

	if (ocount_counts_cpus(counters->plan))
		return 0;
	vec_for_each(event, &counters->plan->events) {
		vec_for_each(encoding, &event->encodings) {
			int ret;

			if (!event->missing_kinds || encoding->core_kind & timed)
				continue;
			timed |= encoding->core_kind;
			ret = time_stays(counters, encoding, err);
			if (ret)
				return ret;
		}
	}
	return 0;
}

static bool takes(const struct ocount_input *input, const struct counter *counter)
{
	return counter->event == input->event && counter->group == input->group &&
	       (!input->core_kinds || input->core_kinds & counter->core_kind);
}

static bool is_counted_on(const struct target *target, const struct ocount_input *input)
{
	vec_for_each(counter, &target->counters)
		if (takes(input, counter))
			return true;
	return false;
}

static int check_opened(const struct ocount_counters *counters, const struct ocount_input *input,
			struct error *err)
{
	vec_for_each(target, &counters->targets)
		if (is_counted_on(target, input))
			return 0;
	if (ocount_counts_cpus(counters->plan))
		return error_set(err, ENODEV, "none of these CPUs has event %s",
				 counters->plan->events.items[input->event].name);
	return error_set(err, ESRCH, "the processes have already ended");
}

static int check_scope(const struct ocount_plan *plan, struct error *err)
{
	vec_for_each(event, &plan->events) {
		if (!event->encodings.items[0].is_uncore || ocount_counts_cpus(plan))
			continue;
		error_format(err, 0, "event %s counts for a whole package, not for a task",
			     event->name);
		error_remedy(err, "Use --system-wide.");
		return -EINVAL;
	}
	return 0;
}

/* At most. */
static size_t descriptors_for_each_target(const struct ocount_plan *plan)
{
	size_t count = 0;

	vec_for_each(group, &plan->groups) {
		vec_for_each(index, &group->events) {
			const struct event *event = &plan->events.items[*index];

			vec_for_each(encoding, &event->encodings) {
				count += encoding->leader == EVENT_LEADER_SLOTS ? 2 : 1;
				if (!ocount_counts_cpus(plan) &&
				    (encoding->needs_cpu || event->missing_kinds))
					count += encoding->cpus.count;
			}
		}
	}
	return count;
}

static int open_all(struct ocount_counters *counters, struct error *err)
{
	const struct ocount_plan *plan = counters->plan;
	int ret = check_scope(plan, err);

	if (!ret)
		ret = list_targets(counters, err);
	counters->descriptors = descriptors_for_each_target(plan) * counters->targets.count;
	/* A command needs few, and its next run would inherit a raised limit. */
	if (!ret && !counters->child)
		ret = event_reserve_descriptors(counters->descriptors, err);
	for (size_t i = 0; !ret && i < plan->groups.count; i++)
		ret = open_group(counters, i, err);
	if (!ret)
		ret = open_stay_timers(counters, err);
	for (size_t i = 0; !ret && i < plan->event_inputs.count; i++)
		ret = check_opened(counters, &plan->event_inputs.items[i], err);
	return ret;
}

static int take_readings(struct ocount_counters *counters, struct error *err)
{
	counters->read_at = clock_ns(CLOCK_MONOTONIC);
	vec_for_each(target, &counters->targets) {
		vec_for_each(counter, &target->counters) {
			struct ocount_reading now;

			if (read(counter->fd, &now, sizeof(now)) != sizeof(now))
				return error_sys(err, "cannot read the counters");
			counter->news = (struct ocount_reading){
				.value = now.value - counter->total.value,
				.enabled = now.enabled - counter->total.enabled,
				.running = now.running - counter->total.running,
			};
			counter->total = now;
		}
	}
	return 0;
}

int ocount_counters_open(struct ocount_counters **out, const struct ocount_plan *plan, pid_t child,
			 struct error *err)
{
	struct ocount_counters *counters = calloc(1, sizeof(*counters));
	int ret;

	if (!counters)
		return error_nomem(err);
	counters->plan = plan;
	counters->child = child;
	ret = open_all(counters, err);
	/* Opening takes a while; a first reading gives all counters the same start. */
	if (!ret)
		ret = take_readings(counters, err);
	if (ret) {
		ocount_counters_close(counters);
		return ret;
	}
	*out = counters;
	return 0;
}

static struct ocount_reading reading_of(const struct ocount_plan *plan, const struct target *target,
					const struct ocount_input *input)
{
	struct ocount_reading reading = { 0 };
	uint64_t stay = 0;

	vec_for_each(counter, &target->counters) {
		if (takes(input, counter))
			ocount_reading_join(&reading, &counter->news);
		else if (counter->event == TIMES_STAY && counter->core_kind & input->core_kinds)
			stay += counter->news.running;
	}
	if (input->core_kinds && !ocount_counts_cpus(plan))
		reading.enabled = stay;
	return reading;
}

/* Some of the targets, whose counts make one row. */
struct span {
	const struct target *items;
	size_t count;
	uint32_t id;
};

static struct span span_at(const struct ocount_counters *counters, size_t index)
{
	const struct target *target = &counters->targets.items[index];

	if (counters->plan->separate)
		return (struct span){ .items = target, .count = 1, .id = target->id };
	return (struct span){ .items = target,
			      .count = counters->targets.count,
			      .id = OCOUNT_NO_ID };
}

/* False, with an unknown value, if none of @span counts it. */
static bool read_row(const struct ocount_plan *plan, const struct span *span,
		     const struct ocount_input *input, struct ocount_row *row)
{
	struct ocount_sum sum = { 0 };
	bool is_counted = false;

	vec_for_each(target, span) {
		struct ocount_reading reading;

		if (!is_counted_on(target, input))
			continue;
		reading = reading_of(plan, target, input);
		ocount_sum_add(&sum, &reading);
		is_counted = true;
	}
	*row = ocount_sum_row(&sum, plan->labels.items[input->event], span->id);
	if (!is_counted)
		row->value = NAN;
	return is_counted;
}

static int add_metric_row(const struct ocount_plan *plan, const struct span *span, size_t index,
			  struct ocount_result *result)
{
	const struct ocount_inputs *inputs = &plan->metric_inputs.items[index];
	AUTO_FREE struct ocount_row *events = calloc(inputs->count + 1, sizeof(*events));
	struct ocount_row row;

	if (!events)
		return -ENOMEM;
	for (size_t i = 0; i < inputs->count; i++)
		read_row(plan, span, &inputs->items[i], &events[i]);
	if (ocount_metric_row(&plan->metrics.items[index], events, &row))
		return -ENOMEM;
	row.id = span->id;
	return vec_push(&result->rows, row);
}

int ocount_counters_read(struct ocount_counters *counters, struct ocount_result *result,
			 struct error *err)
{
	const struct ocount_plan *plan = counters->plan;
	size_t spans = plan->separate ? counters->targets.count : 1;
	uint64_t since = counters->read_at;
	int ret = take_readings(counters, err);

	if (ret)
		return ret;
	result->runs = 1;
	result->duration_ns = (double)(counters->read_at - since);
	vec_for_each(input, &plan->event_inputs) {
		for (size_t i = 0; i < spans; i++) {
			const struct span span = span_at(counters, i);
			struct ocount_row row;

			if (read_row(plan, &span, input, &row) && vec_push(&result->rows, row))
				return error_nomem(err);
		}
	}
	for (size_t metric = 0; metric < plan->metrics.count; metric++) {
		for (size_t i = 0; i < spans; i++) {
			const struct span span = span_at(counters, i);

			/* The thread ended before it could be counted. */
			if (plan->separate && !counters->targets.items[i].counters.count)
				continue;
			if (add_metric_row(plan, &span, metric, result))
				return error_nomem(err);
		}
	}
	return 0;
}

uint64_t ocount_counters_followed_ns(const struct ocount_counters *counters)
{
	uint64_t longest = 0;

	vec_for_each(counter, &counters->targets.items[0].counters) {
		struct ocount_reading now;

		if (read(counter->fd, &now, sizeof(now)) == sizeof(now))
			longest = MAX(longest, now.enabled);
	}
	return longest;
}

void ocount_counters_close(struct ocount_counters *counters)
{
	if (!counters)
		return;
	vec_for_each(target, &counters->targets) {
		vec_for_each(counter, &target->counters)
			close(counter->fd);
		vec_free(&target->counters);
	}
	vec_free(&counters->targets);
	free(counters);
}
