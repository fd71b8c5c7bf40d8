/* The CSV writer: quotes, formulas and numbers. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

#include "libutil/csv.h"

static void text_stays_text(void **state)
{
	static const char *const cells[][2] = {
		{ "main", "main" },
		{ "", "" },
		{ "f(a, b)", "\"f(a, b)\"" },
		{ "say \"hi\"", "\"say \"\"hi\"\"\"" },
		{ "operator=", "operator=" },
		{ "Lfoo;bar", "Lfoo;bar" },
		{ "-", "-" },
		{ "-1.5", "-1.5" },
		{ "=1+1", "'=1+1" },
		{ "+1+1", "'+1+1" },
		{ "-1+1", "'-1+1" },
		{ "@SUM(1,2)", "\"'@SUM(1,2)\"" },
		{ "  =1", "'  =1" },
		{ "＝1", "'＝1" },
		{ "\t=1", "\\x09=1" },
		{ "a\r\n=1", "a\\x0d\\x0a=1" },
		{ "a;=1", "a;'=1" },
		{ "a;\"=1", "\"a;'\"\"=1\"" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cells); i++) {
		char written[64] = "";
		struct csv csv = { .out = fmemopen(written, sizeof(written), "w") };

		csv_text(&csv, cells[i][0]);
		fclose(csv.out);
		assert_string_equal(written, cells[i][1]);
	}
}

static void numbers_stay_numbers(void **state)
{
	char written[64] = "";
	struct csv csv = { .out = fmemopen(written, sizeof(written), "w") };

	for (int row = 0; row < 2; row++) {
		csv_text(&csv, "");
		csv_number(&csv, "%g", -1e-9);
		csv_number(&csv, "%+d", row);
		csv_end_row(&csv);
	}
	fclose(csv.out);
	assert_string_equal(written, ",-1e-09,+0\n,-1e-09,+1\n");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(text_stays_text),
		cmocka_unit_test(numbers_stay_numbers),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
