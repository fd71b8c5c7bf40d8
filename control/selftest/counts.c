/* Counts events of the calling thread, and holds the counts against a loop of known length. */
#include <inttypes.h>
#include <math.h>
#include <sched.h>

#include "control/selftest/selftest.h"
#include "events/open.h"

#define SHORT_TURNS 1000000
#define EXTRA_TURNS 20000000
/* Interrupts add an instruction or a branch each on many CPUs. */
#define SLACK 0.005

static void own_count_close(struct own_count *count)
{
	vec_for_each(fd, &count->fds)
		close(*fd);
	vec_free(&count->fds);
}

static int add_counter(struct own_count *count, const struct event *event,
		       const struct event_encoding *encoding, int cpu, struct error *err)
{
	struct perf_event_attr attr;
	const struct event_attempt attempt = { .name = event->name, .attr = &attr, .cpu = cpu };
	int fd;

	if (vec_reserve(&count->fds, count->fds.count + 1))
		return error_nomem(err);
	event_fill_attr(event, encoding, &attr);
	attr.precise_ip = 0;
	attr.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
	fd = event_open(&attr, 0, cpu, -1, 0);
	if (fd < 0)
		return event_open_explain(fd, &attempt, err);
	return vec_push(&count->fds, fd);
}

int own_count_start(struct own_count *count, const struct event *event, struct error *err)
{
	int ret = 0;

	vec_for_each(encoding, &event->encodings) {
		if (!ret && !encoding->needs_cpu)
			ret = add_counter(count, event, encoding, -1, err);
		vec_for_each(cpu, &encoding->cpus)
			if (!ret && encoding->needs_cpu)
				ret = add_counter(count, event, encoding, (int)*cpu, err);
	}
	if (ret)
		own_count_close(count);
	return ret;
}

int own_count_finish(struct own_count *count, uint64_t *total, struct error *err)
{
	uint64_t enabled = 0, running = 0;
	int ret = 0;

	*total = 0;
	vec_for_each(fd, &count->fds) {
		struct {
			uint64_t value;
			uint64_t enabled;
			uint64_t running;
		} reading = { 0 };

		if (read(*fd, &reading, sizeof(reading)) < 0)
			ret = error_sys(err, "cannot read a counter");
		*total += reading.value;
		running += reading.running;
		enabled = MAX(enabled, reading.enabled);
	}
	own_count_close(count);
	if (!ret && (double)running < 0.99 * (double)enabled)
		return error_set(err, EBUSY, "other programs are using the counters");
	return ret;
}

static int count_loop(const struct event *event, const struct event_encoding *encoding, int cpu,
		      uint64_t turns, uint64_t *total, struct error *err)
{
	struct own_count count = { 0 };
	int ret = add_counter(&count, event, encoding, cpu, err);

	if (ret) {
		own_count_close(&count);
		return ret;
	}
	workload_loop(turns);
	return own_count_finish(&count, total, err);
}

/* Moves this thread to one of @cpus, of which an empty list has all. Returns it, or -1. */
static int pin(const struct id_list *cpus, const cpu_set_t *allowed)
{
	for (int cpu = 0; cpu < CPU_SETSIZE; cpu++) {
		cpu_set_t one;

		if (!CPU_ISSET(cpu, allowed) || (cpus->count && !id_list_has(cpus, cpu)))
			continue;
		CPU_ZERO(&one);
		CPU_SET(cpu, &one);
		if (!sched_setaffinity(0, sizeof(one), &one))
			return cpu;
	}
	return -1;
}

/* The difference of two runs leaves out all but the loop. */
static void compare_runs(const struct event *event, const struct event_encoding *encoding, int cpu,
			 unsigned int per_turn, struct finding *finding)
{
	double wanted = (double)EXTRA_TURNS * per_turn, got;
	uint64_t in_short = 0, in_long = 0;
	struct error err;
	int ret = count_loop(event, encoding, cpu, SHORT_TURNS, &in_short, &err);

	if (!ret)
		ret = count_loop(event, encoding, cpu, SHORT_TURNS + EXTRA_TURNS, &in_long, &err);
	if (ret) {
		finding_set_error(finding, ret, &err);
		return;
	}
	got = (double)in_long - (double)in_short;
	finding_set(finding, fabs(got - wanted) <= SLACK * wanted ? VERDICT_PASS : VERDICT_FAIL,
		    "%.0f counted of %.0f, on CPU %d", got, wanted, cpu);
}

void check_count(const struct event *event, const struct event_encoding *encoding,
		 unsigned int per_turn, struct finding *finding)
{
	cpu_set_t allowed;
	int cpu = -1;

	if (!workload_loop(1)) {
		finding_set(finding, VERDICT_SKIP, "there is no known loop for this architecture");
		return;
	}
	if (!sched_getaffinity(0, sizeof(allowed), &allowed))
		cpu = pin(&encoding->cpus, &allowed);
	if (cpu < 0) {
		finding_set(finding, VERDICT_SKIP,
			    "this process cannot move to a core of one kind");
		return;
	}
	compare_runs(event, encoding, cpu, per_turn, finding);
	sched_setaffinity(0, sizeof(allowed), &allowed);
}
