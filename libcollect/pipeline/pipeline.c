/* The pipeline's life, its rounds, and what it hands back to its owner. */
#include "libcollect/pipeline/internal.h"
#include "libcollect/store/trace.h"
#include "libcollect/task/kernel.h"
#include "libdb/writer.h"
#include "libutil/proc.h"

#define HIDDEN_KERNEL \
	"kernel samples have no names, because /proc/kallsyms hides its addresses (see kernel.kptr_restrict)"
#define ONLY_NAMED_PROGRAMS \
	"--image keeps waits and traced regions only for the programs that it names, and not for those that use a library of its list"
#define FIRST_PERIODS \
	"many threads or processes ran for only a few samples, so what they do first is charged to what follows it; record with a higher --frequency, or as root"

static void store_waits(struct pipeline *pipeline, bool all)
{
	if (!pipeline->config->has_waits)
		return;
	waits_end_round(&pipeline->waits, pipeline->now, all);
	pipeline_count_loss(pipeline,
			    &(struct record_count){ .event = pipeline->config->event_count - 1,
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
	pipeline_count_loss(pipeline, &(struct record_count){ .event = event,
							      .what = DB_LOSS_STORAGE,
							      .count = heap->unstored });
	pipeline_count_loss(pipeline, &(struct record_count){ .event = event,
							      .what = DB_LOSS_BACKLOG,
							      .count = heap->unplaced });
	heap->samples = heap->unstored = heap->unplaced = 0;
}

void pipeline_add_note(struct pipeline *pipeline, const char *note)
{
	store_note(&pipeline->store, "%s", note);
}

static void trace_unfinished(struct pipeline *pipeline, enum trace_occasion occasion)
{
	if (!pipeline->store.trace)
		return;
	pipeline->regions_looked_at = pipeline->now;
	map_for_each(slot, &pipeline->tasks.threads) {
		struct thread *thread = slot->value;

		if (thread->expires || !pipeline_wanted_until(pipeline, thread->process))
			continue;
		trace_open_regions(&pipeline->store, thread, pipeline->now,
				   pipeline_regions_wanted_until(pipeline, thread->process),
				   occasion);
		if (occasion == TRACE_ALL)
			trace_process(&pipeline->store, thread, pipeline->now);
	}
}

void pipeline_end_round(struct pipeline *pipeline)
{
	struct store *store = &pipeline->store;

	store_waits(pipeline, false);
	store_heap(pipeline, false);
	if (kernel_is_hidden(store->kernel))
		store_note(store, HIDDEN_KERNEL);
	if (pipeline->keeps_part_of_a_program && (pipeline->config->has_waits || store->trace))
		store_note(store, ONLY_NAMED_PROGRAMS);
	if (pipeline->now >= pipeline->regions_looked_at + TRACE_LASTING_NS)
		trace_unfinished(pipeline, TRACE_IF_GROWN);
	db_writer_commit(store->writer);
	trace_end_round(store, pipeline->now, false);
	pipeline->stats.part_bytes = db_writer_size(store->writer);
	pipeline->stats.names_awaited = store->jit_sites;
	pipeline->stack.round++;
	kernel_end_round(store->kernel);
	tasks_expire(&pipeline->tasks, pipeline->now);
	binary_set_sweep(&pipeline->binaries, pipeline->now);
}

/* The warning of unsampled time has the same remedy, and says more. */
static void note_first_periods(struct pipeline *pipeline)
{
	struct error warning;

	if (account_is_skewed(&pipeline->account) &&
	    !db_coverage_explain(&pipeline->account.settled, &warning))
		store_note(&pipeline->store, FIRST_PERIODS);
}

void pipeline_flush(struct pipeline *pipeline)
{
	pipeline_store_pause(pipeline, pipeline->now);
	store_waits(pipeline, true);
	store_heap(pipeline, true);
	pipeline_count_early_samples(pipeline, NULL);
	note_first_periods(pipeline);
	map_for_each(slot, &pipeline->tasks.processes)
		pipeline_finish_process(pipeline, slot->value);
	trace_unfinished(pipeline, TRACE_ALL);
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

	if (!process || !pipeline_is_paused(pipeline, process))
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

bool pipeline_has_met_runtime(const struct pipeline *pipeline)
{
	return pipeline->stack.has_met_runtime;
}

bool pipeline_needs_account(const struct pipeline *pipeline)
{
	return account_has_suspects(&pipeline->account);
}

void pipeline_account(struct pipeline *pipeline, const struct cpu_time *growth)
{
	struct db_coverage addition;

	map_for_each(slot, &pipeline->tasks.threads)
		pipeline_account_for_thread(pipeline, slot->value);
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
	const struct db_writer *last = pipeline->store.writer;
	bool continues = start == pipeline->store.start;
	int ret = store_attach(&pipeline->store, writer, start, err);

	if (ret)
		return ret;
	if (last && pipeline->config->has_waits)
		waits_carry_over(&pipeline->waits, last, continues);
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

void pipeline_select_descendants(struct pipeline *pipeline)
{
	struct id_list selected = { 0 }, family = { 0 };
	struct error ignored;

	if (!pipeline->config->only_pids || !pipeline->config->live)
		return;
	map_for_each(slot, &pipeline->tasks.processes) {
		const struct process *process = slot->value;

		if (process->selected && !process_has_ended(process))
			(void)vec_push(&selected, process->pid);
	}
	id_list_tidy(&selected);
	if (!proc_list_families(&selected, &family, &ignored))
		select_processes(pipeline, &family);
	vec_free(&selected);
	vec_free(&family);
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
	pipeline->is_all_paused = config->start_paused;
	pipeline->stack.store = &pipeline->store;
	pipeline->waits = (struct waits){ .store = &pipeline->store,
					  .stack = &pipeline->stack,
					  .tasks = &pipeline->tasks,
					  .is_blind = config->begins_blind,
					  .wanted_until = pipeline_wanted_until,
					  .paused_ns = pipeline_paused_ns,
					  .ctx = pipeline };
	pipeline->heap = (struct heap){ .store = &pipeline->store,
					.stack = &pipeline->stack,
					.tasks = &pipeline->tasks,
					.wants = pipeline_wants_allocation,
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
	holes_free(&pipeline->stack.holes);
	store_free(&pipeline->store);
	free(pipeline);
}
