/* Passes each record to its handler, and applies those that tell of tasks and mappings. */
#include "libcollect/pipeline/internal.h"
#include "libcollect/runtime/jit/jit.h"
#include "libcollect/store/trace.h"
#include "libcollect/task/data.h"
#include "libcollect/task/kernel.h"
#include "libcollect/task/markers.h"

/* False if @record is no marker. */
static bool take_marker(struct pipeline *pipeline, struct thread *thread,
			const struct record *record)
{
	enum process_request request = markers_request(record->map.path);

	if (request != ASKED_NOTHING)
		pipeline_take_request(pipeline, thread->process, request, record->time);
	else if (markers_end_region(thread, record->map.path))
		trace_region(&pipeline->store, thread, record->time,
			     pipeline_regions_wanted_until(pipeline, thread->process));
	return markers_apply(thread, record->map.path, record->time);
}

/* A process may speak only for its own threads. */
static void on_relayed_marker(struct pipeline *pipeline, const struct record *record)
{
	struct thread *thread = map_get(&pipeline->tasks.threads, record->tid);

	if (thread && thread->process->pid == record->pid &&
	    pipeline_is_selected(pipeline, thread->process))
		take_marker(pipeline, thread, record);
}

/* Takes the reference to @binary, and returns one. */
static struct binary *recognise_data(struct process *process, struct binary *binary, bool live)
{
	struct binary *earlier;

	if (live)
		data_recognise_heap(process, binary);
	earlier = data_before_growth(process, binary);
	if (!earlier)
		return binary;
	binary_put(binary);
	return earlier;
}

static void on_map(struct pipeline *pipeline, const struct record *record)
{
	const struct record_map *map = &record->map;
	bool live = pipeline->config->live;
	struct process *process;
	struct thread *thread;
	struct binary *binary;

	if (map->start >= map->end)
		return;
	if (map->flags & RECORD_MAP_RELAYED) {
		on_relayed_marker(pipeline, record);
		return;
	}
	if (map->flags & (RECORD_MAP_KERNEL | RECORD_MAP_MODULE)) {
		kernel_map(pipeline->store.kernel, map);
		return;
	}
	thread = tasks_get(&pipeline->tasks, record->pid, record->tid);
	if (!thread || !pipeline_is_selected(pipeline, thread->process) ||
	    take_marker(pipeline, thread, record))
		return;
	process = thread->process;
	if (!live)
		process->known = true;
	if (live && jit_is_dump(map->path) &&
	    jit_watch(&process->jit, process->pid, &pipeline->store)) {
		jit_use_dump(process->jit, record);
		return;
	}
	binary = binary_for_map(&pipeline->binaries, record);
	if (binary && map->flags & RECORD_MAP_DATA)
		binary = recognise_data(process, binary, live);
	if (!binary) {
		space_clear(&process->space);
		return;
	}
	/* Its folder of temporary files must be found while the process lives. */
	if (live && binary_is_plain_memory(binary) && !(map->flags & RECORD_MAP_DATA) &&
	    strcmp(binary->path, "[vsyscall]"))
		jit_watch(&process->jit, process->pid, &pipeline->store);
	process_map(process, map, binary);
	if (!process->loading)
		pipeline_count_early_samples(pipeline, process);
}

void pipeline_finish_process(struct pipeline *pipeline, struct process *process)
{
	pipeline_count_early_samples(pipeline, process);
	if (process->jit)
		jit_settle(process->jit, pipeline->now);
}

/* The thread has ended, or its program has. */
static void trace_last_regions(struct pipeline *pipeline, struct thread *thread)
{
	if (pipeline->store.trace)
		trace_open_regions(&pipeline->store, thread, pipeline->now,
				   pipeline_regions_wanted_until(pipeline, thread->process),
				   TRACE_ALL);
}

static void on_exec(struct pipeline *pipeline, const struct record *record)
{
	struct process *process = map_get(&pipeline->tasks.processes, record->pid);
	struct thread *thread;

	if (process) {
		/* The record has the leader's number, whichever thread made the call. */
		LIST_FOREACH(thread, &process->threads, siblings)
			if (!thread->has_exited)
				trace_last_regions(pipeline, thread);
		pipeline_finish_process(pipeline, process);
	}
	tasks_exec(&pipeline->tasks, record);
}

void pipeline_account_for_thread(struct pipeline *pipeline, struct thread *thread)
{
	const struct process *process = thread->process;

	if (thread->is_accounted || pipeline->account.counters != ACCOUNT_PER_THREAD)
		return;
	thread->is_accounted = true;
	account_thread(&pipeline->account,
		       pipeline_wants_process(pipeline, process) ? process->name : NULL,
		       pipeline->now - thread->born);
}

/* The kernel detaches a process within exec(), when it has only its leader. After a gap no thread
 * counts as running, so the end of any would pass for that.
 */
static void note_exit(struct pipeline *pipeline, const struct thread *thread, uint64_t time)
{
	const struct process *process = thread->process;

	if (thread->tid != process->pid || !process_has_ended(process))
		return;
	(void)vec_push(&pipeline->exited, process->pid);
	if (process->loading && !pipeline->tasks.strays_since)
		pipeline->tasks.strays_since = time;
}

static void on_exit_of_task(struct pipeline *pipeline, const struct record *record)
{
	struct thread *thread = tasks_exit(&pipeline->tasks, record);

	if (!thread)
		return;
	pipeline_account_for_thread(pipeline, thread);
	trace_last_regions(pipeline, thread);
	if (pipeline->store.trace && pipeline_wanted_until(pipeline, thread->process) &&
	    (record->pid == record->tid || !thread->process->running))
		trace_process(&pipeline->store, thread, pipeline->now);
	if (thread->process->running)
		return;
	pipeline_finish_process(pipeline, thread->process);
	if (!pipeline_is_paused(pipeline, thread->process))
		pipeline_follow_pauses(pipeline);
	if (pipeline->config->notes_exits)
		note_exit(pipeline, thread, record->time);
}

static void on_name(struct pipeline *pipeline, const struct record *record)
{
	struct thread *thread = tasks_name(&pipeline->tasks, record);

	if (thread && !pipeline->config->live)
		thread->process->known = true;
}

static void on_fork(struct pipeline *pipeline, const struct record *record)
{
	tasks_fork(&pipeline->tasks, record);
}

static void on_snapshot(struct pipeline *pipeline, const struct record *record)
{
	tasks_snapshot(&pipeline->tasks, record);
}

static void on_labels(struct pipeline *pipeline, const struct record *record)
{
	tasks_labels(&pipeline->tasks, record);
}

static void on_cgroup(struct pipeline *pipeline, const struct record *record)
{
	tasks_cgroup(&pipeline->tasks, record);
}

static void on_gap(struct pipeline *pipeline, const struct record *record)
{
	pipeline_count_early_samples(pipeline, NULL);
	pipeline_select_descendants(pipeline);
	tasks_gap(&pipeline->tasks, record);
	map_for_each(slot, &pipeline->tasks.processes)
		pipeline_request_snapshot(pipeline, slot->value);
	log_say(&pipeline->log, COLLECT_DEBUG,
		"mappings may have been missed: reading /proc again");
}

static void on_loss(struct pipeline *pipeline, const struct record *record)
{
	pipeline_count_loss(pipeline, &record->count);
	if (record->count.what == DB_LOSS_MAPPINGS && record->count.count)
		pipeline_doubt_pauses(pipeline);
}

static void on_total(struct pipeline *pipeline, const struct record *record)
{
	store_count(&pipeline->store, DB_TOTAL, &record->count);
}

void pipeline_feed(void *ctx, const struct record *record)
{
	static void (*const handlers[RECORD_TYPE_END])(struct pipeline *, const struct record *) = {
		[RECORD_SAMPLE] = pipeline_take_sample,
		[RECORD_MAP] = on_map,
		[RECORD_NAME] = on_name,
		[RECORD_EXEC] = on_exec,
		[RECORD_FORK] = on_fork,
		[RECORD_EXIT] = on_exit_of_task,
		[RECORD_SNAPSHOT] = on_snapshot,
		[RECORD_GAP] = on_gap,
		[RECORD_LABELS] = on_labels,
		[RECORD_CGROUP] = on_cgroup,
		[RECORD_LOSS] = on_loss,
		[RECORD_TOTAL] = on_total,
	};
	struct pipeline *pipeline = ctx;

	pipeline->now = MAX(pipeline->now, record->time);
	if (handlers[record->type])
		handlers[record->type](pipeline, record);
	if (pipeline->config->has_waits)
		waits_feed(&pipeline->waits, record);
	if (pipeline->config->has_heap)
		heap_feed(&pipeline->heap, record);
}
