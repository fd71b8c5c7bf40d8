/* ocount's output: OProfile's table and brief layouts, CSV and JSON. */
#include <inttypes.h>
#include <json-c/json.h>
#include <math.h>

#include "control/ocount/ocount.h"
#include "libutil/csv.h"
#include "libutil/text.h"

#define JSON_SCHEMA_VERSION 1
#define COLUMN_WIDTH 25
#define ID_WIDTH 12
#define REAL_FORMAT "%.15g"
/* Room for any double that a formula gives, with commas. */
#define NUMBER_SIZE 448

/* One result, on its way out. */
struct page {
	FILE *out;
	const struct ocount_plan *plan;
	const struct ocount_result *result;
	bool is_first;
	double time; /* seconds since 1970 */
};

struct ocount_format {
	const char *name;
	int (*print)(const struct page *page); /* 0 or -ENOMEM */
};

bool ocount_row_is_scaled(const struct ocount_row *row)
{
	return row->percent_counted < 99.995;
}

static const char *number_format(const struct ocount_row *row)
{
	return row->metric ? REAL_FORMAT : "%.0f";
}

/* Empty for an unknown value. */
static char *plain_number(char text[NUMBER_SIZE], const char *format, double value)
{
	text[0] = '\0';
	if (!isnan(value))
		snprintf(text, NUMBER_SIZE, format, value);
	return text;
}

/* The commas are part of the layout, whatever the locale. */
static void readable_number(char text[NUMBER_SIZE], const struct ocount_row *row)
{
	char digits[NUMBER_SIZE];
	size_t whole;

	if (isnan(row->value)) {
		snprintf(text, NUMBER_SIZE, row->metric ? "undefined" : "not counted");
		return;
	}
	if (row->metric && row->metric->is_percent)
		snprintf(digits, sizeof(digits), "%.2f %%", row->value);
	else if (row->metric && fabs(row->value) < 1000)
		snprintf(digits, sizeof(digits), "%.4g", row->value);
	else
		snprintf(digits, sizeof(digits), "%.0f", row->value);
	whole = strspn(digits + 1, "0123456789") + 1;
	for (size_t i = 0; digits[i]; i++) {
		*text++ = digits[i];
		if (i + 1 < whole && (whole - i) % 3 == 1 && digits[i] != '-')
			*text++ = ',';
	}
	*text = '\0';
}

static void table_heading(const struct page *page, const struct ocount_row *row, int width)
{
	fprintf(page->out, "\t%-*s", width, row->metric ? "Metric" : "Event");
	if (page->plan->separate)
		fprintf(page->out, "%-*s", ID_WIDTH,
			ocount_counts_cpus(page->plan) ? "CPU" : "Task ID");
	fprintf(page->out, "%-*s%% time counted%s\n", COLUMN_WIDTH, row->metric ? "Value" : "Count",
		page->result->runs > 1 ? "    Standard deviation" : "");
}

static void table_row(const struct page *page, const struct ocount_row *row, int width)
{
	double deviation = ocount_row_deviation(row);
	char number[NUMBER_SIZE];

	readable_number(number, row);
	fprintf(page->out, "\t%-*s", width, row->name);
	if (page->plan->separate)
		fprintf(page->out, "%-*" PRIu32, ID_WIDTH, row->id);
	fprintf(page->out, "%-*s %-*.2f", COLUMN_WIDTH - 1, number, isnan(deviation) ? 0 : 18,
		row->percent_counted);
	if (!isnan(deviation))
		fprintf(page->out, "%.2f %%",
			row->value == 0 ? 0 : 100 * deviation / fabs(row->value));
	fputc('\n', page->out);
}

static int print_table(const struct page *page)
{
	const struct ocount_result *result = page->result;
	int width = COLUMN_WIDTH;
	bool scaled = false;

	vec_for_each(row, &result->rows) {
		width = MAX(width, (int)strlen(row->name) + 2);
		if (ocount_row_is_scaled(row))
			scaled = true;
	}
	if (page->plan->interval_ns)
		fprintf(page->out, "\nCurrent time (seconds since epoch): %.1f", page->time);
	fprintf(page->out, "\nEvents were actively counted for %.0f nanoseconds.\n",
		result->duration_ns);
	if (result->runs > 1)
		fprintf(page->out, "Each figure is the mean of %" PRIu64 " runs.\n", result->runs);
	fprintf(page->out, "Event counts (%s) for ", scaled ? "scaled" : "actual");
	text_put(page->out, page->plan->subject);
	fputs(":\n", page->out);
	vec_for_each(row, &result->rows) {
		if (row == result->rows.items || (row->metric && !row[-1].metric))
			table_heading(page, row, width);
		table_row(page, row, width);
	}
	return 0;
}

static void csv_value(struct csv *csv, const char *format, double value)
{
	char number[NUMBER_SIZE];

	csv_number(csv, "%s", plain_number(number, format, value));
}

static int print_brief(const struct page *page)
{
	struct csv csv = { .out = page->out };

	csv_end_row(&csv);
	if (page->plan->interval_ns) {
		csv_text(&csv, "timestamp");
		csv_number(&csv, "%.1f", page->time);
		csv_end_row(&csv);
	}
	vec_for_each(row, &page->result->rows) {
		if (page->plan->separate)
			csv_number(&csv, "%" PRIu32, row->id);
		csv_text(&csv, row->name);
		csv_value(&csv, number_format(row), row->value);
		csv_number(&csv, "%.2f", row->percent_counted);
		csv_end_row(&csv);
	}
	return 0;
}

static const char *kind_of(const struct ocount_row *row)
{
	return row->metric ? "metric" : "event";
}

static const char *unit_of(const struct ocount_row *row)
{
	return row->metric && row->metric->is_percent ? "%" : "";
}

static void csv_row(struct csv *csv, const struct page *page, const struct ocount_row *row)
{
	bool has_cpu = page->plan->separate && ocount_counts_cpus(page->plan);
	bool has_tid = page->plan->separate && !has_cpu;

	csv_number(csv, "%.3f", page->time);
	csv_number(csv, "%.0f", page->result->duration_ns);
	csv_value(csv, "%.0f", has_cpu ? (double)row->id : NAN);
	csv_value(csv, "%.0f", has_tid ? (double)row->id : NAN);
	csv_text(csv, kind_of(row));
	csv_text(csv, row->name);
	csv_value(csv, number_format(row), row->value);
	csv_text(csv, unit_of(row));
	csv_number(csv, "%.2f", row->percent_counted);
	csv_number(csv, "%" PRIu64, row->runs);
	csv_value(csv, REAL_FORMAT, ocount_row_deviation(row));
	csv_value(csv, number_format(row), row->min);
	csv_value(csv, number_format(row), row->max);
	csv_end_row(csv);
}

static int print_csv(const struct page *page)
{
	struct csv csv = { .out = page->out };

	if (page->is_first)
		fputs("time,duration_ns,cpu,tid,kind,name,value,unit,percent_counted,runs,stddev,min,max\n",
		      page->out);
	vec_for_each(row, &page->result->rows)
		csv_row(&csv, page, row);
	return 0;
}

static json_object *json_number(double value, const char *format)
{
	char text[NUMBER_SIZE];

	if (!isfinite(value))
		return NULL;
	return json_object_new_double_s(value, plain_number(text, format, value));
}

static json_object *json_row(const struct page *page, const struct ocount_row *row)
{
	json_object *object = json_object_new_object();
	const char *format = number_format(row);

	if (!object)
		return NULL;
	json_object_object_add(object, "kind", json_object_new_string(kind_of(row)));
	json_object_object_add(object, "name", json_object_new_string(row->name));
	if (page->plan->separate)
		json_object_object_add(object, ocount_counts_cpus(page->plan) ? "cpu" : "tid",
				       json_object_new_int64(row->id));
	json_object_object_add(object, "value", json_number(row->value, format));
	json_object_object_add(object, "unit", json_object_new_string(unit_of(row)));
	json_object_object_add(object, "percent_counted",
			       json_number(row->percent_counted, "%.2f"));
	json_object_object_add(object, "runs", json_object_new_uint64(row->runs));
	json_object_object_add(object, "stddev",
			       json_number(ocount_row_deviation(row), REAL_FORMAT));
	json_object_object_add(object, "min", json_number(row->min, format));
	json_object_object_add(object, "max", json_number(row->max, format));
	return object;
}

/* One line for each result, so that intervals can be read as they come. */
static int print_json(const struct page *page)
{
	json_object *root = json_object_new_object(), *rows = json_object_new_array();
	AUTO_FREE char *subject = text_printable(page->plan->subject);
	const char *text = NULL;

	if (root && rows && subject) {
		json_object_object_add(root, "schema_version",
				       json_object_new_int(JSON_SCHEMA_VERSION));
		json_object_object_add(root, "target", json_object_new_string(subject));
		json_object_object_add(root, "time", json_number(page->time, "%.3f"));
		json_object_object_add(root, "duration_ns",
				       json_number(page->result->duration_ns, "%.0f"));
		json_object_object_add(root, "rows", json_object_get(rows));
		vec_for_each(row, &page->result->rows)
			json_object_array_add(rows, json_row(page, row));
		text = json_object_to_json_string_ext(root, JSON_C_TO_STRING_NOSLASHESCAPE);
	}
	if (text)
		fprintf(page->out, "%s\n", text);
	json_object_put(rows);
	json_object_put(root);
	return text ? 0 : -ENOMEM;
}

static const struct ocount_format formats[] = {
	{ .name = "text", .print = print_table },
	{ .name = "brief", .print = print_brief },
	{ .name = "csv", .print = print_csv },
	{ .name = "json", .print = print_json },
};

int ocount_format_find(const char *name, const struct ocount_format **format, struct error *err)
{
	for (*format = formats; *format < formats + ARRAY_SIZE(formats); ++*format)
		if (!strcasecmp(name, (*format)->name))
			return 0;
	error_format(err, 0, "unknown format \"%s\"", name);
	error_remedy(err, "Choose text, brief, csv or json.");
	return -EINVAL;
}

int ocount_print(FILE *out, const struct ocount_plan *plan, const struct ocount_result *result,
		 bool is_first, struct error *err)
{
	const struct page page = {
		.out = out,
		.plan = plan,
		.result = result,
		.is_first = is_first,
		.time = (double)clock_ns(CLOCK_REALTIME) / NS_PER_SEC,
	};

	if (plan->format->print(&page))
		return error_nomem(err);
	if (fflush(out) || ferror(out))
		return error_sys(err, "cannot write to %s", plan->output_path ?: "standard output");
	return 0;
}
