/* Records come out of batches in order of time, whole, and each once. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "libcollect/source/batch.h"

#define RINGS 4
#define RECORDS 20000

struct seen {
	VEC(struct record) records;
};

static void remember(void *ctx, const struct record *record)
{
	assert_int_equal(vec_push(&((struct seen *)ctx)->records, *record), 0);
}

static void add(struct batch *batch, uint64_t time, uint32_t tid)
{
	const struct record record = { .type = RECORD_EXIT, .time = time, .tid = tid };

	assert_int_equal(batch_add(batch, &record), 0);
}

static void equal_times_keep_their_order_and_later_ones_wait(void **state)
{
	static const uint32_t expected[] = { 2, 3, 1, 5, 6, 4 };
	struct batch batch = { 0 }, held = { 0 };
	struct seen seen = { 0 };

	add(&batch, 20, 1);
	add(&batch, 10, 2);
	add(&batch, 10, 3);
	add(&batch, 30, 4);
	assert_int_equal(batch_release(&batch, &held, 10, remember, &seen), 0);
	assert_int_equal(seen.records.count, 2);
	add(&batch, 20, 5);
	add(&batch, 25, 6);
	assert_int_equal(batch_release(&batch, &held, 29, remember, &seen), 0);
	assert_int_equal(seen.records.count, 5);
	assert_int_equal(batch_release(&batch, &held, 30, remember, &seen), 0);
	assert_int_equal(seen.records.count, ARRAY_SIZE(expected));
	for (size_t i = 0; i < ARRAY_SIZE(expected); i++)
		assert_int_equal(seen.records.items[i].tid, expected[i]);
	vec_free(&seen.records);
	batch_free(&batch);
	batch_free(&held);
}

/* Each round reads every ring up to its horizon, and some way past it. */
static void rings_that_are_read_in_turn_merge(void **state)
{
	struct batch batch = { 0 }, held = { 0 };
	uint64_t next[RINGS] = { 0, 1, 2, 3 };
	struct seen seen = { 0 };
	unsigned int seed = 7;

	for (uint64_t horizon = 0; seen.records.count < RECORDS; horizon += rand_r(&seed) % 300) {
		for (size_t ring = 0; ring < RINGS; ring++) {
			uint64_t until = horizon + rand_r(&seed) % 500;

			for (; next[ring] <= until && next[ring] < RECORDS; next[ring] += RINGS)
				add(&batch, next[ring], ring);
		}
		assert_int_equal(batch_release(&batch, &held, horizon, remember, &seen), 0);
		assert_int_equal(seen.records.count, MIN(horizon + 1, RECORDS));
	}
	for (size_t i = 0; i < RECORDS; i++)
		assert_int_equal(seen.records.items[i].time, i);
	vec_free(&seen.records);
	batch_free(&batch);
	batch_free(&held);
}

static struct record numbered_sample(uint64_t time, uint32_t ring, unsigned int *seed)
{
	return (struct record){ .type = rand_r(seed) % 50 ? RECORD_SAMPLE : RECORD_EXIT,
				.time = time,
				.tid = time / 300,
				.sample = { .ip = 3 * time,
					    .period = time % 7,
					    .cpu = ring,
					    .mode = time / 100 % 2 } };
}

/* Likewise with samples, most of which join a streak. Rings are dealt out at random. */
static void streaks_of_samples_merge_and_keep_their_values(void **state)
{
	struct batch batch = { 0 }, held = { 0 };
	static struct record made[RECORDS];
	size_t next[RINGS] = { 0 }, entries = 0;
	struct seen seen = { 0 };
	unsigned int seed = 11;

	for (size_t i = 0; i < RECORDS; i++)
		made[i] = numbered_sample(i, rand_r(&seed) % RINGS, &seed);
	for (uint64_t horizon = 0; seen.records.count < RECORDS; horizon += rand_r(&seed) % 900) {
		for (size_t ring = 0; ring < RINGS; ring++) {
			uint64_t until = horizon + rand_r(&seed) % 500;

			for (; next[ring] <= until && next[ring] < RECORDS; next[ring]++)
				if (made[next[ring]].sample.cpu == ring)
					assert_int_equal(batch_add(&batch, &made[next[ring]]), 0);
		}
		entries += batch.entries.count;
		assert_int_equal(batch_release(&batch, &held, horizon, remember, &seen), 0);
		assert_int_equal(seen.records.count, MIN(horizon + 1, RECORDS));
	}
	assert_true(entries >= 1 && entries <= RECORDS / 5);
	for (size_t i = 0; i < RECORDS; i++) {
		const struct record *record = &seen.records.items[i];

		assert_int_equal(record->time, i);
		assert_int_equal(record->type, made[i].type);
		assert_int_equal(record->tid, made[i].tid);
		assert_int_equal(record->sample.ip, made[i].sample.ip);
		assert_int_equal(record->sample.period, made[i].sample.period);
		assert_int_equal(record->sample.cpu, made[i].sample.cpu);
		assert_int_equal(record->sample.mode, made[i].sample.mode);
	}
	vec_free(&seen.records);
	batch_free(&batch);
	batch_free(&held);
}

static void check_copy(void *ctx, const struct record *record)
{
	(*(size_t *)ctx)++;
	if (record->type == RECORD_LABELS) {
		assert_string_equal(record->labels.command, "first");
		assert_null(record->labels.cgroup);
		assert_string_equal(record->labels.parent, "");
		return;
	}
	assert_string_equal(record->wait.file, "first");
	assert_int_equal(record->sample.kernel_chain[1], 22);
	assert_int_equal(record->sample.registers->values[0], 33);
	assert_int_equal(((const char *)record->sample.stack)[record->sample.stack_size - 1], 44);
}

static void a_record_outlives_what_it_pointed_to(void **state)
{
	static char stack[60001];
	struct record_registers registers = { .values = { 33 } };
	struct batch batch = { 0 }, held = { 0 };
	uint64_t chain[] = { 11, 22 };
	char text[] = "first";
	const struct record labels = { .type = RECORD_LABELS,
				       .time = 2,
				       .labels = { .command = text, .parent = "" } };
	const struct record peek = { .type = RECORD_PEEK,
				     .time = 2,
				     .wait = { .file = text,
					       .stack = { .kernel_chain = chain,
							  .kernel_depth = ARRAY_SIZE(chain),
							  .registers = &registers,
							  .stack = stack,
							  .stack_size = sizeof(stack) } } };
	size_t checked = 0;

	stack[sizeof(stack) - 1] = 44;
	/* Enough for several chunks. */
	for (int i = 0; i < 50; i++) {
		assert_int_equal(batch_add(&batch, &labels), 0);
		assert_int_equal(batch_add(&batch, &peek), 0);
	}
	text[0] = stack[sizeof(stack) - 1] = 0;
	chain[1] = registers.values[0] = 0;
	assert_int_equal(batch_release(&batch, &held, 1, check_copy, &checked), 0);
	assert_int_equal(batch_release(&batch, &held, 2, check_copy, &checked), 0);
	assert_int_equal(checked, 100);
	batch_free(&batch);
	batch_free(&held);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(equal_times_keep_their_order_and_later_ones_wait),
		cmocka_unit_test(rings_that_are_read_in_turn_merge),
		cmocka_unit_test(streaks_of_samples_merge_and_keep_their_values),
		cmocka_unit_test(a_record_outlives_what_it_pointed_to),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
