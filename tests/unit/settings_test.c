/* The table of settings: its rows agree with each other, and values arrive where they belong. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

#include "libcollect/settings/settings.h"
#include "opscope_abi.h"

static struct error err;

static void no_tool_has_an_option_or_a_letter_twice(void **state)
{
	for (enum setting_tool tool = 0; tool < TOOL_END; tool++) {
		struct poptOption rows[SETTINGS_MAX];

		settings_options(rows, tool);
		assert_non_null(rows[0].longName);
		for (const struct poptOption *row = rows; row->longName; row++) {
			assert_non_null(row->descrip);
			for (const struct poptOption *other = rows; other < row; other++) {
				assert_string_not_equal(row->longName, other->longName);
				assert_true(!row->shortName || row->shortName != other->shortName);
			}
		}
	}
}

static void rows_are_consistent(void **state)
{
	setting_for_each(setting) {
		if (setting_is_for(setting, TOOL_OPCTL) || setting->key)
			assert_true(setting_is_for(setting, TOOL_OPROFILED));
		if (setting_is_for(setting, TOOL_PAGE))
			assert_true(setting_is_for(setting, TOOL_OPCTL));
		if (setting->form_label)
			assert_true(setting_is_for(setting, TOOL_PAGE));
		if (setting->flags & SETTING_ONE_RUN)
			assert_null(setting->key);
		if (setting->member.type == SETTING_BOOL)
			assert_string_equal(setting->unset, "0");
	}
}

static void defaults_come_back(void **state)
{
	struct settings settings;

	settings_init(&settings, TOOL_OPCTL);
	assert_int_equal(settings.collect.keep_bytes, COLLECT_DEFAULT_KEEP_BYTES);
	assert_int_equal(settings_set(&settings, "keep-binaries", "no", &err), 0);
	assert_int_equal(settings.collect.keep_bytes, 0);
	assert_int_equal(settings_set(&settings, "off-cpu-rate", "7", &err), 0);
	assert_int_equal(settings.collect.wait_stack_rate, 7);
	assert_int_equal(settings_set(&settings, "off-cpu-rate", "0", &err), 0);
	assert_int_equal(settings.collect.wait_stack_rate, COLLECT_DEFAULT_WAIT_STACK_RATE);
	assert_int_equal(settings_set(&settings, "cpu-list", "0,2-3", &err), 0);
	assert_int_not_equal(settings_set(&settings, "cpu-list", "1,x", &err), 0);
	assert_int_equal(settings.collect.cpus.count, 3);
	assert_int_equal(settings_set(&settings, "cpu-list", "All", &err), 0);
	assert_int_equal(settings.collect.cpus.count, 0);
	settings_free(&settings);
}

static void the_daemon_records_arguments_only_when_root_asks(void **state)
{
	static const struct {
		const char *arguments;
		const char *reader;
		bool records;
	} cases[] = {
		{ .arguments = "default", .reader = "0", .records = false },
		{ .arguments = "Yes", .reader = "0", .records = true },
		{ .arguments = "yes", .reader = "1000", .records = false },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct settings settings;

		settings_init(&settings, TOOL_OPROFILED);
		assert_int_equal(settings_set(&settings, "pid", "1", &err), 0);
		assert_int_equal(settings_set(&settings, "arguments", cases[i].arguments, &err), 0);
		assert_int_equal(settings_set(&settings, "reader", cases[i].reader, &err), 0);
		assert_int_equal(settings_complete(&settings, &err), 0);
		assert_int_equal(collect_records_arguments(&settings.collect), cases[i].records);
		settings_free(&settings);
	}
}

static void a_ring_holds_as_many_samples_as_were_asked_for(void **state)
{
	for (unsigned int samples = 100; samples < 1000000; samples *= 2) {
		size_t needed = samples * sizeof(struct opscope_sample);
		struct settings settings;
		char text[16];

		snprintf(text, sizeof(text), "%u", samples + samples / 4);
		needed += needed / 4;
		settings_init(&settings, TOOL_OPROFILED);
		assert_int_equal(settings_set(&settings, "event", "cpu-clock", &err), 0);
		assert_int_equal(settings_set(&settings, "cpu-buffer-size", text, &err), 0);
		assert_int_equal(settings_complete(&settings, &err), 0);
		assert_true(settings.collect.ring_bytes >= needed);
		assert_true(settings.collect.ring_bytes <= MAX(2 * needed, 65536));
		settings_free(&settings);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(no_tool_has_an_option_or_a_letter_twice),
		cmocka_unit_test(rows_are_consistent),
		cmocka_unit_test(defaults_come_back),
		cmocka_unit_test(the_daemon_records_arguments_only_when_root_asks),
		cmocka_unit_test(a_ring_holds_as_many_samples_as_were_asked_for),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
