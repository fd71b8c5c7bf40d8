/* Records are packed into chunks that are used again, so that a sample costs no malloc(). */
#include "libcollect/source/batch.h"

/* Room for the largest record: a module's copy of a stack. */
#define CHUNK_SIZE (1 << 20)
#define CHUNKS_KEPT 4

static size_t padded(size_t size)
{
	return roundup(size, sizeof(uint64_t));
}

static size_t copy_size(const struct record *record)
{
	const struct record_sample *sample = &record->sample;

	if (record_has_stack(record))
		return sizeof(*record) + padded(sample->stack_size) +
		       (sample->kernel_depth + sample->user_depth) * sizeof(uint64_t) +
		       (sample->registers ? sizeof(*sample->registers) : 0) +
		       (record->type == RECORD_PEEK ? padded(strlen(record->wait.file) + 1) : 0);
	switch (record->type) {
	case RECORD_MAP:
		return sizeof(*record) + padded(strlen(record->map.path) + 1);
	case RECORD_NAME:
	case RECORD_EXEC:
		return sizeof(*record) + padded(strlen(record->name) + 1);
	default:
		return sizeof(*record);
	}
}

static const void *append(char **end, const void *data, size_t size)
{
	void *copy = data && size ? memcpy(*end, data, size) : NULL;

	*end += copy ? padded(size) : 0;
	return copy;
}

static void copy_record(struct record *copy, const struct record *record)
{
	struct record_sample *sample = &copy->sample;
	char *end = (char *)(copy + 1);

	*copy = *record;
	if (record_has_stack(copy)) {
		sample->kernel_chain =
			append(&end, sample->kernel_chain, sample->kernel_depth * sizeof(uint64_t));
		sample->user_chain =
			append(&end, sample->user_chain, sample->user_depth * sizeof(uint64_t));
		sample->registers = append(&end, sample->registers, sizeof(*sample->registers));
		sample->stack = append(&end, sample->stack, sample->stack_size);
		if (copy->type == RECORD_PEEK)
			copy->wait.file =
				append(&end, copy->wait.file, strlen(copy->wait.file) + 1);
	} else if (copy->type == RECORD_MAP) {
		copy->map.path = append(&end, copy->map.path, strlen(copy->map.path) + 1);
	} else if (copy->type == RECORD_NAME || copy->type == RECORD_EXEC) {
		copy->name = append(&end, copy->name, strlen(copy->name) + 1);
	}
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
	return vec_push(&batch->entries,
			(struct batch_entry){ record->time, batch->entries.count, copy });
}

static int compare_entries(const void *a, const void *b)
{
	const struct batch_entry *x = a, *y = b;

	return COMPARE(x->time, y->time) ?: COMPARE(x->arrival, y->arrival);
}

static void clear(struct batch *batch)
{
	while (batch->chunks.count > CHUNKS_KEPT)
		free(batch->chunks.items[--batch->chunks.count]);
	batch->entries.count = batch->chunks_used = batch->room = batch->bytes = 0;
}

static const struct batch_entry *entry_at(const struct batch *batch, size_t at, uint64_t horizon)
{
	return at < batch->entries.count && batch->entries.items[at].time <= horizon ?
		       &batch->entries.items[at] :
		       NULL;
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

	vec_sort(&batch->entries, compare_entries);
	vec_sort(&held->entries, compare_entries);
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
		ret = copy_from(&later, held, next_held) ?: copy_from(&later, batch, next_new);
		batch_free(held);
		*held = later;
	}
	clear(batch);
	return ret;
}

void batch_free(struct batch *batch)
{
	vec_for_each(chunk, &batch->chunks)
		free(*chunk);
	vec_free(&batch->chunks);
	vec_free(&batch->entries);
	*batch = (struct batch){ 0 };
}
