/* Forks, execs, exits and mappings, from an event that counts nothing. It has rings of its own, so
 * that a flood of samples cannot crowd these records out.
 */
#include <limits.h>

#include "libcollect/source/perf_decode.h"
#include "libcollect/source/perf_set.h"

#define TASK_RING_BYTES (128 << 10)
#define SYSTEM_RING_BYTES (512 << 10)
/* With less room than this, the record of a mapping may not have fitted. */
#define LARGEST_RECORD (PATH_MAX + 128)

struct draining {
	struct perf_set *set;
	struct perf_cpu *cpu;
	record_fn emit;
	void *ctx;
	uint64_t latest;
};

static const struct record_count mappings_lost = { .event = RECORD_ANY_EVENT,
						   .what = DB_LOSS_MAPPINGS };

static void emit_gap(const struct draining *draining)
{
	draining->emit(draining->ctx,
		       &(struct record){ .type = RECORD_GAP, .time = draining->latest });
}

static void handle(void *ctx, const struct perf_event_header *header)
{
	struct draining *draining = ctx;
	struct perf_cpu *cpu = draining->cpu;
	struct perf_decoded decoded;

	if (perf_decode(&draining->set->kinds.items->attr, header, &decoded) <= 0)
		return;
	draining->latest = decoded.record.time;
	if (decoded.record.type != RECORD_LOSS) {
		draining->emit(draining->ctx, &decoded.record);
		return;
	}
	perf_cpu_announce_losses(cpu, decoded.record.count.count, mappings_lost, draining->emit,
				 draining->ctx);
	emit_gap(draining);
}

static void drain(struct source *source, record_fn emit, void *ctx)
{
	struct perf_set *set = (struct perf_set *)source;

	vec_for_each(cpu, &set->cpus) {
		struct draining draining = { .set = set, .cpu = cpu, .emit = emit, .ctx = ctx };
		size_t room;

		if (!cpu->ring.page)
			continue;
		room = perf_ring_drain(&cpu->ring, handle, &draining);
		/* The kernel owns up to a loss only with its next record: too late for the samples. */
		if (room < MIN(LARGEST_RECORD, set->ring_bytes / 8))
			emit_gap(&draining);
	}
}

static void report_counts(struct source *source, record_fn emit, void *ctx)
{
	perf_set_emit_losses((struct perf_set *)source, mappings_lost, emit, ctx);
}

/* A task's event runs whenever the task does on that CPU. */
static void count_time(struct source *source, uint32_t event, struct cpu_time *time)
{
	struct perf_set *set = (struct perf_set *)source;
	const struct id_list *chosen = &set->params.config->cpus;

	vec_for_each(cpu, &set->cpus) {
		if (!set->follows_tasks || (chosen->count && !id_list_has(chosen, cpu->number)))
			continue;
		vec_for_each(counter, &cpu->counters)
			time->followed_ns += perf_counter_read(counter).running_ns;
	}
}

int source_tasks_open(struct source **out, const struct source_params *params, struct error *err)
{
	static const struct source_ops ops = {
		.enable = perf_set_enable,
		.drain = drain,
		.report_counts = report_counts,
		.cpu_online = perf_set_cpu_online,
		.count = count_time,
		.reattach = perf_set_reattach,
		.close = perf_set_close,
	};
	const struct collect_config *config = params->config;
	struct perf_set *set = calloc(1, sizeof(*set));
	struct perf_kind kind = { .name = "the record of mappings",
				  .attr = { .size = sizeof(kind.attr),
					    .type = PERF_TYPE_SOFTWARE,
					    .config = PERF_COUNT_SW_DUMMY,
					    .sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME,
					    .exclude_kernel = true,
					    .exclude_hv = true,
					    .mmap = true,
					    .mmap2 = true,
					    .mmap_data = collect_needs_data_maps(config),
					    .PERF_ATTR_BUILD_ID = true,
					    .comm = true,
					    .comm_exec = true,
					    .task = true,
					    .watermark = true } };
	int ret;

	if (!set)
		return error_nomem(err);
	set->source.ops = &ops;
	set->params = *params;
	set->follows_tasks = config->source == COLLECT_PERF && config->pids.count;
	set->ring_bytes = perf_set_ring_size(params, set->follows_tasks ? TASK_RING_BYTES :
									  SYSTEM_RING_BYTES);
	kind.attr.wakeup_watermark = set->ring_bytes / 4;
	ret = perf_set_open(set, &kind, 1, err);
	if (!ret)
		*out = &set->source;
	return ret;
}
