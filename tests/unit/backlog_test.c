/* A backlog that nobody takes sheds stacks, then samples, then tasks, and accounts for each. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "libcollect/source/backlog.h"

struct tally {
	uint64_t stacks, samples, exits, blocks;
	uint64_t samples_lost, tasks_lost;
	uint64_t gap_time;
};

static void count(void *ctx, const struct record *record)
{
	struct tally *tally = ctx;

	if (record->type == RECORD_SAMPLE)
		tally->samples++;
	if (record->type == RECORD_SAMPLE && record->sample.stack_size)
		tally->stacks++;
	if (record->type == RECORD_EXIT)
		tally->exits++;
	if (record->type == RECORD_HEAP)
		tally->blocks++;
	if (record->type == RECORD_GAP)
		tally->gap_time = record->time;
	if (record->type == RECORD_LOSS && record->count.what == DB_LOSS_BACKLOG)
		tally->samples_lost += record->count.count;
	if (record->type == RECORD_LOSS && record->count.what == DB_LOSS_MAPPINGS)
		tally->tasks_lost += record->count.count;
}

static struct tally take(struct backlog *backlog)
{
	struct batch batch = { 0 }, held = { 0 };
	struct tally tally = { 0 };

	backlog_take(backlog, &batch);
	assert_int_equal(batch_release(&batch, &held, UINT64_MAX, count, &tally), 0);
	batch_free(&batch);
	batch_free(&held);
	return tally;
}

/* What is left of a sample with a stack, two exits and a block, once @bytes wait. */
static struct tally offer_at(size_t bytes)
{
	static const char stack[256];
	const struct record records[] = {
		{ .type = RECORD_SAMPLE,
		  .time = 10,
		  .sample = { .stack = stack, .stack_size = sizeof(stack) } },
		{ .type = RECORD_EXIT, .time = 30 },
		{ .type = RECORD_EXIT, .time = 20 },
		{ .type = RECORD_HEAP, .time = 40 },
	};
	struct backlog backlog = { .batch.bytes = bytes };
	struct tally tally;

	for (size_t i = 0; i < ARRAY_SIZE(records); i++)
		backlog_add(&backlog, &records[i]);
	tally = take(&backlog);
	assert_int_equal(tally.samples + tally.samples_lost, 1);
	assert_int_equal(tally.exits + tally.tasks_lost, 2);
	assert_int_equal(tally.blocks, 1);

	/* Nothing is told twice. */
	const struct tally later = take(&backlog);

	assert_memory_equal(&later, &(struct tally){ 0 }, sizeof(later));
	backlog_free(&backlog);
	return tally;
}

static void a_short_backlog_keeps_all(void **state)
{
	struct tally tally = offer_at(BACKLOG_DROPS_STACKS_AT / 2);

	assert_int_equal(tally.stacks, 1);
	assert_int_equal(tally.exits, 2);
	assert_int_equal(tally.gap_time, 0);
}

static void stacks_go_before_samples(void **state)
{
	struct tally tally = offer_at(BACKLOG_DROPS_STACKS_AT + 1);

	assert_int_equal(tally.stacks, 0);
	assert_int_equal(tally.samples, 1);
}

static void samples_go_before_tasks(void **state)
{
	struct tally tally = offer_at(BACKLOG_DROPS_SAMPLES_AT + 1);

	assert_int_equal(tally.samples, 0);
	assert_int_equal(tally.exits, 2);
}

static void dropped_tasks_leave_a_gap_at_the_earliest(void **state)
{
	struct tally tally = offer_at(BACKLOG_DROPS_TASKS_AT + 1);

	assert_int_equal(tally.exits, 0);
	assert_int_equal(tally.gap_time, 20);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_short_backlog_keeps_all),
		cmocka_unit_test(stacks_go_before_samples),
		cmocka_unit_test(samples_go_before_tasks),
		cmocka_unit_test(dropped_tasks_leave_a_gap_at_the_earliest),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
