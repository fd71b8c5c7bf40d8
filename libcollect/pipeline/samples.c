/* Decides what becomes of each sample: it is counted, left out, put off or lost. */
#include "libcollect/heap/overhead.h"
#include "libcollect/pipeline/internal.h"
#include "libcollect/store/trace.h"
#include "libcollect/task/data.h"
#include "libdb/session.h"
#include "libdb/writer.h"

void pipeline_count_loss(struct pipeline *pipeline, const struct record_count *loss)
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
	pipeline_count_loss(pipeline,
			    &(struct record_count){ .event = event, .what = cause, .count = 1 });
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
	if (!thread->was_sampled && sample->event == pipeline->account.config.event) {
		thread->was_sampled = true;
		if (thread->born)
			account_first_sample(&pipeline->account, sample->period);
	}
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

void pipeline_count_early_samples(struct pipeline *pipeline, const struct process *process)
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

bool pipeline_is_selected(const struct pipeline *pipeline, const struct process *process)
{
	return !pipeline->config->only_pids || process->selected;
}

bool pipeline_is_paused(const struct pipeline *pipeline, const struct process *process)
{
	if (process->last_request == ASKED_NOTHING)
		return pipeline->config->start_paused;
	return process->last_request == ASKED_TO_PAUSE;
}

void pipeline_request_snapshot(struct pipeline *pipeline, struct process *process)
{
	if (!process->known && !process->snapshot_requested && pipeline->config->live &&
	    pipeline_is_selected(pipeline, process))
		process->snapshot_requested = !vec_push(&pipeline->unknown, process->pid);
}

uint64_t pipeline_wanted_until(void *ctx, const struct process *process)
{
	const struct pipeline *pipeline = ctx;

	if (!pipeline_is_selected(pipeline, process) || !is_wanted(pipeline, process, NULL))
		return 0;
	return pipeline_is_paused(pipeline, process) ? process->paused_at : UINT64_MAX;
}

bool pipeline_wants_process(struct pipeline *pipeline, const struct process *process)
{
	return pipeline_wanted_until(pipeline, process) == UINT64_MAX;
}

bool pipeline_wants_allocation(void *ctx, const struct process *process, struct binary *image)
{
	struct pipeline *pipeline = ctx;

	if (!pipeline_is_paused(pipeline, process) && is_wanted(pipeline, process, image))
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

	pipeline_request_snapshot(pipeline, process);
	stack_build(stack, thread, record);
	if (pipeline->config->has_heap)
		heap_overhead_isolate(stack);
	image = stack->locations[0].binary;
	if (!process->loading && !is_wanted(pipeline, process, image)) {
		leave_out_on_request(pipeline, sample->event, sample->period);
		return;
	}
	if (pipeline->config->image_filter && !process->loading &&
	    !is_wanted(pipeline, process, NULL))
		pipeline->keeps_part_of_a_program = true;
	/* As a rule it is in the same mapping. */
	if (image && sample->upcoming_ip)
		store_expect(&pipeline->store, image,
			     stack->locations[0].offset + (sample->upcoming_ip - sample->ip));
	stored.frame =
		store_stack_of_cpu(&pipeline->store, sample->cpu, stack->locations, stack->count);
	if (has_data) {
		struct location data = data_locate(process, sample->data_address);

		stored.detail = store_data(&pipeline->store, &data, sample);
	}
	if (!stored.frame || (has_data && !stored.detail)) {
		account_sample(&pipeline->account, sample->event, ACCOUNT_KEPT, sample->period);
		lose_sample(pipeline, sample->event, DB_LOSS_STORAGE);
	} else if (!process->loading || !defer_sample(pipeline, record, image, &stored)) {
		count_sample(pipeline, thread, image, &stored);
	}
}

void pipeline_take_sample(struct pipeline *pipeline, const struct record *record)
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
	if (record->sample.mode == RECORD_USER && !thread->process->program)
		process_note_user_code(thread->process);
	if (record->sample.cgroup)
		tasks_set_cgroup(&pipeline->tasks, thread->process, record->sample.cgroup);
	if (!pipeline_is_selected(pipeline, thread->process))
		leave_out(pipeline, event);
	else if (pipeline_is_paused(pipeline, thread->process))
		leave_out_on_request(pipeline, event, record->sample.period);
	else
		take_sample(pipeline, thread, record);
	/* A process that has not paused may have come since. */
	if (pipeline->is_all_paused && pipeline_wants_process(pipeline, thread->process))
		pipeline_follow_pauses(pipeline);
}
