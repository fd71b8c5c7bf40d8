/* Joins samples to user call chains that come after them.
 *
 * From Linux 6.19 the kernel may leave a cookie in a sample, and walk the user's stack only when
 * the thread returns there. That chain is a record of its own, which serves every sample with its
 * cookie. It may be in another CPU's ring, and so earlier in the file, or rounds later if the thread
 * sleeps. So both pass through the ordering by time, and meet here afterwards.
 */
#include <assert.h>

#include "libcollect/perfdata/format.h"
#include "libcollect/source/perf_decode.h"

/* The chain passes as a sample of this event, with the cookie as its address. */
#define CHAIN_EVENT UINT16_MAX
/* The kernel keeps the chain in one 4 KB block, behind a header: see unwind_deferred_request(). */
#define MOST_FRAMES 510
#define MAX_WAITING_BYTES (128 << 20)

static_assert(PERF_FILE_MAX_EVENTS <= CHAIN_EVENT, "no event has that index");

struct waiting_sample {
	struct record record;
	uint64_t kernel_chain[];
};

/* A thread has one cookie at a time. */
struct waiting_thread {
	uint64_t cookie;
	VEC(struct waiting_sample *) samples;
};

/* Until it is joined, its user chain is the mark and the cookie. */
void perf_file_defer_sample(struct record_sample *sample, uint64_t cookie, uint64_t room[2])
{
	room[0] = PERF_DEFERRED_CONTEXT;
	room[1] = cookie;
	sample->user_chain = room;
	sample->user_depth = 2;
}

/* The record has a cookie, a count, the addresses, and the fields that end any record. */
int perf_file_decode_chain(const struct perf_event_attr *attr, const struct perf_event_header *raw,
			   struct record *record)
{
	const uint64_t id_fields = PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID |
				   PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER;
	const uint64_t needed = PERF_SAMPLE_TID | PERF_SAMPLE_TIME;
	size_t words = raw->size / sizeof(uint64_t);
	size_t trailer = __builtin_popcountll(attr->sample_type & id_fields);
	const uint64_t *word = (const uint64_t *)raw;

	if (!attr->sample_id_all || (attr->sample_type & needed) != needed)
		return 0;
	if (words < 3 + trailer || word[2] > words - 3 - trailer)
		return -EBADMSG;
	*record = (struct record){
		.type = RECORD_SAMPLE,
		.pid = (uint32_t)word[words - trailer],
		.tid = word[words - trailer] >> 32,
		.time = word[words - trailer + 1],
		.sample = { .event = CHAIN_EVENT,
			    .ip = word[1],
			    .user_depth = word[2],
			    .user_chain = word + 3 },
	};
	return 1;
}

static size_t size_of(const struct record *record)
{
	return sizeof(struct waiting_sample) + record->sample.kernel_depth * sizeof(uint64_t);
}

/* With no @chain the stack is cut. */
static void emit_joined(const struct perf_file_deferred *deferred, struct record record,
			const struct record_sample *chain)
{
	struct record_sample *sample = &record.sample;

	sample->user_chain = chain ? chain->user_chain : NULL;
	sample->user_depth = chain ? chain->user_depth : 0;
	sample->flags &= ~RECORD_USER_CHAIN_CUT;
	if (!chain || chain->user_depth >= MOST_FRAMES)
		sample->flags |= RECORD_USER_CHAIN_CUT;
	deferred->emit(deferred->ctx, &record);
}

static void release(struct perf_file_deferred *deferred, struct waiting_thread *thread,
		    const struct record_sample *chain)
{
	vec_for_each(waiting, &thread->samples) {
		deferred->bytes -= size_of(&(*waiting)->record);
		emit_joined(deferred, (*waiting)->record, chain);
		free(*waiting);
	}
	vec_free(&thread->samples);
	free(thread);
}

/* False if there is no room. */
static bool hold(struct perf_file_deferred *deferred, const struct record *record)
{
	struct waiting_thread *thread = map_get(&deferred->threads, record->tid);
	const struct record_sample *sample = &record->sample;
	struct waiting_sample *waiting;

	if (deferred->bytes > MAX_WAITING_BYTES)
		return false;
	if (!thread) {
		thread = calloc(1, sizeof(*thread));
		if (!thread || map_put(&deferred->threads, record->tid, thread)) {
			free(thread);
			return false;
		}
		thread->cookie = sample->user_chain[1];
	}
	waiting = malloc(size_of(record));
	if (!waiting || vec_push(&thread->samples, waiting)) {
		free(waiting);
		return false;
	}
	waiting->record = *record;
	waiting->record.sample.kernel_chain = waiting->kernel_chain;
	for (size_t i = 0; i < sample->kernel_depth; i++)
		waiting->kernel_chain[i] = sample->kernel_chain[i];
	deferred->bytes += size_of(record);
	return true;
}

static bool is_deferred(const struct record *record)
{
	return record->type == RECORD_SAMPLE && record->sample.user_depth == 2 &&
	       record->sample.user_chain[0] == PERF_DEFERRED_CONTEXT;
}

/* After an exec the chain would be the new program's. A new cookie shows that the chain was lost. */
static bool ends_wait(const struct waiting_thread *thread, const struct record *record)
{
	if (is_deferred(record))
		return record->sample.user_chain[1] != thread->cookie;
	return record->type == RECORD_EXEC || record->type == RECORD_EXIT;
}

void perf_file_deferred_feed(struct perf_file_deferred *deferred, const struct record *record)
{
	struct waiting_thread *thread = map_get(&deferred->threads, record->tid);

	if (record->type == RECORD_SAMPLE && record->sample.event == CHAIN_EVENT) {
		if (thread && thread->cookie == record->sample.ip)
			release(deferred, map_remove(&deferred->threads, record->tid),
				&record->sample);
		return;
	}
	if (thread && ends_wait(thread, record))
		release(deferred, map_remove(&deferred->threads, record->tid), NULL);
	if (!is_deferred(record))
		deferred->emit(deferred->ctx, record);
	else if (!hold(deferred, record))
		emit_joined(deferred, *record, NULL);
}

void perf_file_deferred_flush(struct perf_file_deferred *deferred)
{
	map_for_each(slot, &deferred->threads)
		release(deferred, slot->value, NULL);
	map_free(&deferred->threads);
}
