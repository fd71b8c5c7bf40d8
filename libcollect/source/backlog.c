/* What is kept, and what is dropped, while the records' taker is late. */
#include "libcollect/source/backlog.h"

static void add_sample(struct backlog *backlog, const struct record *record)
{
	struct record shorter;

	if (backlog->batch.bytes > BACKLOG_DROPS_STACKS_AT) {
		shorter = *record;
		shorter.sample.stack_size = 0;
		shorter.sample.link_count = 0;
		shorter.sample.flags &= ~(RECORD_HAS_LINKS | RECORD_LINKS_CUT);
		record = &shorter;
	}
	if (backlog->batch.bytes > BACKLOG_DROPS_SAMPLES_AT || batch_add(&backlog->batch, record))
		backlog->samples_dropped[record->sample.event]++;
}

void backlog_add(struct backlog *backlog, const struct record *record)
{
	/* The heap's source holds its writers back, and a dropped free would be a false leak. */
	bool is_bounded = record_is_count(record) || record->type == RECORD_HEAP;
	size_t bytes = backlog->batch.bytes;

	if (record->type == RECORD_SAMPLE) {
		add_sample(backlog, record);
		return;
	}
	/* The wait keeps its time, from the switches. */
	if (record_has_stack(record) && !is_bounded && bytes > BACKLOG_DROPS_STACKS_AT)
		return;
	if ((bytes <= BACKLOG_DROPS_TASKS_AT || is_bounded) && !batch_add(&backlog->batch, record))
		return;
	if (!backlog->tasks_dropped || record->time < backlog->first_task_dropped_at)
		backlog->first_task_dropped_at = record->time;
	backlog->tasks_dropped++;
}

void backlog_for_each(const struct backlog *backlog, record_fn visit, void *ctx)
{
	batch_for_each(&backlog->batch, visit, ctx);
	if (backlog->tasks_dropped)
		visit(ctx, &(struct record){ .type = RECORD_GAP });
}

static void add_loss(struct batch *batch, uint32_t event, enum db_loss cause, uint64_t *count)
{
	struct record record = { .type = RECORD_LOSS,
				 .count = { .event = event, .what = cause, .count = *count } };

	if (*count && !batch_add(batch, &record))
		*count = 0;
}

void backlog_take(struct backlog *backlog, struct batch *batch)
{
	struct record gap = { .type = RECORD_GAP, .time = backlog->first_task_dropped_at };
	struct batch full = backlog->batch;

	for (uint32_t event = 0; event < EVENT_MAX_SAMPLED; event++)
		add_loss(&full, event, DB_LOSS_BACKLOG, &backlog->samples_dropped[event]);
	if (backlog->tasks_dropped && !batch_add(&full, &gap))
		add_loss(&full, RECORD_ANY_EVENT, DB_LOSS_MAPPINGS, &backlog->tasks_dropped);
	backlog->batch = *batch;
	*batch = full;
}

void backlog_free(struct backlog *backlog)
{
	batch_free(&backlog->batch);
}
