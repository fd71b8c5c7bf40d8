/* What is made of the kernel's CPU time and the samples, on plain numbers. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "libcollect/account/account.h"

#define MS(count) ((count)*NS_PER_MS)

static struct account begin(enum account_unit unit, enum account_counters counters)
{
	return (struct account){ .config = { .unit = unit,
					     .samples_user = true,
					     .samples_kernel = true,
					     .period_ns = MS(1),
					     .tick_ns = MS(4),
					     .cpus = 2 },
				 .counters = counters };
}

static void add_samples(struct account *account, int count, enum account_fate fate)
{
	while (count--)
		account_sample(account, 0, fate, MS(1));
}

static void add_threads(struct account *account, int count, const char *program)
{
	while (count--)
		account_thread(account, program, MS(1) / 2);
}

static struct db_coverage settle(struct account *account, struct cpu_time time)
{
	struct db_coverage addition;

	account_settle(account, &time, &addition);
	return addition;
}

static bool warns(struct db_coverage coverage)
{
	struct error flaw;

	return db_coverage_explain(&coverage, &flaw);
}

static void brief_threads_are_shared_among_their_programs(void **state)
{
	struct account account = begin(ACCOUNT_NANOSECONDS, ACCOUNT_PER_THREAD);
	struct db_coverage coverage;
	struct error flaw;

	add_samples(&account, 600, ACCOUNT_KEPT);
	add_threads(&account, 200, "as");
	add_threads(&account, 600, "cc1");
	coverage =
		settle(&account, (struct cpu_time){ .user_ns = MS(1000), .followed_ns = MS(1000) });
	assert_int_equal(coverage.counted_ns, MS(1000));
	assert_int_equal(coverage.sampled_ns, MS(600));
	assert_int_equal(coverage.programs[0].ns, MS(300));
	assert_true(db_coverage_explain(&coverage, &flaw));
	assert_non_null(strstr(flaw.text, "40% of the CPU time (0.40 s of 1.00 s)"));
	assert_non_null(strstr(flaw.text, "(in cc1, as)"));
	/* Nothing is stored twice. */
	coverage = settle(&account, (struct cpu_time){ 0 });
	assert_int_equal(coverage.counted_ns + db_coverage_unsampled_ns(&coverage), 0);
}

static void a_tenth_is_the_limit(void **state)
{
	for (int samples = 899; samples <= 900; samples++) {
		struct account account = begin(ACCOUNT_NANOSECONDS, ACCOUNT_PER_THREAD);
		struct cpu_time time = { .user_ns = MS(1000), .followed_ns = MS(1000) };

		add_samples(&account, samples, ACCOUNT_KEPT);
		add_threads(&account, 400, "app");
		assert_int_equal(warns(settle(&account, time)), samples == 899);
	}
}

static void cycles_are_held_against_their_own_count(void **state)
{
	struct account account = begin(ACCOUNT_CYCLES, ACCOUNT_PER_THREAD);
	struct db_coverage coverage;

	add_samples(&account, 750, ACCOUNT_KEPT);
	add_threads(&account, 2000, "app");
	coverage = settle(&account, (struct cpu_time){ .user_ns = MS(1000),
						       .followed_ns = MS(1000),
						       .events = MS(3000) });
	assert_int_equal(coverage.unsampled_ns[DB_UNSAMPLED_BRIEF], MS(750));
}

static void detached_time_is_what_had_no_counters(void **state)
{
	for (enum account_unit unit = ACCOUNT_NANOSECONDS; unit <= ACCOUNT_UNRELATED; unit++) {
		struct account account = begin(unit, ACCOUNT_PER_THREAD);
		struct db_coverage coverage;

		add_samples(&account, 300, ACCOUNT_KEPT);
		account_detached(&account, "sudo");
		coverage = settle(&account, (struct cpu_time){ .user_ns = MS(1000),
							       .followed_ns = MS(300),
							       .events = MS(300) });
		assert_int_equal(coverage.unsampled_ns[DB_UNSAMPLED_DETACHED], MS(700));
		assert_string_equal(coverage.programs[0].name, "sudo");
	}
}

static void lost_stolen_and_unwanted_time_is_not_unsampled(void **state)
{
	struct cpu_time time = { .user_ns = MS(1000), .followed_ns = MS(1000) };
	struct account account = begin(ACCOUNT_NANOSECONDS, ACCOUNT_PER_THREAD);
	struct db_coverage coverage;

	add_samples(&account, 500, ACCOUNT_KEPT);
	account_loss(&account, 0, DB_LOSS_RING_FULL, 500);
	assert_false(warns(settle(&account, time)));

	account_restart(&account);
	add_samples(&account, 1000, ACCOUNT_KEPT);
	assert_false(warns(settle(&account, (struct cpu_time){ .user_ns = MS(1000),
							       .followed_ns = MS(2000),
							       .stolen_ns = MS(1000) })));

	account_restart(&account);
	add_samples(&account, 100, ACCOUNT_KEPT);
	add_samples(&account, 400, ACCOUNT_LEFT_OUT);
	add_threads(&account, 1, "wanted");
	add_threads(&account, 999, NULL);
	coverage = settle(&account, time);
	assert_false(warns(coverage));
	assert_int_equal(coverage.sampled_ns, MS(100));
}

static void ticks_may_be_off_by_chance_but_no_more(void **state)
{
	struct account account = begin(ACCOUNT_NANOSECONDS, ACCOUNT_PER_THREAD);
	struct db_coverage coverage;

	account.config.samples_kernel = false;
	add_samples(&account, 70, ACCOUNT_KEPT);
	add_threads(&account, 100, "dd");
	assert_false(warns(settle(&account, (struct cpu_time){ .user_ns = MS(100),
							       .system_ns = MS(900),
							       .followed_ns = MS(1000) })));

	account = begin(ACCOUNT_NANOSECONDS, ACCOUNT_PER_CPU);
	account.config.samples_idle = true;
	add_samples(&account, 70, ACCOUNT_KEPT);
	add_samples(&account, 5000, ACCOUNT_IDLE);
	assert_false(warns(settle(&account, (struct cpu_time){ .user_ns = MS(100) })));
	account_loss(&account, 0, DB_LOSS_THROTTLED, 1);
	coverage = settle(&account, (struct cpu_time){ .system_ns = MS(900) });
	assert_int_equal(coverage.unsampled_ns[DB_UNSAMPLED_THROTTLED], MS(930));
}

static void a_late_program_rises_among_many(void **state)
{
	struct db_coverage coverage = { 0 };
	char name[32];

	for (int i = 0; i < 2000; i++) {
		snprintf(name, sizeof(name), "once-%d", i);
		db_coverage_add_unsampled(&coverage, DB_UNSAMPLED_BRIEF, name, MS(1));
		if (i >= 1000)
			db_coverage_add_unsampled(&coverage, DB_UNSAMPLED_BRIEF, "often", MS(1));
	}
	assert_string_equal(coverage.programs[0].name, "often");
}

static void a_cpu_that_comes_online_brings_no_earlier_time(void **state)
{
	struct cpu_time last = { .user_ns = MS(1000), .online_mark = 1, .is_sum_over_cpus = true };
	struct cpu_time now = { .user_ns = MS(9000), .online_mark = 2, .is_sum_over_cpus = true };
	struct cpu_time growth = { 0 };

	cpu_time_advance(&last, &now, &growth);
	now.user_ns += MS(5);
	cpu_time_advance(&last, &now, &growth);
	assert_int_equal(growth.user_ns, MS(5));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(brief_threads_are_shared_among_their_programs),
		cmocka_unit_test(a_tenth_is_the_limit),
		cmocka_unit_test(cycles_are_held_against_their_own_count),
		cmocka_unit_test(detached_time_is_what_had_no_counters),
		cmocka_unit_test(lost_stolen_and_unwanted_time_is_not_unsampled),
		cmocka_unit_test(ticks_may_be_off_by_chance_but_no_more),
		cmocka_unit_test(a_late_program_rises_among_many),
		cmocka_unit_test(a_cpu_that_comes_online_brings_no_earlier_time),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
