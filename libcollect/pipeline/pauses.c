/* Lets processes pause themselves. The times during which all of a recording's had are stored, so
 * that reports can leave them out of a rate.
 */
#include <inttypes.h>

#include "libcollect/pipeline/internal.h"
#include "libdb/writer.h"

/* Every recording begins and ends with a shorter one, and a program may ask for thousands a second. */
#define SHORTEST_STORED_NS (20 * NS_PER_MS)
#define LOST_REQUESTS \
	"calls of opscope_pause() or opscope_resume() may be among the lost records, so a whole phase may be missing, or be kept by mistake"

void pipeline_write_pause(struct db_writer *writer, uint64_t start, uint64_t from, uint64_t until)
{
	from = MAX(from, start);
	if (until > from + SHORTEST_STORED_NS)
		db_writer_meta(writer, DB_META_PAUSE, "%" PRIu64 " %" PRIu64, from - start,
			       until - start);
}

void pipeline_store_pause(struct pipeline *pipeline, uint64_t until)
{
	if (pipeline->is_all_paused)
		pipeline_write_pause(pipeline->store.writer, pipeline->store.start,
				     pipeline->paused_since, until);
	pipeline->paused_since = MAX(pipeline->paused_since, until);
}

static bool counts(const struct pipeline *pipeline, const struct process *process)
{
	return process && process->running && pipeline_is_selected(pipeline, process);
}

/* Once the last has ended, it stays as it was. */
static bool are_all_paused(struct pipeline *pipeline)
{
	const struct process *witness = map_get(&pipeline->tasks.processes, pipeline->unpaused_pid);
	bool has_any = false;

	if (counts(pipeline, witness) && !pipeline_is_paused(pipeline, witness))
		return false;
	map_for_each(slot, &pipeline->tasks.processes) {
		const struct process *process = slot->value;

		if (!counts(pipeline, process))
			continue;
		if (!pipeline_is_paused(pipeline, process)) {
			pipeline->unpaused_pid = process->pid;
			return false;
		}
		has_any = true;
	}
	return has_any || pipeline->is_all_paused;
}

void pipeline_follow_pauses(struct pipeline *pipeline)
{
	bool is_all_paused = are_all_paused(pipeline);

	if (is_all_paused == pipeline->is_all_paused)
		return;
	pipeline_store_pause(pipeline, pipeline->now);
	pipeline->is_all_paused = is_all_paused;
}

uint64_t pipeline_paused_ns(void *ctx, const struct process *process, uint64_t time)
{
	if (!pipeline_is_paused(ctx, process))
		return process->paused_ns;
	return process->paused_ns + time - MIN(time, process->paused_at);
}

void pipeline_note_stopped(struct pipeline *pipeline, uint64_t time)
{
	if (pipeline->started_at != UINT64_MAX)
		pipeline->stopped_at = time;
	pipeline->started_at = UINT64_MAX;
}

void pipeline_note_started(struct pipeline *pipeline, uint64_t time)
{
	pipeline->started_at = MIN(pipeline->started_at, time);
}

uint64_t pipeline_regions_wanted_until(struct pipeline *pipeline, const struct process *process)
{
	uint64_t until = pipeline_wanted_until(pipeline, process);

	return pipeline->now < pipeline->started_at ? MIN(until, pipeline->stopped_at) : until;
}

void pipeline_doubt_pauses(struct pipeline *pipeline)
{
	if (pipeline->has_had_requests || pipeline->config->start_paused)
		store_note(&pipeline->store, LOST_REQUESTS);
}

void pipeline_take_request(struct pipeline *pipeline, struct process *process,
			   enum process_request request, uint64_t time)
{
	bool pauses = request == ASKED_TO_PAUSE;

	pipeline->has_had_requests = true;
	if (pauses == pipeline_is_paused(pipeline, process))
		return;
	if (pipeline->config->has_waits)
		waits_note_pause(&pipeline->waits, process, time);
	pipeline->account.config.keeps_kernel_time = false;
	process->last_request = request;
	if (pauses)
		process->paused_at = time;
	else
		process->paused_ns += time - MIN(time, process->paused_at);
	pipeline_follow_pauses(pipeline);
}
