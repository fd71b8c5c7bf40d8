/* Copies of records, kept until they can be handed on in order of time. A zeroed one is empty. */
#ifndef LIBCOLLECT_SOURCE_BATCH_H
#define LIBCOLLECT_SOURCE_BATCH_H

#include "libcollect/record.h"
#include "libutil/vec.h"

/* A record, and the streak of samples without stacks that followed it and differ only in their time,
 * address, period and mode.
 */
struct batch_entry {
	uint64_t time;
	int64_t arrival;
	struct record *record;
	const struct batch_step *steps;
	size_t step_count;
};

struct batch {
	VEC(struct batch_entry) entries;
	/* During a release: a heap of streaks, by their next time. */
	VEC(struct batch_entry *) begun;
	uint64_t latest; /* time */
	VEC(char *) chunks;
	size_t chunks_used;
	size_t room; /* left in the last chunk used */
	size_t bytes;
};

/* 0 or -ENOMEM. */
int batch_add(struct batch *batch, const struct record *record);
/* Hands on the records of @batch and @held up to the time @horizon, and leaves the later ones in
 * @held and none in @batch. Of equal times, @held's and then the first added go first. @emit must
 * not add to either. 0 or -ENOMEM.
 */
int batch_release(struct batch *batch, struct batch *held, uint64_t horizon, record_fn emit,
		  void *ctx);
/* In no particular order, and of a streak only the first sample. */
void batch_for_each(const struct batch *batch, record_fn visit, void *ctx);
void batch_free(struct batch *batch);

#endif
