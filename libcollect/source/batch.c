/* Records are packed into chunks that are used again, so that a sample costs no malloc(). */
#include "libcollect/source/batch.h"

#include "opscope_heap.h"

/* Room for the largest record: a module's copy of a stack. */
#define CHUNK_SIZE (1 << 20)
#define CHUNKS_KEPT 4
#define MOST_STRINGS 3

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

static struct record *reserve(struct batch *batch, size_t size)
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
	return (struct record *)(batch->chunks.items[batch->chunks_used - 1] + CHUNK_SIZE -
				 batch->room - size);
}

int batch_add(struct batch *batch, const struct record *record)
{
	struct record *copy = reserve(batch, copy_size(record));

	if (!copy)
		return -ENOMEM;
	copy_record(copy, record);
	return vec_push(&batch->entries, (struct batch_entry){ .time = record->time,
							       .arrival = batch->entries.count,
							       .record = copy });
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
}

static const struct batch_entry *entry_at(const struct batch *batch, size_t at, uint64_t horizon)
{
	if (at >= batch->entries.count || batch->entries.items[at].time > horizon)
		return NULL;
	return &batch->entries.items[at];
}

static int copy_from(struct batch *to, const struct batch *from, size_t at)
{
	for (; at < from->entries.count; at++)
		if (batch_add(to, from->entries.items[at].record))
			return -ENOMEM;
	return 0;
}

int batch_release(struct batch *batch, struct batch *held, uint64_t horizon, record_fn emit,
		  void *ctx)
{
	size_t next_new = 0, next_held = 0;
	struct batch later = { 0 };
	int ret;

	sort(batch);
	sort(held);
	for (;;) {
		const struct batch_entry *new = entry_at(batch, next_new, horizon);
		const struct batch_entry *old = entry_at(held, next_held, horizon);

		if (old && (!new || old->time <= new->time))
			emit(ctx, held->entries.items[next_held++].record);
		else if (new)
			emit(ctx, batch->entries.items[next_new++].record);
		else
			break;
	}
	/* As a rule all of @held has gone, and its chunks can serve again. */
	if (next_held == held->entries.count) {
		clear(held);
		ret = copy_from(held, batch, next_new);
	} else {
		ret = copy_from(&later, held, next_held);
		if (!ret)
			ret = copy_from(&later, batch, next_new);
		batch_free(held);
		*held = later;
	}
	clear(batch);
	return ret;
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
	*batch = (struct batch){ 0 };
}
