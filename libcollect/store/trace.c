/* Gives entries their contexts, and says if the trace has lost any. */
#include "libcollect/store/trace.h"

#include "libdb/writer.h"

/* A reader of any range within a region decodes each block that has it. So one that lasts is traced
 * again only when it has grown by this share.
 */
#define GROWTH_SHARE 16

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

static void add_innermost(struct store *store, struct thread *thread, uint64_t time,
			  uint64_t wanted_until, uint64_t flags)
{
	size_t depth = thread->regions.count - 1;
	struct region *region = &thread->regions.items[depth];

	region->traced_at = time;
	if (region->began < wanted_until && !store->config->omits_spans)
		add_span(store, thread,
			 (struct db_trace_entry){ .kind = DB_TRACE_REGION,
						  .time = time,
						  .amount = time - MIN(time, region->began),
						  .detail = depth | flags });
}

void trace_region(struct store *store, struct thread *thread, uint64_t time, uint64_t wanted_until)
{
	add_innermost(store, thread, time, wanted_until, 0);
}

static bool has_grown(const struct region *region, uint64_t time)
{
	uint64_t traced_at = MAX(region->traced_at, region->began);

	return time >=
	       traced_at + MAX(TRACE_LASTING_NS, (traced_at - region->began) / GROWTH_SHARE);
}

/* A context names the innermost region, so each is made that in turn. */
void trace_open_regions(struct store *store, struct thread *thread, uint64_t time,
			uint64_t wanted_until, enum trace_occasion occasion)
{
	size_t count = thread->regions.count;

	for (; thread->regions.count; thread->regions.count--)
		if (occasion != TRACE_IF_GROWN ||
		    has_grown(&thread->regions.items[thread->regions.count - 1], time))
			add_innermost(store, thread, time, wanted_until, DB_TRACE_UNFINISHED);
	thread->regions.count = count;
}

void trace_process(struct store *store, struct thread *thread, uint64_t time)
{
	const struct process *process = thread->process;
	uint64_t born = MAX(process->born, store->start);

	/* Of the machine's other processes, only those that have done something are of interest. */
	if (process->born ? !store->config->omits_spans :
			    thread->notes.stored_in == store->generation)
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
