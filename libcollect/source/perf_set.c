/* The kernel maps an inherited event only if it is bound to a CPU, so following tasks takes a
 * descriptor for each thread, CPU and event.
 */
#include "libcollect/source/perf_set.h"

#include <sys/epoll.h>
#include <sys/ioctl.h>

#include "events/open.h"
#include "libcollect/log.h"
#include "libcollect/machine.h"
#include "libcollect/scope/enclosure.h"
#include "libcollect/scope/family.h"
#include "libutil/proc.h"

#define ATTACH_ATTEMPTS 4
#define MOST_WAIT_KINDS 4
/* Each costs descriptors until the recording ends. */
#define MOST_REATTACHED 64
#define WHOLE_CPU UINT32_MAX

size_t perf_set_ring_size(const struct source_params *params, size_t usual)
{
	size_t size = getpagesize();

	while (size < usual)
		size *= 2;
	size >>= params->shrink;
	if (size < (size_t)getpagesize())
		return 0;
	return size;
}

static int open_in_group(const struct perf_set *set, struct perf_event_attr *attr, uint32_t task,
			 uint32_t cpu, int leader)
{
	if (task == WHOLE_CPU && set->cgroup >= 0)
		return event_open(attr, set->cgroup, cpu, leader, PERF_FLAG_PID_CGROUP);
	return event_open(attr, (pid_t)task, cpu, leader, 0);
}

static int open_with_leader(const struct perf_set *set, struct perf_kind *kind, uint32_t task,
			    uint32_t cpu, int *leader)
{
	struct perf_event_attr leading, led = kind->attr;
	int fd;

	event_fill_leader(kind->encoding, &kind->attr, &leading);
	fd = open_in_group(set, &leading, task, cpu, -1);
	if (fd < 0)
		return fd;
	*leader = fd;
	led.disabled = false;
	led.enable_on_exec = false;
	fd = open_in_group(set, &led, task, cpu, *leader);
	kind->attr.precise_ip = led.precise_ip;
	if (fd < 0) {
		close(*leader);
		*leader = -1;
	}
	return fd;
}

static int open_event(struct perf_set *set, struct perf_kind *kind, uint32_t task, uint32_t cpu,
		      int *leader)
{
	struct perf_event_attr *attr = &kind->attr;
	bool of_task = task != WHOLE_CPU;
	bool starts_itself = set->params.config->start_on_exec && !set->reattached;

	/* Newer kernels want privilege for a kernel chain even where there can be none. */
	attr->exclude_callchain_kernel = attr->exclude_kernel;
	attr->inherit = of_task;
	attr->enable_on_exec = of_task && starts_itself && !set->source.is_enclosed;
	*leader = -1;
	if (kind->encoding && event_needs_leader(kind->encoding, attr))
		return open_with_leader(set, kind, task, cpu, leader);
	return open_in_group(set, attr, task, cpu, -1);
}

/* Gives up what the kernel forbids or is too old for, one thing at a time. */
static int open_best(struct perf_set *set, struct perf_kind *kind, uint32_t task, uint32_t cpu,
		     int *leader)
{
	struct perf_event_attr *attr = &kind->attr;
	int fd = open_event(set, kind, task, cpu, leader);

	if (fd == -EINVAL && (attr->read_format & PERF_FORMAT_LOST)) {
		attr->read_format &= ~PERF_FORMAT_LOST;
		fd = open_event(set, kind, task, cpu, leader);
	}
	if (fd == -EINVAL && attr->PERF_ATTR_BUILD_ID) {
		attr->PERF_ATTR_BUILD_ID = 0;
		fd = open_event(set, kind, task, cpu, leader);
	}
	if (fd == -EACCES && !attr->exclude_kernel && !attr->exclude_user && event_user_only()) {
		attr->exclude_kernel = attr->exclude_hv = set->source.user_only = true;
		fd = open_event(set, kind, task, cpu, leader);
	}
	return fd;
}

static int no_lockable_memory(struct error *err)
{
	error_format(err, 0, "cannot lock enough memory for the kernel's sample buffers");
	error_remedy(
		err,
		"Raise the limit on locked memory (ulimit -l) or kernel.perf_event_mlock_kb, or end another profiler.");
	return -ENOBUFS;
}

static int join_ring(struct perf_set *set, struct perf_cpu *cpu, int fd, struct error *err)
{
	struct epoll_event wake = { .events = EPOLLIN | EPOLLET };
	int ret;

	if (cpu->ring.page) {
		if (ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, cpu->counters.items[0].fd))
			return error_sys(err, "cannot share the sample buffer of CPU %u",
					 cpu->number);
		return 0;
	}
	ret = perf_ring_map(&cpu->ring, fd, set->ring_bytes);
	if (ret == -EPERM || ret == -ENOMEM)
		return no_lockable_memory(err);
	/* The ring wakes every descriptor that shares it, even one whose task has exited. */
	if (ret || epoll_ctl(set->params.epoll, EPOLL_CTL_ADD, fd, &wake))
		return error_sys(err, "cannot map the sample buffer of CPU %u", cpu->number);
	return 0;
}

static void close_counter(const struct perf_counter *counter)
{
	close(counter->fd);
	cleanup_close(&counter->leader);
}

static int add_counter(struct perf_set *set, struct perf_cpu *cpu, struct perf_kind *kind,
		       uint32_t task, struct error *err)
{
	struct perf_counter counter = { .kind = kind - set->kinds.items,
					.is_enclosed = set->follows_tasks && task == WHOLE_CPU };
	struct event_attempt attempt = {
		.name = kind->name, .attr = &kind->attr, .pid = (pid_t)task, .cpu = cpu->number
	};
	uint64_t id;

	counter.fd = open_best(set, kind, task, cpu->number, &counter.leader);
	/* The thread has exited, or the CPU has gone offline. */
	if (counter.fd == -ESRCH || (counter.fd == -ENODEV && task == WHOLE_CPU && set->enabled))
		return 0;
	if (counter.fd == -ENOENT && set->cgroup >= 0 && !set->follows_tasks &&
	    kind->attr.type == PERF_TYPE_SOFTWARE) {
		error_format(err, 0, "the cgroup %s has no perf_event controller",
			     set->params.config->cgroup);
		error_remedy(
			err,
			"With cgroup v1, name a folder of that controller; with v2, enable any controller in the parent's cgroup.subtree_control, or use opctl's --source=module.");
		return -ENOENT;
	}
	if (counter.fd < 0)
		return event_open_explain(counter.fd, &attempt, err);
	if (vec_push(&cpu->counters, counter)) {
		close_counter(&counter);
		return error_nomem(err);
	}
	if ((kind->attr.sample_type & PERF_SAMPLE_IDENTIFIER) &&
	    (ioctl(counter.fd, PERF_EVENT_IOC_ID, &id) || map_put(&set->kind_by_id, id, kind)))
		return error_sys(err, "cannot tell the events apart");
	return join_ring(set, cpu, counter.fd, err);
}

static bool is_on(const struct perf_kind *kind, uint32_t cpu)
{
	return !kind->encoding || !kind->encoding->cpus.count ||
	       id_list_has(&kind->encoding->cpus, cpu);
}

static int add_counters(struct perf_set *set, struct perf_cpu *cpu, uint32_t task,
			struct error *err)
{
	int ret = 0;

	vec_for_each(kind, &set->kinds)
		if (!ret && is_on(kind, cpu->number))
			ret = add_counter(set, cpu, kind, task, err);
	return ret;
}

static void close_cpu(struct perf_cpu *cpu)
{
	perf_ring_unmap(&cpu->ring);
	vec_for_each(counter, &cpu->counters)
		close_counter(counter);
	vec_free(&cpu->counters);
	*cpu = (struct perf_cpu){ .number = cpu->number };
}

static void close_cpus(struct perf_set *set)
{
	vec_for_each(cpu, &set->cpus)
		close_cpu(cpu);
}

static int add_tasks(struct perf_set *set, const struct id_list *tasks, struct error *err)
{
	vec_for_each(task, tasks) {
		vec_for_each(cpu, &set->cpus) {
			int ret = add_counters(set, cpu, *task, err);

			if (ret)
				return ret;
		}
	}
	return 0;
}

static int add_whole_cpus(struct perf_set *set, struct error *err)
{
	uint32_t task = WHOLE_CPU;

	return add_tasks(set, &(struct id_list){ .items = &task, .count = 1 }, err);
}

/* Whatever the kernel has against it, the tasks' own counters can still do the work. */
static void try_enclosure(struct perf_set *set)
{
	struct error ignored;

	set->source.is_enclosed = set->cgroup >= 0 && !add_whole_cpus(set, &ignored);
	if (!set->source.is_enclosed)
		close_cpus(set);
}

/* So that the number that a refusal states is enough for the whole recording. */
static size_t kinds_in_all_sets(const struct perf_set *set)
{
	const struct collect_config *config = set->params.config;
	size_t kinds = config->off_cpu ? 1 + MOST_WAIT_KINDS : 1;

	vec_for_each(event, &config->events)
		kinds += event->encodings.count;
	return kinds;
}

static int attach_once(struct perf_set *set, const struct id_list *threads, struct error *err)
{
	int ret;

	close_cpus(set);
	ret = event_reserve_descriptors(threads->count * set->cpus.count * kinds_in_all_sets(set),
					err);
	if (ret)
		return ret;
	try_enclosure(set);
	return add_tasks(set, threads, err);
}

/* Replaces @threads with those that there are now, and returns how many of them are new. */
static size_t list_again(const struct perf_set *set, struct id_list *threads)
{
	struct id_list now = { 0 };
	struct error ignored;
	size_t newcomers = 0;

	family_list_threads(set->params.config, &now, &ignored);
	vec_for_each(thread, &now)
		if (!id_list_has(threads, *thread))
			newcomers++;
	vec_free(threads);
	*threads = now;
	return newcomers;
}

/* A thread that starts meanwhile may or may not have inherited the counters. Opening more for it
 * could count it twice, so the only sure way is to begin again.
 */
static int attach(struct perf_set *set, struct error *err)
{
	const struct collect_config *config = set->params.config;
	const struct log log = log_of(config);
	struct id_list threads = { 0 };
	size_t newcomers = 1;
	int ret = family_list_threads(config, &threads, err);

	for (int attempt = 0; !ret && newcomers && attempt < ATTACH_ATTEMPTS; attempt++) {
		ret = attach_once(set, &threads, err);
		newcomers = list_again(set, &threads);
	}
	if (!ret && newcomers)
		log_say(&log, COLLECT_DEBUG,
			"%zu threads started while attaching, and may go unsampled", newcomers);
	vec_free(&threads);
	return ret;
}

static bool covers(const struct perf_set *set, uint32_t cpu)
{
	const struct id_list *chosen = &set->params.config->cpus;

	return !set->is_narrowed || !chosen->count || id_list_has(chosen, cpu);
}

static int choose_cpus(struct perf_set *set, struct error *err)
{
	struct id_list cpus = { 0 };
	/* A task's event may be bound to a CPU that is offline, and counts there once it is back. */
	int ret = machine_cpus(set->follows_tasks ? "present" : "online", &cpus, err);

	vec_for_each(cpu, &cpus)
		if (!ret && covers(set, *cpu) &&
		    vec_push(&set->cpus, (struct perf_cpu){ .number = *cpu }))
			ret = error_nomem(err);
	vec_free(&cpus);
	return ret;
}

static int open_set(struct perf_set *set, struct error *err)
{
	const struct collect_config *config = set->params.config;
	int ret;

	if (!set->ring_bytes)
		return no_lockable_memory(err);
	if (set->is_narrowed && config->cgroup) {
		set->cgroup = machine_open_cgroup(config->cgroup, err);
		if (set->cgroup < 0)
			return set->cgroup;
	} else if (set->tries_enclosure && config->enclosure) {
		set->cgroup = enclosure_open(config->enclosure);
	}
	vec_for_each(kind, &set->kinds) {
		kind->attr.disabled = kind->attr.sample_id_all = kind->attr.use_clockid = true;
		kind->attr.clockid = CLOCK_MONOTONIC;
		kind->attr.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED |
					 PERF_FORMAT_TOTAL_TIME_RUNNING | PERF_FORMAT_LOST;
	}
	ret = choose_cpus(set, err);
	if (!ret)
		ret = event_reserve_descriptors(set->cpus.count * kinds_in_all_sets(set), err);
	if (ret)
		return ret;
	if (!set->follows_tasks)
		return add_whole_cpus(set, err);
	ret = attach(set, err);
	set->enabled = config->start_on_exec;
	/* No exec() starts a CPU's counter. The pipeline drops the samples that come before it. */
	if (!ret && set->enabled && set->source.is_enclosed)
		ret = perf_set_enable(&set->source, true, err);
	return ret;
}

int perf_set_open(struct perf_set *set, const struct perf_kind *kinds, size_t count,
		  struct error *err)
{
	int ret = 0;

	set->cgroup = -1;
	for (size_t i = 0; !ret && i < count; i++)
		if (vec_push(&set->kinds, kinds[i]))
			ret = error_nomem(err);
	if (!ret)
		ret = open_set(set, err);
	if (ret)
		perf_set_close(&set->source);
	return ret;
}

/* Those of its counters from number @first on that are in use. */
static int enable_cpu(const struct perf_set *set, const struct perf_cpu *cpu, size_t first,
		      struct error *err)
{
	unsigned long request = set->enabled ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE;

	for (size_t i = first; i < cpu->counters.count; i++) {
		const struct perf_counter *counter = &cpu->counters.items[i];
		int fd = counter->leader >= 0 ? counter->leader : counter->fd;

		if (counter->is_enclosed == set->source.is_enclosed && ioctl(fd, request, 0))
			return error_sys(err, "cannot %s the counters of CPU %u",
					 set->enabled ? "start" : "stop", cpu->number);
	}
	return 0;
}

int perf_set_enable(struct source *source, bool on, struct error *err)
{
	struct perf_set *set = (struct perf_set *)source;
	int ret = 0;

	set->enabled = on;
	for (size_t i = 0; !ret && i < set->cpus.count; i++)
		ret = enable_cpu(set, &set->cpus.items[i], 0, err);
	return ret;
}

void perf_set_leave_enclosure(struct source *source)
{
	bool was_enabled = ((struct perf_set *)source)->enabled;
	struct error ignored;

	if (!source->is_enclosed)
		return;
	perf_set_enable(source, false, &ignored);
	source->is_enclosed = false;
	perf_set_enable(source, was_enabled, &ignored);
}

bool perf_set_reattach(struct source *source, uint32_t pid)
{
	struct perf_set *set = (struct perf_set *)source;
	struct id_list threads = { 0 };
	struct error ignored;
	int ret;

	if (!set->follows_tasks)
		return true;
	if (set->reattached == MOST_REATTACHED)
		return false;
	set->reattached++;
	ret = proc_list_threads(pid, &threads, &ignored);
	vec_for_each(cpu, &set->cpus) {
		size_t first = cpu->counters.count;

		for (size_t i = 0; !ret && i < threads.count; i++)
			ret = add_counters(set, cpu, threads.items[i], &ignored);
		enable_cpu(set, cpu, first, &ignored);
	}
	vec_free(&threads);
	return !ret;
}

static int reopen_cpu(struct perf_set *set, struct perf_cpu *cpu, struct error *err)
{
	int ret;

	close_cpu(cpu);
	ret = add_counters(set, cpu, WHOLE_CPU, err);
	if (ret)
		return ret;
	return enable_cpu(set, cpu, 0, err);
}

int perf_set_renew_cgroup(struct source *source, struct error *err)
{
	struct perf_set *set = (struct perf_set *)source;
	int ret = 0, cgroup = machine_open_cgroup(set->params.config->cgroup, err);

	if (cgroup < 0)
		return cgroup;
	close(set->cgroup);
	set->cgroup = cgroup;
	for (size_t i = 0; !ret && i < set->cpus.count; i++)
		ret = reopen_cpu(set, &set->cpus.items[i], err);
	return ret;
}

/* Going offline ends a CPU's own events for good. */
int perf_set_cpu_online(struct source *source, uint32_t number, struct error *err)
{
	struct perf_set *set = (struct perf_set *)source;
	struct perf_cpu *cpu = NULL;

	if (!covers(set, number))
		return 0;
	if (set->follows_tasks) {
		perf_set_leave_enclosure(source);
		return 0;
	}
	vec_for_each(known, &set->cpus)
		if (known->number == number)
			cpu = known;
	if (!cpu && vec_push(&set->cpus, (struct perf_cpu){ .number = number }))
		return error_nomem(err);
	return reopen_cpu(set, cpu ?: &set->cpus.items[set->cpus.count - 1], err);
}

/* The identifier begins a sample and ends any other record. */
const struct perf_kind *perf_set_kind_of(const struct perf_set *set,
					 const struct perf_event_header *header)
{
	const uint64_t *words = (const uint64_t *)header;
	size_t at = header->type == PERF_RECORD_SAMPLE ? 1 : header->size / sizeof(*words) - 1;

	return set->kinds.count == 1 ? set->kinds.items : map_get(&set->kind_by_id, words[at]);
}

struct perf_reading perf_counter_read(const struct perf_counter *counter)
{
	struct perf_reading reading = { 0 };

	if (read(counter->fd, &reading, sizeof(reading)) <= 0)
		return (struct perf_reading){ 0 };
	return reading;
}

void perf_cpu_emit_losses(struct perf_cpu *cpu, uint64_t total, struct record_count as,
			  record_fn emit, void *ctx)
{
	struct record record = { .type = RECORD_LOSS, .count = as };

	if (total <= cpu->losses_emitted)
		return;
	record.count.count = total - cpu->losses_emitted;
	cpu->losses_emitted = total;
	emit(ctx, &record);
}

void perf_cpu_announce_losses(struct perf_cpu *cpu, uint64_t count, struct record_count as,
			      record_fn emit, void *ctx)
{
	cpu->losses_announced += count;
	perf_cpu_emit_losses(cpu, cpu->losses_announced, as, emit, ctx);
}

void perf_set_emit_losses(struct perf_set *set, struct record_count as, record_fn emit, void *ctx)
{
	vec_for_each(cpu, &set->cpus) {
		uint64_t lost = 0;

		vec_for_each(counter, &cpu->counters)
			lost += perf_counter_read(counter).lost;
		perf_cpu_emit_losses(cpu, lost, as, emit, ctx);
	}
}

void perf_set_close(struct source *source)
{
	struct perf_set *set = (struct perf_set *)source;

	close_cpus(set);
	vec_free(&set->cpus);
	vec_free(&set->kinds);
	map_free(&set->kind_by_id);
	cleanup_close(&set->cgroup);
	free(set);
}
