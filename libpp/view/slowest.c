/* opreport --slowest: what the slowest regions of each name did, beside what the rest did. */
#include <math.h>

#include "libpp/view/listing.h"
#include "libpp/view/spans.h"

#define LISTED_OF_EACH 20

enum side {
	SLOW,
	REST,
	SIDES
};

struct row {
	const char *wait;
	const char *function;
	bool is_time;
	double means[SIDES]; /* for each region: ms, or else events */
};

struct rows {
	struct row *items;
	size_t count;
	size_t capacity;
};

static const struct pp_field fields[] = {
	{ .name = "extra", .type = PP_FIELD_REAL, .is_value = true },
	{ .name = "slowest", .type = PP_FIELD_REAL, .is_value = true },
	{ .name = "rest", .type = PP_FIELD_REAL, .is_value = true },
	{ .name = "unit", .type = PP_FIELD_TEXT },
	{ .name = "region", .type = PP_FIELD_TEXT },
	{ .name = "wait", .type = PP_FIELD_TEXT },
	{ .name = "function", .type = PP_FIELD_TEXT },
};

/* A series of one has no rest, and so is left out. */
static size_t count_on(const struct pp_region_series *series, enum side side, double percent)
{
	size_t slow = MIN((size_t)ceil(series->count * percent / 100 - 1e-9), series->count - 1);

	return side == SLOW ? slow : series->count - slow;
}

static uint32_t label_of(size_t series, enum side side)
{
	return series * SIDES + side + 1;
}

static int compare_names(const void *a, const void *b)
{
	const struct row *x = a, *y = b;
	int order = strcmp(x->wait, y->wait);

	if (order)
		return order;
	return strcmp(x->function, y->function);
}

static int compare_extras(const void *a, const void *b)
{
	const struct row *x = a, *y = b;

	if (x->is_time != y->is_time)
		return COMPARE(y->is_time, x->is_time);
	return COMPARE(y->means[SLOW] - y->means[REST], x->means[SLOW] - x->means[REST]);
}

/* The two sides of one function and wait become one row. */
static void join_sides(struct rows *rows)
{
	size_t kept = 0;

	vec_sort(rows, compare_names);
	vec_for_each(row, rows) {
		if (!kept || compare_names(row, &rows->items[kept - 1])) {
			rows->items[kept++] = *row;
			continue;
		}
		for (enum side side = SLOW; side < SIDES; side++)
			rows->items[kept - 1].means[side] += row->means[side];
	}
	rows->count = kept;
	vec_sort(rows, compare_extras);
}

static void add_row(struct pp_table *table, const struct pp_region_series *series,
		    const struct pp_doings *doings, const struct row *row)
{
	must_push(&table->cells, PP_REAL(row->means[SLOW] - row->means[REST]));
	must_push(&table->cells, PP_REAL(row->means[SLOW]));
	must_push(&table->cells, PP_REAL(row->means[REST]));
	must_push(&table->cells, PP_TEXT(row->is_time ? "ms" : doings->event));
	must_push(&table->cells, PP_TEXT(series->name));
	must_push(&table->cells, PP_TEXT(row->wait));
	must_push(&table->cells, PP_TEXT(row->function));
}

static bool is_worth_a_row(const struct row *row, const struct row *whole, double threshold)
{
	if (!row->means[SLOW] && row->means[REST] <= whole->means[REST] / 100)
		return false;
	for (enum side side = SLOW; side < SIDES; side++)
		if (row->means[side] && 100 * row->means[side] >= threshold * whole->means[side])
			return true;
	return false;
}

/* A row that counts events is held against all such rows, as the region's length is a time. */
static void add_rows(struct pp_table *table, const struct pp_question *question,
		     const struct pp_region_series *series, const struct pp_doings *doings,
		     const struct rows *rows, const struct row *whole)
{
	size_t count = MIN(rows->count, LISTED_OF_EACH);
	struct row events = { 0 };

	vec_for_each(row, rows)
		for (enum side side = SLOW; !row->is_time && side < SIDES; side++)
			events.means[side] += row->means[side];
	add_row(table, series, doings, whole);
	for (size_t i = 0; i < count; i++) {
		const struct row *row = &rows->items[question->is_reversed ? count - 1 - i : i];

		if (is_worth_a_row(row, row->is_time ? whole : &events, question->threshold))
			add_row(table, series, doings, row);
	}
}

/* *@next is the first of the doings of this series or a later one. */
static void add_series(struct pp_table *table, const struct pp_question *question,
		       const struct pp_region_series *series, size_t index,
		       const struct pp_doings *doings, size_t *next, double percent)
{
	struct row whole = { .wait = "all", .function = "[the region]", .is_time = true };
	struct row unsampled = { .wait = doings->remainder,
				 .function = "[unknown]",
				 .is_time = true };
	struct rows rows = { 0 };

	for (size_t i = 0; i < series->count; i++) {
		enum side side = i < count_on(series, SLOW, percent) ? SLOW : REST;

		whole.means[side] += (double)series->items[i]->length / NS_PER_MS /
				     count_on(series, side, percent);
	}
	memcpy(unsampled.means, whole.means, sizeof(whole.means));
	for (; *next < doings->all.count && doings->all.items[*next].label <= label_of(index, REST);
	     ++*next) {
		const struct pp_doing *doing = &doings->all.items[*next];
		enum side side = doing->label == label_of(index, SLOW) ? SLOW : REST;
		struct row row = { .wait = doing->wait,
				   .function = doing->function,
				   .is_time = doing->is_wait || doings->is_time };

		row.means[side] = (double)doing->weight / count_on(series, side, percent) /
				  (row.is_time ? NS_PER_MS : 1);
		unsampled.means[side] = MAX(0, unsampled.means[side] - row.means[side]);
		must_push(&rows, row);
	}
	if (doings->is_time)
		must_push(&rows, unsampled);
	join_sides(&rows);
	add_rows(table, question, series, doings, &rows, &whole);
	vec_free(&rows);
}

static int parse_percent(const char *text, double *percent, struct error *err)
{
	char *end;

	*percent = strtod(text, &end);
	if (*percent > 0 && *percent < 100 && (!*end || !strcmp(end, "%")))
		return 0;
	return error_set(err, EINVAL, "--slowest takes a percentage between 0 and 100, not '%s'",
			 text);
}

int pp_view_slowest(const struct pp_question *question, struct pp_table *table, struct error *err)
{
	struct pp_regions regions = { 0 };
	struct pp_windows windows = { 0 };
	struct pp_doings doings = { 0 };
	size_t next = 0;
	double percent;
	int ret = parse_percent(question->argument, &percent, err);

	if (!ret)
		ret = pp_regions_find(&regions, question->selection, err);
	for (size_t i = 0; i < regions.series.count; i++) {
		const struct pp_region_series *series = &regions.series.items[i];

		for (size_t at = 0; series->count > 1 && at < series->count; at++)
			pp_windows_add(
				&windows, series->items[at],
				label_of(i, at < count_on(series, SLOW, percent) ? SLOW : REST));
	}
	if (!ret && !windows.all.count)
		ret = pp_selection_lacks(question->selection, "region that ran twice",
					 "--longest=regions lists those that there are.", err);
	if (!ret)
		ret = pp_doings_find(&doings, question->selection, &windows, err);
	for (size_t i = 0; i < ARRAY_SIZE(fields); i++)
		must_push(&table->fields, fields[i]);
	for (size_t i = 0; !ret && i < regions.series.count; i++)
		if (regions.series.items[i].count > 1)
			add_series(table, question, &regions.series.items[i], i, &doings, &next,
				   percent);
	if (!ret && !question->selection->profile->has_waits)
		pp_note(question->selection->notes,
			"waits count as %s; record with --off-cpu to see what they were for",
			doings.remainder);
	vec_free(&doings.all);
	pp_regions_free(&regions);
	return ret;
}
