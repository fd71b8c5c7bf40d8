/* Gives each allocation its stack and its owner, and says which programs could not be followed. */
#include "libcollect/heap/heap.h"

#include "libcollect/heap/operators.h"
#include "libcollect/heap/owner.h"
#include "libdb/writer.h"
#include "opscope_heap.h"

#define SILENT \
	"the allocations of %s are missing, as it did not load the heap library: it is static, set-user-ID or 32-bit, or was run as another user or without LD_PRELOAD and " HEAP_ENV
#define DETACHED \
	"the allocations of %s are missing or unnamed, as the kernel hides a setuid, setgid, privileged or unreadable program; profile a plain, readable copy"
#define OWN_MALLOC \
	"%s has its own malloc(), or preloads one ahead of the heap library, so of that allocator only the mappings are counted; link its allocator as a shared library, or put that last in LD_PRELOAD"
#define UNPLACED \
	"allocations of unknown threads are counted as lost; for a process in another PID namespace, run operf inside that"
#define LOST_FREES \
	"the collector missed allocations or frees, so heap-live may be too high or too low"

/* A running program that has not said hello by then never will. */
#define LONGEST_START_NS NS_PER_SEC
/* The library's frames, with any of C++'s or the allocator's between them, are at most so many. */
#define MOST_OWN_FRAMES 10

void heap_describe_events(struct pipeline_event *events, uint64_t interval)
{
	static const struct pipeline_event described[HEAP_EVENTS] = {
		[HEAP_EVENT_ALLOCATED] = { .name = DB_EVENT_HEAP_ALLOCATED,
					   .description = "Bytes allocated" },
		[HEAP_EVENT_LIVE] = { .name = DB_EVENT_HEAP_LIVE,
				      .description = "Bytes not freed",
				      .record.flags = DB_EVENT_LEVEL },
		[HEAP_EVENT_PEAK] = { .name = DB_EVENT_HEAP_PEAK,
				      .description = "Bytes live when the heap was largest",
				      .record.flags = DB_EVENT_LEVEL },
	};

	for (size_t i = 0; i < HEAP_EVENTS; i++) {
		events[i] = described[i];
		events[i].record.count = interval;
		events[i].record.flags |= DB_EVENT_USER | DB_EVENT_BYTES;
	}
}

/* NULL without memory. */
static struct heap_owner *get_owner(struct heap *heap, uint32_t pid, uint64_t time)
{
	struct heap_owner *owner = map_get(&heap->owners, pid);

	if (owner)
		return owner;
	owner = calloc(1, sizeof(*owner));
	if (!owner || map_put(&heap->owners, pid, owner)) {
		free(owner);
		return NULL;
	}
	owner->store = heap->store;
	owner->sites = &heap->sites;
	owner->tick = store_tick_at(heap->store, time);
	return owner;
}

/* The kernel reports that as an exit, before the program is mapped. */
static bool was_detached(const struct heap *heap, const struct record *record)
{
	const struct process *process = map_get(&heap->tasks->processes, record->pid);

	return record->type == RECORD_EXIT && process && process->loading;
}

static void end_owner(struct heap *heap, const struct record *record)
{
	struct heap_owner *owner = map_remove(&heap->owners, record->pid);

	if (!owner)
		return;
	if (owner->silent_since && was_detached(heap, record))
		store_note(heap->store, DETACHED, owner->name);
	else if (owner->silent_since)
		store_note(heap->store, SILENT, owner->name);
	heap_owner_advance(owner, record->time);
	heap_owner_end(owner);
}

/* The stack is to begin at the call of malloc() or new. Its first frame is always the library's. */
static size_t count_own_frames(const struct stack *stack)
{
	const struct location *locations = stack->locations;
	size_t count = 0;

	for (size_t i = 0; i < MIN(stack->count, MOST_OWN_FRAMES); i++)
		if (locations[i].binary == locations[0].binary)
			count = i + 1;
	while (count < stack->count && heap_is_in_operator_new(&locations[count]))
		count++;
	return MIN(count, stack->count - 1);
}

static void count_in_tick(struct heap *heap, struct thread *thread, const struct heap_block *block)
{
	struct store *store = heap->store;
	db_id context =
		store_tick_context(store, thread, store->config->heap_event + HEAP_EVENT_ALLOCATED);

	if (context)
		db_writer_count(store->writer, DB_TICK, context, store_tick_at(store, block->born),
				1, block->amount.bytes);
}

/* The size over time is the process's, and so stands under its first thread. */
static bool prepare_ticks(struct heap *heap, struct heap_owner *owner, struct thread *thread)
{
	struct thread *leader = map_get(&heap->tasks->threads, thread->process->pid);

	if (!leader || leader->process != thread->process)
		leader = thread;
	if (!owner->tick_context)
		owner->tick_context = store_tick_context(
			heap->store, leader, heap->store->config->heap_event + HEAP_EVENT_LIVE);
	return owner->tick_context;
}

static void allocate(struct heap *heap, struct heap_owner *owner, struct thread *thread,
		     const struct record *record,
		     bool (*add)(struct heap_owner *owner, const struct heap_block *block))
{
	const struct heap_message *message = record->heap.message;
	struct stored_sample sample = {
		.time = record->time,
		.cpu = DB_ANY,
		.event = heap->store->config->heap_event + HEAP_EVENT_ALLOCATED,
	};
	struct heap_block block = {
		.amount = { .samples = 1, .bytes = message->bytes, .blocks = message->blocks },
		.serial = message->serial,
		.born = record->time,
		.address = message->address,
	};
	struct stack *stack = heap->stack;
	size_t own;

	stack_build(stack, thread, record);
	own = count_own_frames(stack);
	if (!heap->wants(heap->ctx, thread->process, stack->locations[own].binary))
		return;
	sample.frame = store_stack(heap->store, stack->locations + own, stack->count - own);
	block.site = heap_sites_get(&heap->sites, heap->store, thread, sample);
	if (!block.site || !prepare_ticks(heap, owner, thread) || !add(owner, &block)) {
		heap->unstored++;
		return;
	}
	count_in_tick(heap, thread, &block);
	heap->samples++;
}

static void map(struct heap *heap, struct heap_owner *owner, struct thread *thread,
		const struct record *record)
{
	const struct heap_message *message = record->heap.message;
	bool is_anonymous = true;

	if (message->kind == HEAP_REMAP)
		is_anonymous = heap_owner_unmap(owner, message->old_address, message->old_bytes,
						message->serial, record->time);
	else if (message->kind == HEAP_REMAP_KEEP)
		is_anonymous = heap_owner_has_mapping(owner, message->old_address);
	heap_owner_unmap(owner, message->address, message->bytes, UINT64_MAX, record->time);
	if (is_anonymous)
		allocate(heap, owner, thread, record, heap_owner_add_mapping);
}

/* The record's numbers are as the program gave them, and must be those of a followed thread. */
static void on_message(struct heap *heap, const struct record *record)
{
	const struct heap_message *message = record->heap.message;
	struct thread *thread = map_get(&heap->tasks->threads, record->tid);
	struct heap_owner *owner = NULL;

	if (thread && thread->process->pid == record->pid && thread->process->known)
		owner = get_owner(heap, record->pid, record->time);
	if (!owner) {
		store_note(heap->store, UNPLACED);
		heap->unplaced++;
		return;
	}
	owner->silent_since = 0;
	switch (message->kind) {
	case HEAP_ALLOCATE:
		allocate(heap, owner, thread, record, heap_owner_add_block);
		break;
	case HEAP_MAP:
	case HEAP_REMAP:
	case HEAP_REMAP_KEEP:
		map(heap, owner, thread, record);
		break;
	case HEAP_FREE:
		heap_owner_free_block(owner, message->serial, record->time);
		break;
	case HEAP_UNMAP:
		heap_owner_unmap(owner, message->address, message->bytes, message->serial,
				 record->time);
		break;
	case HEAP_OWN_MALLOC:
		store_note(heap->store, OWN_MALLOC, thread->process->name);
		break;
	default:
		break;
	}
}

static void on_heap(struct heap *heap, const struct record *record)
{
	struct record claimed = *record;

	claimed.pid = record->heap.pid;
	claimed.tid = record->heap.tid;
	on_message(heap, &claimed);
}

/* What the process has put into the tick of heap-live that holds @record. */
static uint64_t highest_so_far(struct heap *heap, const struct record *record)
{
	struct heap_owner *owner = map_get(&heap->owners, record->pid);

	if (!owner)
		return 0;
	heap_owner_advance(owner, record->time);
	return owner->highest.bytes;
}

static void on_exec(struct heap *heap, const struct record *record)
{
	uint64_t highest = highest_so_far(heap, record);
	struct heap_owner *owner;

	end_owner(heap, record);
	owner = get_owner(heap, record->pid, record->time);
	if (!owner)
		return;
	owner->highest.bytes = highest;
	snprintf(owner->name, sizeof(owner->name), "%s", record->name);
	owner->silent_since = record->time;
}

static bool has_ended(const struct heap *heap, uint32_t pid)
{
	const struct process *process = map_get(&heap->tasks->processes, pid);

	return !process || process_has_ended(process);
}

void heap_feed(struct heap *heap, const struct record *record)
{
	bool is_new_process = record->type == RECORD_FORK && record->pid == record->tid;

	if (record->type == RECORD_HEAP)
		on_heap(heap, record);
	else if (record->type == RECORD_EXEC)
		on_exec(heap, record);
	else if (is_new_process || (record->type == RECORD_EXIT && has_ended(heap, record->pid)))
		end_owner(heap, record);
	else if (record->type == RECORD_LOSS &&
		 record->count.event == heap->store->config->heap_event)
		store_note(heap->store, LOST_FREES);
}

void heap_end_round(struct heap *heap, uint64_t now, bool is_flush)
{
	uint32_t tick = store_tick_at(heap->store, now);

	heap->unstored += heap_sites_store(&heap->sites, heap->store);
	if (tick == heap->tick && !is_flush)
		return;
	heap->tick = tick;
	map_for_each(slot, &heap->owners) {
		struct heap_owner *owner = slot->value;

		heap_owner_advance(owner, now);
		if (is_flush && owner->silent_since && now > owner->silent_since + LONGEST_START_NS)
			store_note(heap->store, SILENT, owner->name);
	}
}

void heap_free(struct heap *heap)
{
	map_for_each(slot, &heap->owners)
		heap_owner_end(slot->value);
	map_free(&heap->owners);
	heap_sites_free(&heap->sites);
}
