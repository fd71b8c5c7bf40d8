/* Traces the regions that have not ended, so that a hang shows while it lasts and after a crash. */
#include "libcollect/pipeline/internal.h"
#include "libcollect/store/trace.h"

#define LOOK_EVERY_NS (250 * NS_PER_MS)
/* A reader of any range within a region decodes each block that has it. So an old one is traced
 * again only when it has grown by this share.
 */
#define GROWTH_SHARE 16

void pipeline_trace_unfinished(struct pipeline *pipeline, struct thread *thread,
			       bool speaks_for_process)
{
	uint64_t wanted_until = pipeline_wanted_until(pipeline, thread->process);

	if (!pipeline->store.trace || !wanted_until)
		return;
	trace_open_regions(&pipeline->store, thread, pipeline->now, wanted_until);
	if (speaks_for_process)
		trace_process(&pipeline->store, thread, pipeline->now);
}

static bool has_grown(const struct region *region, uint64_t now)
{
	uint64_t traced_at = MAX(region->traced_at, region->began);

	return now >= traced_at + MAX(LOOK_EVERY_NS, (traced_at - region->began) / GROWTH_SHARE);
}

static bool has_grown_region(const struct pipeline *pipeline, const struct process *process)
{
	uint64_t wanted_until = pipeline_wanted_until(pipeline, process);
	const struct thread *thread;

	LIST_FOREACH(thread, &process->threads, siblings)
		vec_for_each(region, &thread->regions)
			if (!thread->expires && region->began < wanted_until &&
			    has_grown(region, pipeline->now))
				return true;
	return false;
}

/* All at once, as readers take a region for unfinished if it ends just when its process does. */
static void trace_threads(struct pipeline *pipeline, struct process *process)
{
	struct thread *thread;

	LIST_FOREACH(thread, &process->threads, siblings)
		if (!thread->expires && thread->regions.count)
			pipeline_trace_unfinished(pipeline, thread, true);
}

void pipeline_trace_lasting(struct pipeline *pipeline)
{
	if (!pipeline->store.trace || pipeline->now < pipeline->regions_looked_at + LOOK_EVERY_NS)
		return;
	pipeline->regions_looked_at = pipeline->now;
	map_for_each(slot, &pipeline->tasks.processes)
		if (has_grown_region(pipeline, slot->value))
			trace_threads(pipeline, slot->value);
}
