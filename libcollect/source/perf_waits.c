/* Context switches, and the stacks at which threads block and are woken.
 *
 * A switch costs the kernel little to record, so all are, and they give each wait's length. A stack
 * costs ten times as much, so those come from a second set of events that is turned off while a
 * program switches faster than the configured rate. A wait may then lack its stack, but not its time.
 */
#include <traceevent/event-parse.h>

#include "libcollect/log.h"
#include "libcollect/machine.h"
#include "libcollect/source/perf_decode.h"
#include "libcollect/source/perf_set.h"
#include "libutil/file.h"

#define SWITCH_RING_BYTES (1 << 20)
#define STACK_RING_BYTES (8 << 20)
#define STACK_RINGS_MOST (128 << 20)
#define STACK_BYTES (16 << 10)
#define WAKER_STACK_BYTES (8 << 10)
#define LARGEST_SWITCH 64
/* Once the allowance is spent, it grows for this long before stacks are taken again. */
#define REST_NS (50 * NS_PER_MS)
#define WAKING_FORMAT "/sys/kernel/tracing/events/sched/sched_waking/format"
#define QUEUE_FORMAT "/sys/kernel/tracing/events/block/block_bio_queue/format"

#define NO_STACKS                                                                                \
	"only waits over 40 ms have a stack and a class, and wakers are unknown: the rest need " \
	"root, CAP_PERFMON or kernel.perf_event_paranoid at 1"
#define NO_WAKINGS                                                                              \
	"wakers and disk devices are unknown, and a wait includes the delay before its thread " \
	"ran again: those need root, tracefs at /sys/kernel/tracing and no PID namespace"

/* In perf_kind.event. */
enum stack_kind {
	BLOCKING,
	WAKING,
	QUEUEING,
	STACK_KINDS
};

struct wait_source {
	struct source source;
	struct perf_set *switches;
	struct perf_set *stacks; /* NULL if the kernel refuses them */
	uint32_t field_at[STACK_KINDS]; /* where a tracepoint has its one field of interest */
	bool on;
	bool was_on; /* as the pipeline was last told */
	uint64_t changed_at;
	bool resting;
	double allowance; /* stacks; at most a second's worth */
	uint64_t allowance_at;
};

struct draining {
	struct wait_source *waits;
	struct perf_cpu *cpu; /* whose switches are being read */
	record_fn emit;
	void *ctx;
	uint64_t latest;
};

static const struct record_count switches_lost = { .event = RECORD_ANY_EVENT,
						   .what = DB_LOSS_SWITCHES };

static void emit_watching(const struct draining *draining, uint64_t time, bool on)
{
	draining->emit(draining->ctx,
		       &(struct record){ .type = RECORD_WATCHING, .time = time, .is_on = on });
}

static void handle_switch(void *ctx, const struct perf_event_header *header)
{
	struct draining *draining = ctx;
	struct perf_decoded decoded;
	struct record *record = &decoded.record;

	if (perf_decode(&draining->waits->switches->kinds.items->attr, header, &decoded) <= 0)
		return;
	if (record->type == RECORD_LOSS) {
		perf_cpu_announce_losses(draining->cpu, record->count.count, switches_lost,
					 draining->emit, draining->ctx);
		return;
	}
	draining->latest = record->time;
	draining->emit(draining->ctx, record);
}

static void handle_stack(void *ctx, const struct perf_event_header *header)
{
	static const enum record_type types[] = {
		[BLOCKING] = RECORD_BLOCKING,
		[WAKING] = RECORD_WAKING,
		[QUEUEING] = RECORD_QUEUEING,
	};
	struct draining *draining = ctx;
	struct wait_source *waits = draining->waits;
	const struct perf_kind *kind = perf_set_kind_of(waits->stacks, header);
	struct perf_decoded decoded;
	struct record *record = &decoded.record;

	if (!kind || header->type != PERF_RECORD_SAMPLE ||
	    perf_decode(&kind->attr, header, &decoded) <= 0)
		return;
	record->type = types[kind->event];
	if (kind->event != BLOCKING) {
		uint32_t *field =
			kind->event == WAKING ? &record->wait.woken_tid : &record->wait.device;
		size_t at = waits->field_at[kind->event];

		if (decoded.raw_size < at + sizeof(*field))
			return;
		memcpy(field, (const char *)decoded.raw + at, sizeof(*field));
	}
	if (kind->event == BLOCKING)
		waits->allowance--;
	draining->emit(draining->ctx, record);
}

static void ration_stacks(struct wait_source *waits)
{
	double rate = waits->stacks->params.config->wait_stack_rate;
	uint64_t now = machine_clock();
	struct error ignored;
	bool must_rest;

	waits->allowance =
		MIN(rate, waits->allowance + rate * (now - waits->allowance_at) / NS_PER_SEC);
	waits->allowance_at = now;
	if (waits->resting)
		must_rest = waits->allowance < rate * REST_NS / NS_PER_SEC;
	else
		must_rest = waits->allowance <= 0;
	if (!waits->on || must_rest == waits->resting)
		return;
	waits->resting = must_rest;
	perf_set_enable(&waits->stacks->source, !waits->resting, &ignored);
}

static void drain(struct source *source, record_fn emit, void *ctx)
{
	struct wait_source *waits = (struct wait_source *)source;
	struct draining draining = { .waits = waits, .emit = emit, .ctx = ctx };

	if (waits->on != waits->was_on)
		emit_watching(&draining, waits->changed_at, waits->on);
	waits->was_on = waits->on;
	if (waits->stacks) {
		vec_for_each(cpu, &waits->stacks->cpus)
			if (cpu->ring.page)
				perf_ring_drain(&cpu->ring, handle_stack, &draining);
		ration_stacks(waits);
	}
	vec_for_each(cpu, &waits->switches->cpus) {
		draining.cpu = cpu;
		if (!cpu->ring.page ||
		    perf_ring_drain(&cpu->ring, handle_switch, &draining) >= LARGEST_SWITCH)
			continue;
		/* The ring was full, so a wait that seems to span this time may be several. */
		emit_watching(&draining, draining.latest, false);
		emit_watching(&draining, machine_clock(), waits->on);
	}
}

static void report_counts(struct source *source, record_fn emit, void *ctx)
{
	perf_set_emit_losses(((struct wait_source *)source)->switches, switches_lost, emit, ctx);
}

static int enable(struct source *source, bool on, struct error *err)
{
	struct wait_source *waits = (struct wait_source *)source;
	uint64_t before = machine_clock();
	int ret = perf_set_enable(&waits->switches->source, on, err);

	waits->on = on;
	waits->changed_at = on ? machine_clock() : before;
	waits->resting = false;
	if (ret || !waits->stacks)
		return ret;
	return perf_set_enable(&waits->stacks->source, on, err);
}

static int cpu_online(struct source *source, uint32_t cpu, struct error *err)
{
	struct wait_source *waits = (struct wait_source *)source;
	int ret = perf_set_cpu_online(&waits->switches->source, cpu, err);

	if (ret || !waits->stacks)
		return ret;
	return perf_set_cpu_online(&waits->stacks->source, cpu, err);
}

static int renew_cgroup(struct source *source, struct error *err)
{
	struct wait_source *waits = (struct wait_source *)source;
	int ret = perf_set_renew_cgroup(&waits->switches->source, err);

	if (ret || !waits->stacks)
		return ret;
	return perf_set_renew_cgroup(&waits->stacks->source, err);
}

static bool reattach(struct source *source, uint32_t pid)
{
	struct wait_source *waits = (struct wait_source *)source;

	if (waits->stacks)
		perf_set_reattach(&waits->stacks->source, pid);
	return perf_set_reattach(&waits->switches->source, pid);
}

static void close_waits(struct source *source)
{
	struct wait_source *waits = (struct wait_source *)source;

	if (waits->switches)
		perf_set_close(&waits->switches->source);
	if (waits->stacks)
		perf_set_close(&waits->stacks->source);
	free(waits);
}

static int open_set(struct perf_set **out, const struct source_params *params, size_t ring_bytes,
		    struct perf_kind *kinds, size_t count, struct error *err)
{
	struct perf_set *set = calloc(1, sizeof(*set));
	int ret;

	if (!set)
		return error_nomem(err);
	set->params = *params;
	set->is_narrowed = true;
	set->follows_tasks = params->config->pids.count && !params->config->cgroup;
	set->ring_bytes = ring_bytes;
	for (size_t i = 0; i < count; i++) {
		kinds[i].attr.size = sizeof(kinds[i].attr);
		kinds[i].attr.watermark = true;
		kinds[i].attr.wakeup_watermark = ring_bytes / 4;
	}
	ret = perf_set_open(set, kinds, count, err);
	*out = ret ? NULL : set;
	return ret;
}

/* Makes @attr that of the tracepoint whose format is at @path, and finds its 32-bit @name. */
static bool find_tracepoint(const char *path, const char *name, struct perf_event_attr *attr,
			    uint32_t *offset)
{
	struct tep_format_field *field = NULL;
	struct tep_handle *formats = tep_alloc();
	AUTO_FREE char *text = NULL;
	struct tep_event *event;
	struct error ignored;
	bool found;
	size_t size;

	tep_set_loglevel(TEP_LOG_NONE);
	if (formats && !file_read(AT_FDCWD, path, 1 << 16, &text, &size, &ignored) &&
	    !tep_parse_format(formats, &event, text, size, "any"))
		field = tep_find_field(event, name);
	found = field && field->size == sizeof(uint32_t);
	if (found) {
		attr->type = PERF_TYPE_TRACEPOINT;
		attr->config = event->id;
		attr->sample_type |= PERF_SAMPLE_RAW;
		*offset = field->offset;
	}
	tep_free(formats);
	return found;
}

/* How many of @kinds the machine has. */
static size_t find_tracepoints(struct wait_source *waits, struct perf_kind *kinds)
{
	/* The tracepoint numbers threads as the first namespace does. */
	if (!machine_sees_all_pids() ||
	    !find_tracepoint(WAKING_FORMAT, "pid", &kinds[WAKING].attr, &waits->field_at[WAKING]))
		return WAKING;
	if (!find_tracepoint(QUEUE_FORMAT, "dev", &kinds[QUEUEING].attr,
			     &waits->field_at[QUEUEING]))
		return QUEUEING;
	return STACK_KINDS;
}

static int open_stacks(struct wait_source *waits, const struct source_params *params,
		       struct error *err)
{
	const uint64_t basics = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_TID | PERF_SAMPLE_TIME;
	size_t bytes = perf_set_ring_size(
		params, MIN(STACK_RING_BYTES, STACK_RINGS_MOST / sysconf(_SC_NPROCESSORS_ONLN)));
	struct perf_event_attr with_stack = { .type = PERF_TYPE_SOFTWARE,
					      .config = PERF_COUNT_SW_CONTEXT_SWITCHES,
					      .sample_period = 1,
					      .sample_type = basics | PERF_SAMPLE_IP,
					      .exclude_user = true };
	struct perf_kind kinds[STACK_KINDS] = {
		{ .name = "context-switches", .event = BLOCKING },
		{ .name = "sched:sched_waking", .event = WAKING },
		{ .name = "block:block_bio_queue",
		  .event = QUEUEING,
		  .attr = { .sample_period = 1, .sample_type = basics } },
	};
	size_t count;
	int ret;

	perf_attr_add_stack(&with_stack, MIN(STACK_BYTES, bytes / 8));
	kinds[BLOCKING].attr = kinds[WAKING].attr = with_stack;
	kinds[WAKING].attr.sample_stack_user = MIN(with_stack.sample_stack_user, WAKER_STACK_BYTES);
	count = find_tracepoints(waits, kinds);
	ret = open_set(&waits->stacks, params, bytes, kinds, count, err);
	if (count > WAKING && (ret == -EACCES || ret == -EPERM)) {
		count = WAKING;
		ret = open_set(&waits->stacks, params, bytes, kinds, count, err);
	}
	if (ret == -EACCES || ret == -EPERM)
		ret = 0;
	if (!waits->stacks)
		waits->source.lacks = NO_STACKS;
	else if (count == WAKING)
		waits->source.lacks = NO_WAKINGS;
	return ret;
}

int source_waits_open(struct source **out, const struct source_params *params, struct error *err)
{
	static const struct source_ops ops = {
		.enable = enable,
		.drain = drain,
		.report_counts = report_counts,
		.cpu_online = cpu_online,
		.renew_cgroup = renew_cgroup,
		.reattach = reattach,
		.close = close_waits,
	};
	struct wait_source *waits = calloc(1, sizeof(*waits));
	struct perf_kind switches = { .name = "the record of context switches",
				      .attr = { .type = PERF_TYPE_SOFTWARE,
						.config = PERF_COUNT_SW_DUMMY,
						.sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME,
						.exclude_kernel = true,
						.exclude_hv = true,
						.context_switch = true } };
	int ret;

	if (!waits)
		return error_nomem(err);
	waits->source.ops = &ops;
	waits->on = waits->was_on = params->config->start_on_exec;
	ret = open_set(&waits->switches, params, perf_set_ring_size(params, SWITCH_RING_BYTES),
		       &switches, 1, err);
	if (!ret)
		ret = open_stacks(waits, params, err);
	if (ret)
		close_waits(&waits->source);
	else
		*out = &waits->source;
	return ret;
}
