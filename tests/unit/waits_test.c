/* From records of switches, wakings and peeks to the waits in a sample file. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "libcollect/pipeline.h"
#include "libdb/label.h"

#define MS(count) ((count)*NS_PER_MS)
#define PID 10
#define WAKER 11
#define ANY_KIND DB_WAIT_END

static const struct pipeline_event events[] = {
	{ .name = "off-cpu", .record = { .count = 1, .flags = DB_EVENT_WAITS } },
};
static struct pipeline_config config;
static struct pipeline *pipeline;
static struct db_writer *writer;
static struct db_part *part;

static void feed(uint64_t ms, struct record record)
{
	record.time = MS(ms);
	record.pid = PID;
	record.tid = record.tid ?: PID;
	pipeline_feed(pipeline, &record);
}

static void turn(uint64_t ms, enum record_turn how)
{
	feed(ms, (struct record){ .type = RECORD_SWITCH, .turn = how });
}

static void watch(uint64_t ms, bool is_on)
{
	feed(ms, (struct record){ .type = RECORD_WATCHING, .is_on = is_on });
}

static void wake(uint64_t ms)
{
	feed(ms, (struct record){ .type = RECORD_WAKING, .tid = WAKER, .wait.woken_tid = PID });
}

static void peek(uint64_t since_ms, uint64_t ms, enum db_wait_kind kind)
{
	feed(ms, (struct record){ .type = RECORD_PEEK,
				  .wait = { .kind = kind, .since = MS(since_ms), .file = "" } });
}

static void begin(unsigned int slice_ms)
{
	struct error err;

	config = (struct pipeline_config){ .events = events,
					   .event_count = ARRAY_SIZE(events),
					   .has_waits = true,
					   .stack_depth = 8,
					   .slice_ms = slice_ms };
	assert_int_equal(pipeline_open(&pipeline, &config, &err), 0);
	assert_int_equal(db_writer_create_in_memory(&writer, &err), 0);
	assert_int_equal(pipeline_attach(pipeline, writer, 0, &err), 0);
	feed(0, (struct record){ .type = RECORD_EXEC, .name = "app" });
	feed(0, (struct record){ .type = RECORD_NAME, .tid = WAKER, .name = "waker" });
}

static void crash(void)
{
	struct error err;

	pipeline_close(pipeline);
	assert_int_equal(db_writer_to_part(writer, "waits", &part, &err), 0);
}

static void finish(uint64_t ms)
{
	feed(ms, (struct record){ .type = RECORD_CLOCK });
	pipeline_flush(pipeline);
	crash();
}

static int free_part(void **state)
{
	db_part_free(part);
	return 0;
}

/* The counters of @type for waits of @kind. A peak's weight is the largest. */
static struct db_counter sum(enum db_type type, enum db_wait_kind kind)
{
	struct db_counter total = { 0 };

	db_part_for_each(id, part, type) {
		const struct db_counter *counter = db_part_get(part, counter, id);
		const struct db_context *context = db_part_get(part, context, counter->subject);

		if (kind != ANY_KIND && db_part_get(part, wait, context->detail)->kind != kind)
			continue;
		total.count += counter->count;
		if (type == DB_WAIT_PEAK)
			total.weight = MAX(total.weight, counter->weight);
		else
			total.weight += counter->weight;
	}
	return total;
}

static void a_wait_lasts_from_one_switch_to_the_next(void **state)
{
	begin(0);
	turn(10, RECORD_BLOCKED);
	turn(40, RECORD_SWITCHED_IN);
	turn(50, RECORD_BLOCKED);
	turn(55, RECORD_SWITCHED_IN);
	turn(60, RECORD_PREEMPTED);
	turn(62, RECORD_SWITCHED_IN);
	finish(90);
	assert_int_equal(sum(DB_SAMPLE, DB_WAIT_UNKNOWN).weight, MS(35));
	assert_int_equal(sum(DB_WAIT_PEAK, DB_WAIT_UNKNOWN).count, 2);
	assert_int_equal(sum(DB_WAIT_PEAK, DB_WAIT_UNKNOWN).weight, MS(30));
	assert_int_equal(sum(DB_SAMPLE, DB_WAIT_CPU).weight, MS(2));
}

static void a_waking_ends_the_block_and_names_a_locks_waker(void **state)
{
	begin(0);
	turn(10, RECORD_BLOCKED);
	peek(20, 21, DB_WAIT_LOCK);
	wake(50);
	wake(52);
	turn(53, RECORD_SWITCHED_IN);
	turn(60, RECORD_BLOCKED);
	peek(70, 71, DB_WAIT_PIPE);
	wake(80);
	turn(80, RECORD_SWITCHED_IN);
	finish(90);
	assert_int_equal(sum(DB_SAMPLE, DB_WAIT_LOCK).weight, MS(40));
	assert_int_equal(sum(DB_SAMPLE, DB_WAIT_PIPE).weight, MS(20));
	assert_int_equal(sum(DB_SAMPLE, DB_WAIT_CPU).weight, MS(3));
	assert_int_equal(sum(DB_WAKER, ANY_KIND).count, 1);
	assert_int_equal(sum(DB_WAKER, ANY_KIND).weight, MS(40));
}

static void a_peek_that_began_in_an_earlier_wait_is_ignored(void **state)
{
	begin(0);
	turn(10, RECORD_BLOCKED);
	turn(20, RECORD_SWITCHED_IN);
	turn(21, RECORD_BLOCKED);
	peek(19, 22, DB_WAIT_LOCK);
	finish(31);
	assert_int_equal(sum(DB_SAMPLE, DB_WAIT_UNKNOWN).weight, MS(20));
}

static void a_long_wait_is_stored_in_pieces_and_counted_once(void **state)
{
	begin(1000);
	turn(500, RECORD_BLOCKED);
	for (uint64_t ms = 1000; ms < 5000; ms += 700) {
		feed(ms, (struct record){ .type = RECORD_CLOCK });
		pipeline_end_round(pipeline);
	}
	finish(5500);
	assert_int_equal(sum(DB_SAMPLE, ANY_KIND).weight, MS(5000));
	assert_int_equal(sum(DB_WAIT_PEAK, ANY_KIND).count, 1);
	assert_int_equal(sum(DB_WAIT_PEAK, ANY_KIND).weight + sum(DB_WAIT_CARRY, ANY_KIND).weight,
			 MS(5000));
}

static void a_deadlock_is_stored_while_it_lasts(void **state)
{
	begin(0);
	turn(500, RECORD_BLOCKED);
	feed(2000, (struct record){ .type = RECORD_CLOCK });
	pipeline_end_round(pipeline);
	crash();
	assert_int_equal(sum(DB_SAMPLE, ANY_KIND).weight, MS(1500));
}

static void time_without_switches_is_no_wait_until_a_peek_shows_one(void **state)
{
	begin(0);
	turn(10, RECORD_BLOCKED);
	watch(20, false);
	turn(30, RECORD_BLOCKED);
	watch(100, true);
	peek(110, 111, DB_WAIT_SLEEP);
	finish(150);
	/* The other thread may have been running all along. */
	assert_int_equal(sum(DB_SAMPLE, DB_WAIT_UNKNOWN).weight, MS(10));
	assert_int_equal(sum(DB_SAMPLE, DB_WAIT_SLEEP).weight, MS(50));
}

static void a_thread_waits_from_its_birth_but_not_after_its_exit(void **state)
{
	const struct record fork = { .type = RECORD_FORK,
				     .tid = 12,
				     .parent = { .pid = PID, .tid = PID } };

	begin(0);
	feed(10, fork);
	feed(14, (struct record){ .type = RECORD_SWITCH, .tid = 12, .turn = RECORD_SWITCHED_IN });
	feed(20, (struct record){ .type = RECORD_EXIT, .tid = 12 });
	feed(21, (struct record){ .type = RECORD_SWITCH, .tid = 12, .turn = RECORD_BLOCKED });
	finish(90);
	assert_int_equal(sum(DB_SAMPLE, ANY_KIND).weight, MS(4));
	assert_int_equal(sum(DB_SAMPLE, DB_WAIT_CPU).weight, MS(4));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_teardown(a_wait_lasts_from_one_switch_to_the_next, free_part),
		cmocka_unit_test_teardown(a_waking_ends_the_block_and_names_a_locks_waker,
					  free_part),
		cmocka_unit_test_teardown(a_peek_that_began_in_an_earlier_wait_is_ignored,
					  free_part),
		cmocka_unit_test_teardown(a_long_wait_is_stored_in_pieces_and_counted_once,
					  free_part),
		cmocka_unit_test_teardown(a_deadlock_is_stored_while_it_lasts, free_part),
		cmocka_unit_test_teardown(time_without_switches_is_no_wait_until_a_peek_shows_one,
					  free_part),
		cmocka_unit_test_teardown(a_thread_waits_from_its_birth_but_not_after_its_exit,
					  free_part),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
