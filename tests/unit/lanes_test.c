/* How many lanes machines of different sizes get. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "libcollect/collector.h"

static void follow_the_rate_and_the_machine(void **state)
{
	static const struct {
		size_t cpus;
		struct collect_config config;
		size_t lanes;
	} cases[] = {
		{ 256, { .frequency = 1000 }, 1 },
		{ 256, { .frequency = 10000 }, 7 },
		{ 64, { .frequency = 1000, .stack_depth = 64 }, 1 },
		{ 256, { .frequency = 1000, .stack_depth = 64 }, 4 },
		{ 8192, { .frequency = 1000, .stack_depth = 64 }, COLLECT_MAX_LANES },
		{ 8, { .frequency = 100000, .stack_depth = 64 }, 1 },
		{ 256, { .frequency = 1000, .stack_depth = 64, .off_cpu = true }, 1 },
		{ 256, { .frequency = 1000, .stack_depth = 64, .pids.count = 1 }, 1 },
		{ 2, { .frequency = 1000, .lanes = 8 }, 2 },
		{ 0, { .frequency = 1000, .lanes = 8 }, 1 },
	};
	struct event event = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct collect_config config = cases[i].config;

		config.events.items = &event;
		config.events.count = 1;
		assert_int_equal(collect_lane_count(&config, cases[i].cpus), cases[i].lanes);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(follow_the_rate_and_the_machine) };

	return cmocka_run_group_tests(tests, NULL, NULL);
}
