/* Applies each record to the tasks, and decides what becomes of each sample. */
#include "libcollect/pipeline.h"

#include "libcollect/heap/heap.h"
#include "libcollect/task/data.h"
#include "libcollect/runtime/jit/jit.h"
#include "libcollect/task/image_filter.h"
#include "libcollect/task/kernel.h"
#include "libcollect/log.h"
#include "libcollect/store/trace.h"
#include "libcollect/task/markers.h"
#include "libcollect/wait/waits.h"
#include "libdb/session.h"
#include "libdb/writer.h"

#define HIDDEN_KERNEL \
	"kernel samples have no names, because /proc/kallsyms hides its addresses (see kernel.kptr_restrict)"

/* A sample taken in exec(), before the record that tells which program is being loaded. */
struct early_sample {
	uint32_t pid;
	uint32_t tid;
	struct binary *image;
	struct stored_sample sample;
};

struct pipeline {
	const struct pipeline_config *config;
	struct log log;
	struct tasks tasks;
	struct binary_set binaries;
	struct store store;
	struct collect_stats stats;
	uint64_t now; /* the latest record's time */
	struct image_filter filter;
	VEC(struct early_sample) early;
	struct id_list unknown;
	struct id_list exited;
	struct account account;
	struct waits waits;
	struct heap heap;
	struct stack stack;
};

static void count_loss(struct pipeline *pipeline, const struct record_count *loss)
{
	struct error err;

	if (loss->what >= DB_LOSS_END || !loss->count)
		return;
	if (!pipeline->stats.lost[loss->what]) {
		if (loss->what == DB_LOSS_STORAGE && db_writer_error(pipeline->store.writer, &err))
			log_error(&pipeline->log, &err);
		log_say(&pipeline->log, COLLECT_DEBUG, "first loss: %s",
			db_loss_name(loss->what)->text);
	}
	pipeline->stats.lost[loss->what] += loss->count;
	/* A sample for which the disk had no room has been accounted for. */
	if (loss->what != DB_LOSS_STORAGE)
		account_loss(&pipeline->account, loss->event, loss->what, loss->count);
	store_count(&pipeline->store, DB_LOSS, loss);
}

static void lose_sample(struct pipeline *pipeline, uint32_t event, enum db_loss cause)
{
	count_loss(pipeline, &(struct record_count){ .event = event, .what = cause, .count = 1 });
}

static void leave_out(struct pipeline *pipeline, uint32_t event)
{
	pipeline->stats.filtered++;
	store_count(
		&pipeline->store, DB_TOTAL,
		&(struct record_count){ .event = event, .what = DB_TOTAL_FILTERED, .count = 1 });
}

static void leave_out_on_request(struct pipeline *pipeline, uint32_t event, uint64_t period)
{
	account_sample(&pipeline->account, event, ACCOUNT_LEFT_OUT, period);
	leave_out(pipeline, event);
}

static bool is_wanted(const struct pipeline *pipeline, const struct process *process,
		      struct binary *image)
{
	return image_filter_keeps(&pipeline->filter, process->program, image);
}

static void count_sample(struct pipeline *pipeline, struct thread *thread,
			 const struct binary *image, const struct stored_sample *sample)
{
	account_sample(&pipeline->account, sample->event,
		       thread->process->pid ? ACCOUNT_KEPT : ACCOUNT_IDLE, sample->period);
	if (!store_sample(&pipeline->store, thread, sample)) {
		lose_sample(pipeline, sample->event, DB_LOSS_STORAGE);
		return;
	}
	trace_add(&pipeline->store, thread, sample,
		  (struct db_trace_entry){ .kind = DB_TRACE_SAMPLE,
					   .time = sample->time,
					   .frame = sample->frame,
					   .amount = sample->period });
	pipeline->stats.samples++;
	if (!image)
		pipeline->stats.unattributed++;
}

/* Counts the early samples of @process, or of all if that is NULL. */
static void count_early_samples(struct pipeline *pipeline, const struct process *process)
{
	size_t kept = 0;

	vec_for_each(early, &pipeline->early) {
		struct thread *thread;

		if (process && early->pid != process->pid) {
			pipeline->early.items[kept++] = *early;
			continue;
		}
		thread = tasks_get(&pipeline->tasks, early->pid, early->tid);
		if (!thread)
			lose_sample(pipeline, early->sample.event, DB_LOSS_BACKLOG);
		else if (!is_wanted(pipeline, thread->process, early->image))
			leave_out_on_request(pipeline, early->sample.event, early->sample.period);
		else
			count_sample(pipeline, thread, early->image, &early->sample);
		binary_put(early->image);
	}
	pipeline->early.count = kept;
}

static bool is_selected(const struct pipeline *pipeline, const struct process *process)
{
	return !pipeline->config->only_pids || process->selected;
}

static bool is_paused(const struct pipeline *pipeline, const struct process *process)
{
	if (process->last_request == ASKED_NOTHING)
		return pipeline->config->start_paused;
	return process->last_request == ASKED_TO_PAUSE;
}

static void request_snapshot(struct pipeline *pipeline, struct process *process)
{
	if (!process->known && !process->snapshot_requested && pipeline->config->live &&
	    is_selected(pipeline, process))
		process->snapshot_requested = !vec_push(&pipeline->unknown, process->pid);
}

static bool wants_process(void *ctx, const struct process *process)
{
	const struct pipeline *pipeline = ctx;

	return is_selected(pipeline, process) && !is_paused(pipeline, process) &&
	       is_wanted(pipeline, process, NULL);
}

static bool wants_allocation(void *ctx, const struct process *process, struct binary *image)
{
	struct pipeline *pipeline = ctx;

	if (!is_paused(pipeline, process) && is_wanted(pipeline, process, image))
		return true;
	leave_out(pipeline, pipeline->config->heap_event);
	return false;
}

/* False without memory. */
static bool defer_sample(struct pipeline *pipeline, const struct record *record,
			 struct binary *image, const struct stored_sample *stored)
{
	const struct early_sample early = {
		.pid = record->pid, .tid = record->tid, .image = image, .sample = *stored
	};

	if (vec_push(&pipeline->early, early))
		return false;
	binary_get(image);
	return true;
}

static void take_sample(struct pipeline *pipeline, struct thread *thread,
			const struct record *record)
{
	const struct record_sample *sample = &record->sample;
	struct stored_sample stored = { .time = record->time,
					.period = sample->period,
					.cpu = sample->cpu,
					.event = sample->event };
	bool has_data = sample->flags & RECORD_HAS_DATA;
	struct process *process = thread->process;
	struct stack *stack = &pipeline->stack;
	struct binary *image;

	request_snapshot(pipeline, process);
	stack_build(stack, thread, record);
	image = stack->locations[0].binary;
	if (!process->loading && !is_wanted(pipeline, process, image)) {
		leave_out_on_request(pipeline, sample->event, sample->period);
		return;
	}
	/* As a rule it is in the same mapping. */
	if (image && sample->upcoming_ip)
		store_expect(&pipeline->store, image,
			     stack->locations[0].offset + (sample->upcoming_ip - sample->ip));
	stored.frame =
		store_stack_of_cpu(&pipeline->store, sample->cpu, stack->locations, stack->count);
	if (has_data) {
		struct location data = data_locate(&process->space, sample->data_address);

		stored.detail = store_data(&pipeline->store, &data, sample);
	}
	if (!stored.frame || (has_data && !stored.detail)) {
		account_sample(&pipeline->account, sample->event, ACCOUNT_KEPT, sample->period);
		lose_sample(pipeline, sample->event, DB_LOSS_STORAGE);
	} else if (!process->loading || !defer_sample(pipeline, record, image, &stored)) {
		count_sample(pipeline, thread, image, &stored);
	}
}

static void on_sample(struct pipeline *pipeline, const struct record *record)
{
	uint32_t event = record->sample.event;
	struct thread *thread;

	if (event >= pipeline->config->event_count)
		return;
	thread = tasks_get(&pipeline->tasks, record->pid, record->tid);
	if (!thread) {
		lose_sample(pipeline, event, DB_LOSS_BACKLOG);
		return;
	}
	if (thread->process->awaits_exec)
		return;
	/* Its enclosure's counters still sample a process that has lost the record of its tasks. */
	if (thread->has_exited && record->sample.mode == RECORD_USER &&
	    pipeline->config->notes_exits)
		process_forget_program(thread->process);
	if (record->sample.cgroup)
		tasks_set_cgroup(&pipeline->tasks, thread->process, record->sample.cgroup);
	if (!is_selected(pipeline, thread->process))
		leave_out(pipeline, event);
	else if (is_paused(pipeline, thread->process))
		leave_out_on_request(pipeline, event, record->sample.period);
	else
		take_sample(pipeline, thread, record);
}

/* False if @record is no marker. */
static bool take_marker(struct pipeline *pipeline, struct thread *thread,
			const struct record *record)
{
	if (markers_end_region(thread, record->map.path) &&
	    wants_process(pipeline, thread->process))
		trace_region(&pipeline->store, thread, record->time);
	return markers_apply(thread, record->map.path, record->time);
}

/* A process may speak only for its own threads. */
static void on_relayed_marker(struct pipeline *pipeline, const struct record *record)
{
	struct thread *thread = map_get(&pipeline->tasks.threads, record->tid);

	if (thread && thread->process->pid == record->pid && is_selected(pipeline, thread->process))
		take_marker(pipeline, thread, record);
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
	if (!thread || !is_selected(pipeline, thread->process) ||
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
	if (binary && live && map->flags & RECORD_MAP_DATA)
		data_recognise_heap(process, binary);
	if (!binary) {
		space_clear(&process->space);
		return;
	}
	/* Its folder of temporary files must be found while the process lives. */
	if (live && binary->kind == DB_IMAGE_ANON && !(map->flags & RECORD_MAP_DATA) &&
	    strcmp(binary->path, "[vsyscall]"))
		jit_watch(&process->jit, process->pid, &pipeline->store);
	process_map(process, map, binary);
	if (!process->loading)
		count_early_samples(pipeline, process);
}

/* Before a process ends or is replaced. */
static void finish_process(struct pipeline *pipeline, struct process *process)
{
	count_early_samples(pipeline, process);
	if (process->jit)
		jit_settle(process->jit, pipeline->now);
}

static void on_exec(struct pipeline *pipeline, const struct record *record)
{
	struct process *process = map_get(&pipeline->tasks.processes, record->pid);

	if (process)
		finish_process(pipeline, process);
	tasks_exec(&pipeline->tasks, record);
}

static void account_for_thread(struct pipeline *pipeline, struct thread *thread)
{
	const struct process *process = thread->process;

	if (thread->is_accounted || pipeline->account.counters != ACCOUNT_PER_THREAD)
		return;
	thread->is_accounted = true;
	account_thread(&pipeline->account, wants_process(pipeline, process) ? process->name : NULL,
		       pipeline->now - thread->born);
}

/* What @thread is still in the middle of; and with @speaks_for_process, that too. */
static void trace_unfinished(struct pipeline *pipeline, struct thread *thread,
			     bool speaks_for_process)
{
	if (!pipeline->store.trace || !wants_process(pipeline, thread->process))
		return;
	trace_open_regions(&pipeline->store, thread, pipeline->now);
	if (speaks_for_process)
		trace_process(&pipeline->store, thread, pipeline->now);
}

static void on_exit_of_task(struct pipeline *pipeline, const struct record *record)
{
	struct thread *thread = tasks_exit(&pipeline->tasks, record);

	if (!thread)
		return;
	account_for_thread(pipeline, thread);
	trace_unfinished(pipeline, thread, record->pid == record->tid || !thread->process->running);
	if (thread->process->running)
		return;
	finish_process(pipeline, thread->process);
	if (pipeline->config->notes_exits)
		(void)vec_push(&pipeline->exited, record->pid);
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
	count_early_samples(pipeline, NULL);
	tasks_gap(&pipeline->tasks, record);
	map_for_each(slot, &pipeline->tasks.processes)
		request_snapshot(pipeline, slot->value);
	log_say(&pipeline->log, COLLECT_DEBUG,
		"mappings may have been missed: reading /proc again");
}

static void on_loss(struct pipeline *pipeline, const struct record *record)
{
	count_loss(pipeline, &record->count);
}

static void on_total(struct pipeline *pipeline, const struct record *record)
{
	store_count(&pipeline->store, DB_TOTAL, &record->count);
}

void pipeline_feed(void *ctx, const struct record *record)
{
	static void (*const handlers[RECORD_TYPE_END])(struct pipeline *, const struct record *) = {
		[RECORD_SAMPLE] = on_sample,	 [RECORD_MAP] = on_map,
		[RECORD_NAME] = on_name,	 [RECORD_EXEC] = on_exec,
		[RECORD_FORK] = on_fork,	 [RECORD_EXIT] = on_exit_of_task,
		[RECORD_SNAPSHOT] = on_snapshot, [RECORD_GAP] = on_gap,
		[RECORD_LABELS] = on_labels,	 [RECORD_CGROUP] = on_cgroup,
		[RECORD_LOSS] = on_loss,	 [RECORD_TOTAL] = on_total,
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

static void store_waits(struct pipeline *pipeline, bool all)
{
	if (!pipeline->config->has_waits)
		return;
	waits_end_round(&pipeline->waits, pipeline->now, all);
	count_loss(pipeline, &(struct record_count){ .event = pipeline->config->event_count - 1,
						     .what = DB_LOSS_STORAGE,
						     .count = pipeline->waits.unstored });
	pipeline->waits.unstored = 0;
}

static void store_heap(struct pipeline *pipeline, bool is_flush)
{
	uint32_t event = pipeline->config->heap_event;
	struct heap *heap = &pipeline->heap;

	if (!pipeline->config->has_heap)
		return;
	heap_end_round(heap, pipeline->now, is_flush);
	pipeline->stats.samples += heap->samples;
	count_loss(pipeline, &(struct record_count){ .event = event,
						     .what = DB_LOSS_STORAGE,
						     .count = heap->unstored });
	count_loss(pipeline, &(struct record_count){ .event = event,
						     .what = DB_LOSS_BACKLOG,
						     .count = heap->unplaced });
	heap->samples = heap->unstored = heap->unplaced = 0;
}

void pipeline_add_note(struct pipeline *pipeline, const char *note)
{
	store_note(&pipeline->store, "%s", note);
}

void pipeline_end_round(struct pipeline *pipeline)
{
	struct store *store = &pipeline->store;

	store_waits(pipeline, false);
	store_heap(pipeline, false);
	if (kernel_is_hidden(store->kernel))
		store_note(store, HIDDEN_KERNEL);
	db_writer_commit(store->writer);
	trace_end_round(store, pipeline->now, false);
	pipeline->stats.part_bytes = db_writer_size(store->writer);
	pipeline->stats.names_awaited = store->jit_sites;
	pipeline->stack.round++;
	kernel_end_round(store->kernel);
	tasks_expire(&pipeline->tasks, pipeline->now);
	binary_set_sweep(&pipeline->binaries, pipeline->now);
}

void pipeline_flush(struct pipeline *pipeline)
{
	store_waits(pipeline, true);
	store_heap(pipeline, true);
	count_early_samples(pipeline, NULL);
	map_for_each(slot, &pipeline->tasks.processes)
		finish_process(pipeline, slot->value);
	map_for_each(slot, &pipeline->tasks.threads)
		if (!((struct thread *)slot->value)->expires)
			trace_unfinished(pipeline, slot->value, true);
	trace_end_round(&pipeline->store, pipeline->now, true);
	pipeline_end_round(pipeline);
}

void pipeline_take_unknown(struct pipeline *pipeline, struct id_list *pids)
{
	*pids = pipeline->unknown;
	pipeline->unknown = (struct id_list){ 0 };
}

void pipeline_take_waiting(struct pipeline *pipeline, struct peek_requests *requests)
{
	*requests = pipeline->waits.requests;
	pipeline->waits.requests = (struct peek_requests){ 0 };
}

void pipeline_take_wishes(struct pipeline *pipeline, struct runtime_wishes *wishes)
{
	*wishes = pipeline->stack.wishes;
	pipeline->stack.wishes = (struct runtime_wishes){ 0 };
}

void pipeline_take_exited(struct pipeline *pipeline, struct id_list *pids)
{
	*pids = pipeline->exited;
	pipeline->exited = (struct id_list){ 0 };
}

void pipeline_note_detached(struct pipeline *pipeline, uint32_t pid, const char *name)
{
	const struct process *process = map_get(&pipeline->tasks.processes, pid);

	if (!process || !is_paused(pipeline, process))
		account_detached(&pipeline->account, name);
}

void pipeline_set_counters(struct pipeline *pipeline, enum account_counters counters)
{
	pipeline->account.counters = counters;
}

bool pipeline_has_generated_code(const struct pipeline *pipeline)
{
	return pipeline->store.jit_count;
}

bool pipeline_needs_account(const struct pipeline *pipeline)
{
	return account_has_suspects(&pipeline->account);
}

void pipeline_account(struct pipeline *pipeline, const struct cpu_time *growth)
{
	struct db_coverage addition;

	map_for_each(slot, &pipeline->tasks.threads)
		account_for_thread(pipeline, slot->value);
	account_settle(&pipeline->account, growth, &addition);
	store_coverage(&pipeline->store, pipeline->account.config.event, &addition);
	db_coverage_add(&pipeline->stats.coverage, &addition);
}

struct tasks *pipeline_tasks(struct pipeline *pipeline)
{
	return &pipeline->tasks;
}

const struct collect_stats *pipeline_stats(const struct pipeline *pipeline)
{
	return &pipeline->stats;
}

int pipeline_attach(struct pipeline *pipeline, struct db_writer *writer, uint64_t start,
		    struct error *err)
{
	int ret = store_attach(&pipeline->store, writer, start, err);

	if (ret)
		return ret;
	account_restart(&pipeline->account);
	map_for_each(slot, &pipeline->tasks.threads)
		((struct thread *)slot->value)->is_accounted = false;
	return 0;
}

static int select_processes(struct pipeline *pipeline, const struct id_list *pids)
{
	vec_for_each(pid, pids) {
		struct thread *thread = tasks_get(&pipeline->tasks, *pid, *pid);

		if (!thread)
			return -ENOMEM;
		thread->process->selected = true;
	}
	return 0;
}

static int hold_process(struct pipeline *pipeline, uint32_t pid)
{
	struct thread *thread = tasks_get(&pipeline->tasks, pid, pid);

	if (!thread)
		return -ENOMEM;
	thread->process->awaits_exec = true;
	return 0;
}

int pipeline_open(struct pipeline **out, const struct pipeline_config *config, struct error *err)
{
	struct pipeline *pipeline = calloc(1, sizeof(*pipeline));

	if (!pipeline)
		return error_nomem(err);
	pipeline->config = pipeline->store.config = config;
	pipeline->log = (struct log){ .write = config->log, .ctx = config->log_ctx };
	pipeline->account.config = config->account;
	pipeline->binaries.live = config->live;
	pipeline->stack.store = &pipeline->store;
	pipeline->waits = (struct waits){ .store = &pipeline->store,
					  .stack = &pipeline->stack,
					  .tasks = &pipeline->tasks,
					  .wants = wants_process,
					  .ctx = pipeline };
	pipeline->heap = (struct heap){ .store = &pipeline->store,
					.stack = &pipeline->stack,
					.tasks = &pipeline->tasks,
					.wants = wants_allocation,
					.ctx = pipeline };
	pipeline->store.kernel = kernel_new(config->live, config->cache_dir);
	if (!pipeline->store.kernel ||
	    (config->image_filter && image_filter_add(&pipeline->filter, config->image_filter)) ||
	    (config->held_pid && hold_process(pipeline, config->held_pid)) ||
	    (config->only_pids && select_processes(pipeline, config->only_pids))) {
		pipeline_close(pipeline);
		return error_nomem(err);
	}
	*out = pipeline;
	return 0;
}

void pipeline_close(struct pipeline *pipeline)
{
	if (!pipeline)
		return;
	vec_for_each(early, &pipeline->early)
		binary_put(early->image);
	waits_free(&pipeline->waits);
	heap_free(&pipeline->heap);
	tasks_free(&pipeline->tasks);
	kernel_free(pipeline->store.kernel);
	binary_set_free(&pipeline->binaries);
	vec_free(&pipeline->early);
	image_filter_free(&pipeline->filter);
	vec_free(&pipeline->unknown);
	vec_free(&pipeline->exited);
	vec_free(&pipeline->stack.wishes.chains);
	store_free(&pipeline->store);
	free(pipeline);
}
