/* The records that are out of the rings and not yet taken. A zeroed one is empty.
 *
 * As it grows, it first drops the stacks of new samples, then the samples, and last the records of
 * tasks. What it drops is counted.
 */
#ifndef LIBCOLLECT_SOURCE_BACKLOG_H
#define LIBCOLLECT_SOURCE_BACKLOG_H

#include "libcollect/source/batch.h"
#include "events/event.h"

#define BACKLOG_DROPS_STACKS_AT (64 << 20)
#define BACKLOG_DROPS_SAMPLES_AT (128 << 20)
#define BACKLOG_DROPS_TASKS_AT (192 << 20)

struct backlog {
	struct batch batch;
	uint64_t samples_dropped[EVENT_MAX_SAMPLED];
	uint64_t tasks_dropped;
	uint64_t first_task_dropped_at;
};

void backlog_add(struct backlog *backlog, const struct record *record);
/* As batch_for_each(), and then a RECORD_GAP if records of tasks are missing. */
void backlog_for_each(const struct backlog *backlog, record_fn visit, void *ctx);
/* Swaps the empty @batch for the records so far, and for those that tell what was dropped. */
void backlog_take(struct backlog *backlog, struct batch *batch);
void backlog_free(struct backlog *backlog);

#endif
