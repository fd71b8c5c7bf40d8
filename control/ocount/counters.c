/* Opens a counter for each event on each task or CPU, and reads them into rows. */
#include <inttypes.h>

#include "control/ocount/ocount.h"
#include "events/open.h"
#include "libutil/cli.h"
#include "libutil/proc.h"

/* In the order of their events, then of their tasks or CPUs. */
struct counter {
	size_t event;
	uint32_t id;
	int fd;
	struct ocount_reading total;
};

struct ocount_counters {
	const struct ocount_plan *plan;
	pid_t child;
	struct id_list ids; /* the tasks or CPUs */
	size_t descriptors;
	VEC(struct counter) open;
	VEC(struct ocount_reading) news; /* for each counter, since the read before */
	uint64_t read_at;
};

static int list_ids(struct ocount_counters *counters, struct error *err)
{
	const struct ocount_plan *plan = counters->plan;
	int ret = counters->child ? vec_push(&counters->ids, counters->child) : 0;

	vec_for_each(id, &plan->ids)
		ret = ret ?:
			      plan->target == OCOUNT_PROCESSES ?
			      proc_list_threads(*id, &counters->ids, err) :
			      vec_push(&counters->ids, *id);
	id_list_tidy(&counters->ids);
	return ret == -ENOMEM ? error_nomem(err) : ret;
}

static int open_counter(struct ocount_counters *counters, size_t index,
			const struct event_encoding *encoding, uint32_t id, struct error *err)
{
	const struct ocount_plan *plan = counters->plan;
	bool on_cpu = ocount_counts_cpus(plan);
	struct perf_event_attr attr;
	const struct event_attempt attempt = { plan->labels.items[index], &attr,
					       on_cpu ? -1 : (pid_t)id, on_cpu ? (int)id : -1,
					       counters->descriptors };
	int fd;

	if (on_cpu && encoding->cpus.count && !id_list_has(&encoding->cpus, id))
		return 0;
	event_fill_attr(&plan->events.items[index], encoding, &attr);
	attr.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
	attr.inherit = plan->target == OCOUNT_COMMAND || plan->target == OCOUNT_PROCESSES;
	attr.disabled = attr.enable_on_exec = !!counters->child;
	fd = event_open(&attr, attempt.pid, attempt.cpu, -1, 0);
	if (plan->verbose)
		cli_note("%s: type %" PRIu32 ", config 0x%" PRIx64 ", config1 0x%" PRIx64
			 ", pid %d, CPU %d: %s",
			 attempt.name, encoding->type, encoding->config, encoding->config1,
			 attempt.pid, attempt.cpu, fd < 0 ? strerror(-fd) : "open");
	/* A thread may end between being listed and being counted. */
	if (fd == -ESRCH && plan->target == OCOUNT_PROCESSES)
		return 0;
	if (fd < 0)
		return event_open_explain(fd, &attempt, err);
	if (!vec_push(&counters->open, (struct counter){ .event = index, .id = id, .fd = fd }))
		return 0;
	close(fd);
	return error_nomem(err);
}

static int open_event(struct ocount_counters *counters, size_t index, struct error *err)
{
	const struct event *event = &counters->plan->events.items[index];
	size_t before = counters->open.count;

	if (event->encodings.items[0].is_uncore && !ocount_counts_cpus(counters->plan)) {
		error_format(err, 0, "event %s counts for a whole package, not for a task",
			     event->name);
		error_remedy(err, "Use --system-wide.");
		return -EINVAL;
	}
	vec_for_each(id, &counters->ids) {
		vec_for_each(encoding, &event->encodings) {
			int ret = open_counter(counters, index, encoding, *id, err);

			if (ret)
				return ret;
		}
	}
	if (counters->open.count > before)
		return 0;
	if (ocount_counts_cpus(counters->plan))
		return error_set(err, ENODEV, "none of these CPUs has event %s", event->name);
	return error_set(err, ESRCH, "the processes have already ended");
}

static int open_all(struct ocount_counters *counters, struct error *err)
{
	const struct event_list *events = &counters->plan->events;
	int ret = list_ids(counters, err);

	vec_for_each(event, events)
		counters->descriptors += event->encodings.count * counters->ids.count;
	/* A command needs few, and its next run would inherit a raised limit. */
	if (!ret && !counters->child)
		ret = event_reserve_descriptors(counters->descriptors, err);
	for (size_t i = 0; !ret && i < events->count; i++)
		ret = open_event(counters, i, err);
	if (!ret && vec_reserve(&counters->news, counters->open.count))
		ret = error_nomem(err);
	return ret;
}

static int take_readings(struct ocount_counters *counters, struct error *err)
{
	struct ocount_reading *news = counters->news.items, now;

	counters->read_at = clock_ns(CLOCK_MONOTONIC);
	vec_for_each(counter, &counters->open) {
		if (read(counter->fd, &now, sizeof(now)) != sizeof(now))
			return error_sys(err, "cannot read event %s",
					 counters->plan->labels.items[counter->event]);
		*news++ = (struct ocount_reading){ now.value - counter->total.value,
						   now.enabled - counter->total.enabled,
						   now.running - counter->total.running };
		counter->total = now;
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
	/* Opening takes a while; a first reading gives all counters the same start. */
	ret = open_all(counters, err) ?: take_readings(counters, err);
	if (ret) {
		ocount_counters_close(counters);
		return ret;
	}
	*out = counters;
	return 0;
}

int ocount_counters_read(struct ocount_counters *counters, struct ocount_result *result,
			 struct error *err)
{
	const struct ocount_plan *plan = counters->plan;
	const struct counter *open = counters->open.items;
	size_t count = counters->open.count, next;
	uint64_t since = counters->read_at;
	struct ocount_sum sum = { 0 };
	int ret = take_readings(counters, err);

	if (ret)
		return ret;
	result->runs = 1;
	result->duration_ns = (double)(counters->read_at - since);
	for (size_t at = 0; at < count && !ret; at = next) {
		for (next = at; next < count && open[next].event == open[at].event &&
				open[next].id == open[at].id;)
			next++;
		ocount_sum_add(&sum, counters->news.items + at, next - at);
		if (!plan->separate && next < count && open[next].event == open[at].event)
			continue;
		ret = vec_push(&result->rows,
			       ocount_sum_row(&sum, plan->labels.items[open[at].event],
					      plan->separate ? open[at].id : OCOUNT_NO_ID));
		sum = (struct ocount_sum){ 0 };
	}
	return ret || ocount_result_add_metrics(result, &plan->metrics) ? error_nomem(err) : 0;
}

void ocount_counters_close(struct ocount_counters *counters)
{
	if (!counters)
		return;
	vec_for_each(counter, &counters->open)
		close(counter->fd);
	vec_free(&counters->open);
	vec_free(&counters->news);
	vec_free(&counters->ids);
	free(counters);
}
