/* A record is written only once a sample needs it, so unsampled processes cost the file nothing. */
#include "libcollect/store/store.h"

#include <stdarg.h>
#include <stdio.h>

#include "libcollect/log.h"
#include "libcollect/store/trace.h"
#include "libcollect/task/kernel.h"
#include "libdb/label.h"

#define NOTE_SIZE 1024

static db_id add_event(struct db_writer *writer, const struct pipeline_event *event)
{
	struct db_event record = event->record;
	db_id id;

	record.name = db_writer_string(writer, event->name);
	record.description = db_writer_string(writer, event->description ?: "");
	record.mask_description =
		event->mask_description ? db_writer_string(writer, event->mask_description) : 0;
	id = db_writer_add(writer, DB_EVENT, &record);
	/* Made now, so that they can still count once the disk is full. */
	for (enum db_loss cause = 0; id && cause < DB_LOSS_END; cause++)
		db_writer_count(writer, DB_LOSS, id, cause, 0, 0);
	return id;
}

/* Whatever is noted of one file. */
static void forget_file(struct store *store)
{
	free(store->events);
	intern_free(&store->notes);
	for (size_t i = 0; i < STORE_LAST_STACKS; i++)
		vec_free(&store->last_stacks[i].callers);
}

int store_attach(struct store *store, struct db_writer *writer, uint64_t start, struct error *err)
{
	const struct pipeline_config *config = store->config;
	db_id *events = calloc(config->event_count + 1, sizeof(*events));
	int ret;

	if (!events)
		return error_nomem(err);
	for (size_t i = 0; i < config->event_count; i++)
		events[i] = add_event(writer, &config->events[i]);
	for (enum db_loss cause = 0; cause < DB_LOSS_END; cause++)
		db_writer_count(writer, DB_LOSS, 0, cause, 0, 0);
	if (config->stack_depth)
		db_writer_meta(writer, DB_META_STACK_DEPTH, "%u", config->stack_depth);
	if (config->slice_ms)
		db_writer_meta(writer, DB_META_SLICE_MS, "%u", config->slice_ms);
	ret = db_writer_error(writer, err);
	if (!ret && !trace_attach(store, writer))
		ret = error_nomem(err);
	if (ret) {
		free(events);
		return ret;
	}
	db_writer_commit(writer);
	forget_file(store);
	store->events = events;
	store->writer = writer;
	store->start = start;
	store->generation++;
	store->newest_frame = 0;
	return 0;
}

void store_free(struct store *store)
{
	db_trace_writer_free(store->trace);
	forget_file(store);
}

/* False if the file has no room. */
static bool add_labels(struct store *store, const struct process *process, db_id *chain)
{
	const struct runtime_advice *advice = &process->runtimes.advice;
	const struct labels *labels = &process->labels;
	char container[LABELS_CONTAINER_SIZE] = "";
	/* What most processes share comes first, and so is stored once. */
	const struct {
		const char *key;
		const char *value;
	} pairs[] = {
		{ .key = DB_LABEL_CGROUP, .value = labels->cgroup },
		{ .key = DB_LABEL_CONTAINER, .value = container },
		{ .key = DB_LABEL_RUNTIME, .value = advice->name },
		{ .key = DB_LABEL_FLAGS_FOR_NAMES, .value = advice->flags_for_names },
		{ .key = DB_LABEL_FLAGS_FOR_STACKS, .value = advice->flags_for_stacks },
		{ .key = DB_LABEL_PARENT, .value = labels->parent },
		{ .key = DB_LABEL_COMMAND, .value = labels->command },
	};

	if (labels->cgroup)
		labels_container(labels->cgroup, container);
	for (size_t i = 0; i < ARRAY_SIZE(pairs); i++) {
		if (!pairs[i].value || !*pairs[i].value)
			continue;
		*chain = db_label_add_text(store->writer, *chain, pairs[i].key, pairs[i].value);
		if (!*chain)
			return false;
	}
	return true;
}

static db_id add_thread(struct store *store, const struct thread *thread)
{
	const struct process *process = thread->process;
	struct binary *program = process->program;
	struct db_thread record = { .pid = process->pid,
				    .tid = thread->tid,
				    .name = db_writer_string(store->writer, thread->name),
				    .process_name =
					    db_writer_string(store->writer, process->name) };

	if (!record.name || !record.process_name || !add_labels(store, process, &record.labels))
		return 0;
	if (!program && process->known && !process->loading && !process->runs_user_code)
		program = kernel_image(store->kernel);
	if (program) {
		record.application = store_image(store, program);
		if (!record.application)
			return 0;
	}
	return db_writer_add(store->writer, DB_THREAD, &record);
}

static db_id store_thread(struct store *store, struct thread *thread)
{
	struct thread_notes *notes = &thread->notes;

	if (notes->stored_in != store->generation ||
	    notes->process_version != thread->process->version || !notes->stored)
		*notes = (struct thread_notes){ .stored_in = store->generation,
						.process_version = thread->process->version,
						.stored = add_thread(store, thread) };
	return notes->stored;
}

uint32_t store_slice_at(const struct store *store, uint64_t time)
{
	unsigned int slice_ms = store->config->slice_ms;

	if (!slice_ms)
		return DB_ANY;
	return MIN(store_since_start(store, time) / NS_PER_MS / slice_ms, DB_ANY - 1);
}

db_id store_context(struct store *store, struct thread *thread, const struct stored_sample *sample)
{
	struct db_context context = {
		.event = store->events[sample->event],
		.thread = store_thread(store, thread),
		.cpu = sample->cpu,
		.slice = store_slice_at(store, sample->time),
		.labels = sample->labels,
		.detail = sample->detail,
	};
	struct thread_notes *notes = &thread->notes;

	if (!context.thread)
		return 0;
	if (thread->regions.count) {
		const char *innermost = thread->regions.items[thread->regions.count - 1].name;

		context.labels = db_label_add_text(store->writer, context.labels, DB_LABEL_REGION,
						   innermost);
		if (!context.labels)
			return 0;
	}
	if (!notes->last_context_id || memcmp(&notes->last_context, &context, sizeof(context))) {
		notes->last_context = context;
		notes->last_context_id = db_writer_add(store->writer, DB_CONTEXT, &context);
	}
	return notes->last_context_id;
}

uint32_t store_tick_at(const struct store *store, uint64_t time)
{
	return db_tick_at(store_since_start(store, time));
}

db_id store_tick_context(struct store *store, struct thread *thread, uint32_t event)
{
	const struct db_context context = {
		.event = store->events[event],
		.thread = store_thread(store, thread),
		.cpu = DB_ANY,
		.slice = DB_ANY,
	};

	return context.thread ? db_writer_add(store->writer, DB_CONTEXT, &context) : 0;
}

/* Makes sure of the tick's counter, and returns its context. */
static db_id make_tick(struct store *store, struct thread *thread, uint32_t event, uint32_t tick)
{
	struct thread_notes *notes = &thread->notes;
	db_id context;

	if (!store_thread(store, thread))
		return 0;
	if (notes->tick_context && notes->event == event && notes->tick == tick)
		return notes->tick_context;
	context = store_tick_context(store, thread, event);
	if (!context || !db_writer_count(store->writer, DB_TICK, context, tick, 0, 0))
		return 0;
	notes->tick_context = context;
	notes->event = event;
	notes->tick = tick;
	return context;
}

bool store_sample(struct store *store, struct thread *thread, const struct stored_sample *sample)
{
	struct db_writer *writer = store->writer;
	uint32_t tick = store_tick_at(store, sample->time);
	/* The tick is made first, so that the two counts agree even as the disk fills. */
	db_id of_thread = make_tick(store, thread, sample->event, tick);
	db_id context = store_context(store, thread, sample);

	if (!of_thread || !context)
		return false;
	return db_writer_count(writer, DB_SAMPLE, context, sample->frame, 1, sample->period) &&
	       db_writer_count(writer, DB_TICK, of_thread, tick, 1, sample->period);
}

uint64_t store_slice_end(const struct store *store, uint64_t time)
{
	uint64_t elapsed = store_since_start(store, time);
	uint64_t slice = store->config->slice_ms * NS_PER_MS;
	uint64_t end = db_tick_ns(db_tick_at(elapsed) + 1);

	return store->start + (slice ? MIN(end, (elapsed / slice + 1) * slice) : end);
}

void store_note(struct store *store, const char *format, ...)
{
	const struct log log = { .write = store->config->log, .ctx = store->config->log_ctx };
	char note[NOTE_SIZE];
	va_list arguments;
	uint32_t index;

	va_start(arguments, format);
	vsnprintf(note, sizeof(note), format, arguments);
	va_end(arguments);
	if (!intern_add(&store->notes, note, strlen(note), &index))
		return;
	db_writer_meta(store->writer, DB_META_NOTE, "%s", note);
	log_say(&log, COLLECT_NOTE, "%s", note);
}

void store_count(struct store *store, enum db_type type, const struct record_count *count)
{
	db_id event = count->event < store->config->event_count ? store->events[count->event] : 0;

	db_writer_count(store->writer, type, event, count->what, count->count, 0);
}

void store_coverage(struct store *store, uint32_t event, const struct db_coverage *addition)
{
	struct db_writer *writer = store->writer;
	db_id subject = store->events[event];

	if (addition->counted_ns || addition->sampled_ns) {
		db_writer_count(writer, DB_TOTAL, subject, DB_TOTAL_COUNTED_NS,
				addition->counted_ns, 0);
		db_writer_count(writer, DB_TOTAL, subject, DB_TOTAL_SAMPLED_NS,
				addition->sampled_ns, 0);
	}
	if (addition->kernel_ns)
		db_writer_count(writer, DB_TOTAL, subject, DB_TOTAL_KERNEL_NS, addition->kernel_ns,
				0);
	for (enum db_unsampled cause = 0; cause < DB_UNSAMPLED_END; cause++) {
		uint64_t unnamed = addition->unsampled_ns[cause];

		for (size_t i = 0; i < DB_COVERAGE_PROGRAMS; i++) {
			const struct db_unsampled_program *program = &addition->programs[i];

			if (!program->ns || program->cause != cause)
				continue;
			db_writer_count(writer, DB_UNSAMPLED,
					db_writer_string(writer, program->name), cause, program->ns,
					0);
			unnamed -= MIN(unnamed, program->ns);
		}
		if (unnamed)
			db_writer_count(writer, DB_UNSAMPLED, 0, cause, unnamed, 0);
	}
}
