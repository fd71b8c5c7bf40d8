/* Samples from perf's own rings. */
#include "libcollect/source/perf_decode.h"
#include "libcollect/source/perf_set.h"
#include "libcollect/stack/precise.h"

#define FLAT_RING_BYTES (256 << 10)
/* The most stack that fits a record, whose size has 16 bits. The kernel reserves all of it for
 * each sample, however little is in use, so these rings must be large.
 */
#define STACK_BYTES 65528
#define STACK_RING_MS 125
#define STACK_RING_LEAST (1 << 20)
#define STACK_RING_MOST (16 << 20)
#define STACK_RINGS_MOST (256 << 20)
/* Page faults and the like come microseconds apart, so such a ring lasts only some milliseconds. */
#define BURST_RING_MOST (64 << 20)
#define BURST_MOST_COUNT 10
#define BURST_RINGS_SHARE 32 /* of the machine's memory */
#define LATEST_WATERMARK (STACK_RING_MOST / 4)
#define NO_SKID 2

struct perf_source {
	struct perf_set set;
	uint64_t totals_emitted[EVENT_MAX_SAMPLED][DB_TOTAL_END];
};

struct draining {
	struct perf_set *set;
	struct perf_cpu *cpu;
	record_fn emit;
	void *ctx;
};

/* A ring does not say whose samples it dropped. */
static struct record_count loss_of(const struct perf_set *set, enum db_loss cause)
{
	bool is_alone = set->params.config->events.count == 1;

	return (struct record_count){ .event = is_alone ? 0 : RECORD_ANY_EVENT, .what = cause };
}

static void handle(void *ctx, const struct perf_event_header *header)
{
	const struct draining *draining = ctx;
	const struct perf_kind *kind = perf_set_kind_of(draining->set, header);
	struct perf_cpu *cpu = draining->cpu;
	struct perf_decoded decoded;
	struct record *record = &decoded.record;

	if (!kind || perf_decode(&kind->attr, header, &decoded) <= 0)
		return;
	if (header->type == PERF_RECORD_LOST) {
		perf_cpu_announce_losses(cpu, record->count.count,
					 loss_of(draining->set, DB_LOSS_RING_FULL), draining->emit,
					 draining->ctx);
		return;
	}
	if (record->type == RECORD_SAMPLE) {
		record->sample.event = kind->event;
		record->sample.cpu = cpu->number;
	} else {
		record->count.event = kind->event;
	}
	draining->emit(draining->ctx, record);
}

static void drain_cpu(struct perf_set *set, struct perf_cpu *cpu, record_fn emit, void *ctx)
{
	struct draining draining = { .set = set, .cpu = cpu, .emit = emit, .ctx = ctx };

	/* No record is longer than its 16-bit size can say. */
	if (cpu->ring.page && perf_ring_drain(&cpu->ring, handle, &draining) <= UINT16_MAX)
		cpu->was_full = true;
}

static void drain(struct source *source, record_fn emit, void *ctx)
{
	struct perf_set *set = (struct perf_set *)source;

	vec_for_each(cpu, &set->cpus)
		drain_cpu(set, cpu, emit, ctx);
}

/* @lost is the kernel's total. Some kernels add to it while the ring has room. */
static void report_losses(struct perf_set *set, struct perf_cpu *cpu, uint64_t lost, record_fn emit,
			  void *ctx)
{
	drain_cpu(set, cpu, emit, ctx);
	perf_cpu_emit_losses(cpu, lost,
			     loss_of(set, cpu->was_full ? DB_LOSS_RING_FULL : DB_LOSS_HARDWARE),
			     emit, ctx);
	cpu->was_full = false;
}

static void emit_total(struct perf_source *perf, struct record_count total, record_fn emit,
		       void *ctx)
{
	uint64_t *emitted = &perf->totals_emitted[total.event][total.what];
	struct record record = { .type = RECORD_TOTAL, .count = total };

	if (total.count <= *emitted)
		return;
	record.count.count -= *emitted;
	*emitted = total.count;
	emit(ctx, &record);
}

static void report_counts(struct source *source, record_fn emit, void *ctx)
{
	struct perf_source *perf = (struct perf_source *)source;
	struct perf_reading sums[EVENT_MAX_SAMPLED] = { 0 };
	struct perf_set *set = &perf->set;
	const struct collect_config *config = set->params.config;

	vec_for_each(cpu, &set->cpus) {
		uint64_t lost = 0;

		vec_for_each(counter, &cpu->counters) {
			struct perf_reading reading = perf_counter_read(counter);
			struct perf_reading *sum = &sums[set->kinds.items[counter->kind].event];

			lost += reading.lost;
			/* A task's counters are all enabled while it runs, but only that of its CPU runs. */
			if (set->follows_tasks && !counter->is_enclosed)
				reading.enabled_ns /= set->cpus.count;
			sum->enabled_ns += reading.enabled_ns;
			sum->running_ns += reading.running_ns;
		}
		report_losses(set, cpu, lost, emit, ctx);
	}
	/* On some of the CPUs, time shared cannot be told from time spent elsewhere. */
	if (set->follows_tasks && config->cpus.count)
		return;
	for (uint32_t event = 0; event < config->events.count; event++) {
		uint64_t enabled = sums[event].enabled_ns;

		if (!config->events.items[event].is_hardware)
			continue;
		/* Nor can it for an event that only one kind of core has. */
		if (set->follows_tasks && config->events.items[event].missing_kinds)
			continue;
		emit_total(perf,
			   (struct record_count){
				   .event = event, .what = DB_TOTAL_ENABLED_NS, .count = enabled },
			   emit, ctx);
		emit_total(perf,
			   (struct record_count){ .event = event,
						  .what = DB_TOTAL_RUNNING_NS,
						  .count = MIN(enabled, sums[event].running_ns) },
			   emit, ctx);
	}
}

static int renew_cgroup(struct source *source, struct error *err)
{
	struct perf_source *perf = (struct perf_source *)source;

	memset(perf->totals_emitted, 0, sizeof(perf->totals_emitted));
	return perf_set_renew_cgroup(source, err);
}

static void count_events(struct source *source, uint32_t event, struct cpu_time *time)
{
	struct perf_set *set = (struct perf_set *)source;

	vec_for_each(cpu, &set->cpus)
		vec_for_each(counter, &cpu->counters)
			if (set->kinds.items[counter->kind].event == event)
				time->events += perf_counter_read(counter).value;
}

/* A counter that samples every occurrence leaves no period unfinished. */
static bool has_periods(const struct collect_config *config)
{
	vec_for_each(event, &config->events)
		if (config->frequency || event->count > 1)
			return true;
	return false;
}

static bool copies_stacks(const struct collect_config *config)
{
	return config->stack_depth && perf_register_mask();
}

static bool comes_in_bursts(const struct collect_config *config)
{
	vec_for_each(event, &config->events)
		if (!config->frequency && !event->is_clock && event->count <= BURST_MOST_COUNT)
			return true;
	return false;
}

/* 0 unless it is needed, and so much can be locked. */
static uint64_t burst_ring_bytes(const struct collect_config *config)
{
	uint64_t memory = (uint64_t)sysconf(_SC_PHYS_PAGES) * getpagesize();
	uint64_t for_all = MIN(STACK_RINGS_MOST, memory / BURST_RINGS_SHARE);
	uint64_t bytes = BURST_RING_MOST;

	if (geteuid() || !comes_in_bursts(config))
		return 0;
	while (bytes * sysconf(_SC_NPROCESSORS_ONLN) > for_all)
		bytes /= 2;
	return bytes;
}

static uint64_t stack_ring_bytes_for_rate(const struct collect_config *config)
{
	return collect_rate(config) * STACK_RING_MS / 1000 * STACK_BYTES;
}

static size_t usual_ring_bytes(const struct collect_config *config)
{
	uint64_t most = MIN(STACK_RING_MOST, STACK_RINGS_MOST / sysconf(_SC_NPROCESSORS_ONLN));
	uint64_t for_rate = stack_ring_bytes_for_rate(config);

	if (!copies_stacks(config))
		return config->ring_bytes ?: FLAT_RING_BYTES;
	return MAX(STACK_RING_LEAST,
		   config->ring_bytes ?: MAX(MIN(most, for_rate), burst_ring_bytes(config)));
}

static bool has_known_rate(const struct collect_config *config)
{
	vec_for_each(event, &config->events)
		if (!config->frequency && !event->is_clock)
			return false;
	return true;
}

/* Root's drain is real-time, so it needs less notice of a ring that is sure to last. */
static uint32_t watermark_bytes(const struct perf_set *set)
{
	const struct collect_config *config = set->params.config;
	bool lasts = copies_stacks(config) && has_known_rate(config) &&
		     set->ring_bytes >= stack_ring_bytes_for_rate(config);
	size_t usual = lasts && !geteuid() ? set->ring_bytes / 2 : set->ring_bytes / 4;

	return MIN(config->watermark_bytes ?: MIN(usual, LATEST_WATERMARK), set->ring_bytes / 2);
}

static void fill_attr(const struct perf_set *set, const struct event *event,
		      const struct event_encoding *encoding, struct perf_event_attr *attr)
{
	const struct collect_config *config = set->params.config;

	attr->sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME;
	attr->sample_period =
		config->frequency ?: event_period(event, encoding, config->data_address);
	attr->freq = config->frequency > 0;
	/* With a fixed period, asking for it makes a software event sample every occurrence. */
	if (attr->freq)
		attr->sample_type |= PERF_SAMPLE_PERIOD;
	attr->precise_ip = precise_is_wanted(config, event) ? encoding->precise : 0;
	attr->watermark = true;
	attr->wakeup_watermark = watermark_bytes(set);
	if (config->stack_depth)
		perf_attr_add_stack(attr, MIN(STACK_BYTES, set->ring_bytes / 8));
	if (config->data_address)
		attr->sample_type |= PERF_SAMPLE_ADDR | PERF_SAMPLE_WEIGHT | PERF_SAMPLE_DATA_SRC;
}

static int open_kinds(struct perf_set *set, struct error *err)
{
	const struct event_list *events = &set->params.config->events;
	AUTO_FREE struct perf_kind *kinds = NULL;
	size_t count = 0, at = 0;

	vec_for_each(event, events)
		count += event->encodings.count;
	kinds = calloc(count + 1, sizeof(*kinds));
	if (!kinds) {
		free(set);
		return error_nomem(err);
	}
	vec_for_each(event, events) {
		vec_for_each(encoding, &event->encodings) {
			struct perf_kind *kind = &kinds[at++];

			*kind = (struct perf_kind){ .name = event->name,
						    .event = event - events->items,
						    .encoding = encoding };
			event_fill_attr(event, encoding, &kind->attr);
			fill_attr(set, event, encoding, &kind->attr);
			if (count > 1)
				kind->attr.sample_type |= PERF_SAMPLE_IDENTIFIER;
		}
	}
	return perf_set_open(set, kinds, count, err);
}

int source_perf_open(struct source **out, const struct source_params *params, struct error *err)
{
	static const struct source_ops ops = {
		.enable = perf_set_enable,
		.drain = drain,
		.report_counts = report_counts,
		.cpu_online = perf_set_cpu_online,
		.renew_cgroup = renew_cgroup,
		.count = count_events,
		.reattach = perf_set_reattach,
		.leave_enclosure = perf_set_leave_enclosure,
		.close = perf_set_close,
	};
	const struct collect_config *config = params->config;
	struct perf_source *perf;
	struct perf_set *set;
	int ret;

	if (config->pids.count && config->cgroup)
		return error_set(
			err, EINVAL,
			"perf events follow either processes or a cgroup: give only one of --pid and --cgroup");
	perf = calloc(1, sizeof(*perf));
	if (!perf)
		return error_nomem(err);
	set = &perf->set;
	set->source.ops = &ops;
	set->params = *params;
	set->follows_tasks = config->pids.count;
	set->is_narrowed = true;
	set->tries_enclosure = has_periods(config);
	set->ring_bytes = perf_set_ring_size(params, usual_ring_bytes(config));
	ret = open_kinds(set, err);
	if (ret)
		return ret;
	memset(set->source.precise, true, sizeof(set->source.precise));
	vec_for_each(kind, &set->kinds)
		if (kind->attr.precise_ip < NO_SKID)
			set->source.precise[kind->event] = false;
	*out = &set->source;
	return 0;
}
