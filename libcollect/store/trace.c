/* Gives entries their contexts, and says if the trace has lost any. */
#include "libcollect/store/trace.h"

#include "libdb/writer.h"

bool trace_attach(struct store *store, struct db_writer *writer)
{
	struct db_trace_writer *trace;

	if (!store->config->has_trace)
		return true;
	trace = db_trace_writer_new(writer, store->config->trace_bytes);
	if (!trace)
		return false;
	db_writer_meta(writer, DB_META_TRACE, "1");
	db_trace_writer_free(store->trace);
	store->trace = trace;
	return true;
}

void trace_add(struct store *store, struct thread *thread, const struct stored_sample *sample,
	       struct db_trace_entry entry)
{
	if (!store->trace)
		return;
	entry.context = store_context(store, thread, sample);
	entry.time = store_since_start(store, entry.time);
	if (entry.context)
		db_trace_add(store->trace, &entry);
}

static void add_span(struct store *store, struct thread *thread, struct db_trace_entry entry)
{
	/* Slices would give the same thread many contexts, and the entry has its own time. */
	trace_add(store, thread, &(struct stored_sample){ .time = store->start, .cpu = DB_ANY },
		  entry);
}

void trace_region(struct store *store, struct thread *thread, uint64_t time, uint64_t wanted_until)
{
	size_t depth = thread->regions.count - 1;
	uint64_t began = thread->regions.items[depth].began;

	if (began < wanted_until)
		add_span(store, thread,
			 (struct db_trace_entry){ .kind = DB_TRACE_REGION,
						  .time = time,
						  .amount = time - MIN(time, began),
						  .detail = depth });
}

/* A context names the innermost region, so each is made that in turn. */
void trace_open_regions(struct store *store, struct thread *thread, uint64_t time,
			uint64_t wanted_until)
{
	size_t count = thread->regions.count;

	for (; thread->regions.count; thread->regions.count--) {
		trace_region(store, thread, time, wanted_until);
		thread->regions.items[thread->regions.count - 1].traced_at = time;
	}
	thread->regions.count = count;
}

void trace_process(struct store *store, struct thread *thread, uint64_t time)
{
	const struct process *process = thread->process;
	uint64_t born = MAX(process->born, store->start);

	/* Of the machine's other processes, only those that have done something are of interest. */
	if (process->born || thread->notes.stored_in == store->generation)
		add_span(store, thread,
			 (struct db_trace_entry){ .kind = DB_TRACE_PROCESS,
						  .time = time,
						  .amount = time - MIN(time, born),
						  .detail = process->parent_pid });
}

void trace_end_round(struct store *store, uint64_t now, bool is_flush)
{
	int ret;

	if (!store->trace)
		return;
	ret = db_trace_flush(store->trace, store_since_start(store, now), is_flush);
	if (ret)
		store_note(
			store,
			"a part of the trace could not be written (%s), so time ranges may lack samples",
			strerror(-ret));
}
