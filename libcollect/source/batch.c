/* Records are packed into chunks that are used again, so that a sample costs no malloc(). */
#include "libcollect/source/batch.h"

#include "opscope_heap.h"

/* Room for the largest record: a module's copy of a stack. */
#define CHUNK_SIZE (1 << 20)
#define CHUNKS_KEPT 4
#define MOST_STRINGS 3
#define STEPS_AHEAD 8

struct batch_step {
	uint64_t time;
	uint64_t ip;
	uint64_t period;
	uint8_t mode;
};

static size_t padded(size_t size)
{
	return roundup(size, sizeof(uint64_t));
}

/* The fields of @record that point to strings, some of which may be NULL. Returns how many. */
static size_t find_strings(struct record *record, const char **fields[MOST_STRINGS])
{
	switch (record->type) {
	case RECORD_MAP:
		fields[0] = &record->map.path;
		return 1;
	case RECORD_NAME:
	case RECORD_EXEC:
		fields[0] = &record->name;
		return 1;
	case RECORD_PEEK:
		fields[0] = &record->wait.file;
		return 1;
	case RECORD_CGROUP:
		fields[0] = &record->cgroup.path;
		return 1;
	case RECORD_LABELS:
		fields[0] = &record->labels.command;
		fields[1] = &record->labels.cgroup;
		fields[2] = &record->labels.parent;
		return 3;
	default:
		return 0;
	}
}

static size_t string_size(const char *text)
{
	return text ? strlen(text) + 1 : 0;
}

static size_t copy_size(const struct record *record)
{
	const struct record_sample *sample = &record->sample;
	const char **strings[MOST_STRINGS];
	size_t string_count = find_strings((struct record *)record, strings);
	size_t size = sizeof(*record);

	for (size_t i = 0; i < string_count; i++)
		size += padded(string_size(*strings[i]));
	if (!record_has_stack(record))
		return size;
	if (record->type == RECORD_HEAP)
		size += sizeof(*record->heap.message);
	size += padded(sample->stack_size);
	size += (sample->kernel_depth + sample->user_depth) * sizeof(uint64_t);
	size += sample->link_count * sizeof(*sample->links);
	if (sample->registers)
		size += sizeof(*sample->registers);
	return size;
}

static const void *append(char **end, const void *data, size_t size)
{
	void *copy = *end;

	if (!data || !size)
		return NULL;
	*end += padded(size);
	return memcpy(copy, data, size);
}

static void copy_record(struct record *copy, const struct record *record)
{
	struct record_sample *sample = &copy->sample;
	const char **strings[MOST_STRINGS];
	char *end = (char *)(copy + 1);
	size_t string_count;

	*copy = *record;
	string_count = find_strings(copy, strings);
	for (size_t i = 0; i < string_count; i++)
		*strings[i] = append(&end, *strings[i], string_size(*strings[i]));
	if (!record_has_stack(copy))
		return;
	if (copy->type == RECORD_HEAP)
		copy->heap.message = append(&end, copy->heap.message, sizeof(*copy->heap.message));
	sample->kernel_chain =
		append(&end, sample->kernel_chain, sample->kernel_depth * sizeof(uint64_t));
	sample->user_chain =
		append(&end, sample->user_chain, sample->user_depth * sizeof(uint64_t));
	sample->links = append(&end, sample->links, sample->link_count * sizeof(*sample->links));
	sample->registers = append(&end, sample->registers, sizeof(*sample->registers));
	sample->stack = append(&end, sample->stack, sample->stack_size);
}

static void *reserve(struct batch *batch, size_t size)
{
	if (size > CHUNK_SIZE)
		return NULL;
	if (size > batch->room) {
		if (batch->chunks_used == batch->chunks.count) {
			char *chunk = malloc(CHUNK_SIZE);

			if (!chunk || vec_push(&batch->chunks, chunk)) {
				free(chunk);
				return NULL;
			}
		}
		batch->chunks_used++;
		batch->room = CHUNK_SIZE;
	}
	batch->bytes += size;
	batch->room -= size;
	/* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): only a chunk has room */
	return batch->chunks.items[batch->chunks_used - 1] + CHUNK_SIZE - batch->room - size;
}

static bool is_plain(const struct record *record)
{
	const struct record_sample *sample = &record->sample;

	return record->type == RECORD_SAMPLE && !sample->registers && !sample->stack_size &&
	       !sample->kernel_depth && !sample->user_depth && !sample->link_count &&
	       !(sample->flags & RECORD_HAS_DATA);
}

/* The last entry's steps end where the room begins. */
static bool continues_streak(const struct batch *batch, const struct record *record)
{
	const struct record_sample *sample = &record->sample, *first;
	const struct batch_entry *streak;

	if (!batch->entries.count || batch->room < sizeof(struct batch_step) || !is_plain(record))
		return false;
	streak = &batch->entries.items[batch->entries.count - 1];
	first = &streak->record->sample;
	if (!is_plain(streak->record) ||
	    record->time < (streak->step_count ? streak->steps[streak->step_count - 1].time :
						 streak->time))
		return false;
	return record->pid == streak->record->pid && record->tid == streak->record->tid &&
	       sample->cpu == first->cpu && sample->event == first->event &&
	       sample->flags == first->flags && sample->cgroup == first->cgroup &&
	       sample->exec_id == first->exec_id;
}

int batch_add(struct batch *batch, const struct record *record)
{
	struct record *copy;

	batch->latest = MAX(batch->latest, record->time);
	if (continues_streak(batch, record)) {
		struct batch_step *step = reserve(batch, sizeof(*step));

		*step = (struct batch_step){ .time = record->time,
					     .ip = record->sample.ip,
					     .period = record->sample.period,
					     .mode = record->sample.mode };
		batch->entries.items[batch->entries.count - 1].step_count++;
		return 0;
	}
	if (vec_reserve(&batch->entries, batch->entries.count + 1))
		return -ENOMEM;
	copy = reserve(batch, copy_size(record));
	if (!copy)
		return -ENOMEM;
	copy_record(copy, record);
	return vec_push(&batch->entries,
			(struct batch_entry){ .time = record->time,
					      .arrival = batch->entries.count,
					      .record = copy,
					      .steps = (const struct batch_step *)(copy + 1) });
}

static int compare_entries(const void *a, const void *b)
{
	const struct batch_entry *x = a, *y = b;

	if (x->time != y->time)
		return COMPARE(x->time, y->time);
	return COMPARE(x->arrival, y->arrival);
}

/* Records from one ring come in order. */
static void sort(struct batch *batch)
{
	for (size_t i = 1; i < batch->entries.count; i++) {
		if (compare_entries(&batch->entries.items[i - 1], &batch->entries.items[i]) > 0) {
			vec_sort(&batch->entries, compare_entries);
			return;
		}
	}
}

static void clear(struct batch *batch)
{
	while (batch->chunks.count > CHUNKS_KEPT)
		free(batch->chunks.items[--batch->chunks.count]);
	batch->entries.count = batch->chunks_used = batch->room = batch->bytes = 0;
	batch->latest = 0;
}

/* The heap has room for every entry. */
static void push_streak(struct batch *batch, struct batch_entry *streak)
{
	struct batch_entry **heap = batch->begun.items;
	size_t at = batch->begun.count++;

	for (; at && compare_entries(streak, heap[(at - 1) / 2]) < 0; at = (at - 1) / 2)
		heap[at] = heap[(at - 1) / 2];
	heap[at] = streak;
}

static void pop_streak(struct batch *batch)
{
	struct batch_entry **heap = batch->begun.items, *last = heap[--batch->begun.count];
	size_t count = batch->begun.count, at = 0;

	for (size_t child = 1; child < count; child = 2 * at + 1) {
		if (child + 1 < count && compare_entries(heap[child + 1], heap[child]) < 0)
			child++;
		if (compare_entries(last, heap[child]) < 0)
			break;
		heap[at] = heap[child];
		at = child;
	}
	heap[at] = last;
}

/* Makes the streak's record its next sample. */
static void take_step(struct batch_entry *streak)
{
	const struct batch_step *step = streak->steps++;

	streak->step_count--;
	streak->time = streak->record->time = step->time;
	streak->record->sample.ip = step->ip;
	streak->record->sample.period = step->period;
	streak->record->sample.mode = step->mode;
	streak->record->sample.upcoming_ip = step[MIN(streak->step_count, STEPS_AHEAD)].ip;
}

/* Merges the sorted entries from *@next on with the streaks that have begun. */
static void emit_until(struct batch *batch, size_t *next, uint64_t horizon, record_fn emit,
		       void *ctx)
{
	for (;;) {
		struct batch_entry *fresh =
			*next < batch->entries.count ? &batch->entries.items[*next] : NULL;
		struct batch_entry *entry = batch->begun.count ? batch->begun.items[0] : NULL;

		if (fresh && (!entry || compare_entries(fresh, entry) < 0))
			entry = fresh;
		if (!entry || entry->time > horizon)
			return;
		if (entry == fresh)
			(*next)++;
		else
			pop_streak(batch);
		emit(ctx, entry->record);
		if (entry->step_count) {
			take_step(entry);
			push_streak(batch, entry);
		}
	}
}

/* Their records stay in @held's chunks. */
static int borrow_entries(struct batch *batch, const struct batch *held)
{
	size_t count = batch->entries.count + held->entries.count;

	if (vec_reserve(&batch->entries, count) || vec_reserve(&batch->begun, count))
		return -ENOMEM;
	vec_for_each(entry, &held->entries) {
		struct batch_entry *borrowed = &batch->entries.items[batch->entries.count++];

		*borrowed = *entry;
		borrowed->arrival -= held->entries.count;
	}
	return 0;
}

struct keeping {
	struct batch *batch;
	int failure;
};

static void keep(void *ctx, const struct record *record)
{
	struct keeping *keeping = ctx;

	if (batch_add(keeping->batch, record))
		keeping->failure = -ENOMEM;
}

int batch_release(struct batch *batch, struct batch *held, uint64_t horizon, record_fn emit,
		  void *ctx)
{
	struct batch later = { 0 };
	struct keeping keeping = { .batch = &later };
	size_t next = 0;

	if (borrow_entries(batch, held)) {
		clear(batch);
		return -ENOMEM;
	}
	sort(batch);
	emit_until(batch, &next, horizon, emit, ctx);
	/* As a rule all of @held has gone, and its chunks can serve again. */
	if (held->latest <= horizon) {
		clear(held);
		keeping.batch = held;
	}
	emit_until(batch, &next, UINT64_MAX, keep, &keeping);
	if (keeping.batch != held) {
		batch_free(held);
		*held = later;
	}
	clear(batch);
	return keeping.failure;
}

void batch_for_each(const struct batch *batch, record_fn visit, void *ctx)
{
	vec_for_each(entry, &batch->entries)
		visit(ctx, entry->record);
}

void batch_free(struct batch *batch)
{
	vec_for_each(chunk, &batch->chunks)
		free(*chunk);
	vec_free(&batch->chunks);
	vec_free(&batch->entries);
	vec_free(&batch->begun);
	*batch = (struct batch){ 0 };
}
