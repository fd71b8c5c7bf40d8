/* Formulas, the choice among built-in metrics, and ocount's arithmetic. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <math.h>

#include "control/ocount/ocount.h"
#include "events/catalog.h"

#define INPUTS(...)                                                       \
	(&(struct metric_inputs){ (struct metric_input[]){ __VA_ARGS__ }, \
				  ARRAY_SIZE(((struct metric_input[]){ __VA_ARGS__ })), 0 })
#define assert_near(got, wanted) assert_true(fabs((got) - (wanted)) < 1e-6)

static struct metric_list metrics;
static struct error err;

static int free_metrics(void **state)
{
	metric_list_free(&metrics);
	return 0;
}

static int try(const char *specs, struct metric_inputs *inputs)
{
	metric_list_free(&metrics);
	return metric_list_parse(&metrics, specs, metric_check_input, inputs, &err);
}

static double value_of(const char *spec, struct metric_inputs *inputs)
{
	if (try(spec, inputs))
		fail_msg("%s: %s", spec, err.text);
	return metric_value(metrics.items, inputs);
}

static void formulas(void **state)
{
	struct metric_inputs *inputs =
		INPUTS({ "a", 6 }, { "page-faults", 3 }, { "cpu/x=1,y=2/", 2 }, { "zero", 0 });

	assert_near(value_of("m=1+a*2-4/2", inputs), 11);
	assert_near(value_of("m = (1 + A) * -2 ", inputs), -14);
	assert_near(value_of("m=a - page-faults - 1", inputs), 2);
	assert_near(value_of("m=a/3/2*1e3+.5", inputs), 1000.5);
	assert_near(value_of("m=faults/{cpu/x=1,y=2/},n=a", inputs), 1.5);
	assert_int_equal(metrics.count, 2);
	assert_near(value_of("m=max(a - 7, 0) + MAX(a,faults),n=a", inputs), 6);
	assert_int_equal(metrics.count, 2);
	assert_true(isnan(value_of("m=max(1, a/zero)", inputs)));
	assert_true(isnan(value_of("m=a/zero", inputs)));
	assert_true(isnan(value_of("m=1e308*1e308", inputs)));
}

static void bad_formulas(void **state)
{
	static const char *const cases[][2] = {
		{ "m=", "a number or an event is missing" },
		{ "m=(a", "a ) is missing" },
		{ "m=a a", "one of + - * /" },
		{ "m=max(a)", "a , is missing" },
		{ "m={a", "a } is missing" },
		{ "m=a*.", "a number is missing" },
		{ "m=b", "event b was not recorded" },
		{ "=a", "name must be" },
		{ "m=a,m=a", "twice" },
		{ "ipc", "event instructions was not recorded" },
		{ "ip", "unknown metric" },
		{ "", "unknown metric" },
	};
	char deep[100000] = "m=";

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		if (!try(cases[i][0], INPUTS({ "a", 1 })) || !strstr(err.text, cases[i][1]))
			fail_msg("%s: %s", cases[i][0], err.text);
	memset(deep + 2, '(', sizeof(deep) - 3);
	assert_int_equal(try(deep, INPUTS({ "a", 1 })), -E2BIG);
}

static void built_ins_know_oprofiles_names(void **state)
{
	struct metric_inputs *inputs = INPUTS({ "CPU_CLK_UNHALTED", 400 }, { "inst_retired", 600 },
					      { "STALL_BACKEND", 100 });

	assert_near(value_of("IPC", inputs), 1.5);
	assert_near(value_of("stalls=STALL_CYCLES/CPU_CYCLES", inputs), 0.25);
	assert_near(value_of("stalls", inputs), 25);
	assert_true(metrics.count == 1 && metrics.items->is_percent);
	assert_int_equal(try("all", inputs), 0);
	assert_int_equal(metrics.count, 2);
}

static int check_in_catalog(const char *name, void *catalog, struct error *error)
{
	struct event_list events = { 0 };
	int ret = event_catalog_parse(catalog, &events, name, EVENT_COUNTING, error);

	event_list_free(&events);
	return ret;
}

static void topdown_shares_add_up_on_each_model(void **state)
{
	static const char *const models[][2] = {
		{ "sandybridge", "cycles" },
		{ "skylake", "cycles" },
		{ "icelake", "TOPDOWN.SLOTS_P" },
		{ "sapphirerapids", "TOPDOWN.SLOTS_P" },
		{ "zen4", "DISPATCH_STALLS_1.BE_STALLS" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(models); i++) {
		struct metric_inputs inputs = { 0 };
		struct event_catalog *catalog;
		double sum = 0;

		assert_int_equal(event_catalog_open(
					 &catalog,
					 &(struct event_machine){ .cpu_type = models[i][0] }, &err),
				 0);
		if (!event_catalog_has_vendor_events(catalog)) {
			event_catalog_close(catalog);
			print_message("this architecture's libpfm4 has no x86 tables\n");
			skip();
		}
		metric_list_free(&metrics);
		assert_int_equal(
			metric_list_parse(&metrics, "topdown", check_in_catalog, catalog, &err), 0);
		event_catalog_close(catalog);
		assert_int_equal(metrics.count, 4);
		vec_for_each(metric, &metrics)
			vec_for_each(name, &metric->events)
				assert_int_equal(
					vec_push(&inputs,
						 (struct metric_input){
							 *name,
							 100.0 + 7.0 * (double)inputs.count }),
					0);
		assert_int_equal(metric_check_input(models[i][1], &inputs, &err), 0);
		vec_for_each(metric, &metrics)
			sum += metric_value(metric, &inputs);
		assert_near(sum, 100);
		vec_free(&inputs);
	}
}

static struct ocount_row row_of(const struct ocount_reading *readings, size_t count)
{
	struct ocount_reading joined = { 0 };
	struct ocount_sum sum = { 0 };

	for (size_t i = 0; i < count; i++)
		ocount_reading_join(&joined, &readings[i]);
	ocount_sum_add(&sum, &joined);
	return ocount_sum_row(&sum, "a", OCOUNT_NO_ID);
}

static void shared_counters_are_scaled_and_kinds_of_core_are_not(void **state)
{
	struct ocount_row row = row_of(&(struct ocount_reading){ 300, 1000, 250 }, 1);

	assert_near(row.value, 1200);
	assert_near(row.percent_counted, 25);
	row = row_of((struct ocount_reading[]){ { 900, 1000, 300 }, { 700, 1000, 700 } }, 2);
	assert_near(row.value, 1600);
	assert_near(row.percent_counted, 100);
	assert_true(isnan(row_of(&(struct ocount_reading){ 0, 1000, 0 }, 1).value));
	assert_near(row_of(&(struct ocount_reading){ 0, 0, 0 }, 1).value, 0);
}

static void repeated_runs_give_mean_and_deviation(void **state)
{
	static const uint64_t counts[] = { 2, 4, 4, 4, 5, 5, 7, 9 };
	struct ocount_result total = { 0 };

	assert_int_equal(try("twice=2*a", INPUTS({ "a", 0 })), 0);
	for (size_t i = 0; i < ARRAY_SIZE(counts); i++) {
		struct ocount_result run = { .runs = 1 };
		struct ocount_row twice;

		assert_int_equal(
			vec_push(&run.rows, row_of(&(struct ocount_reading){ counts[i], 2, 1 }, 1)),
			0);
		assert_int_equal(ocount_metric_row(metrics.items, run.rows.items, &twice), 0);
		assert_int_equal(vec_push(&run.rows, twice), 0);
		assert_int_equal(ocount_result_merge(&total, &run), 0);
		vec_free(&run.rows);
	}
	assert_near(total.rows.items[0].value, 10);
	assert_near(ocount_row_deviation(&total.rows.items[0]), 2 * sqrt(32.0 / 7));
	assert_near(total.rows.items[1].min, 8);
	assert_near(total.rows.items[1].max, 36);
	assert_near(total.rows.items[1].percent_counted, 50);
	vec_free(&total.rows);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(formulas),
		cmocka_unit_test(bad_formulas),
		cmocka_unit_test(built_ins_know_oprofiles_names),
		cmocka_unit_test(topdown_shares_add_up_on_each_model),
		cmocka_unit_test(shared_counters_are_scaled_and_kinds_of_core_are_not),
		cmocka_unit_test(repeated_runs_give_mean_and_deviation),
	};

	return cmocka_run_group_tests(tests, NULL, free_metrics);
}
