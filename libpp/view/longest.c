/* opreport --longest: single regions and waits, with their times. */
#include <inttypes.h>

#include "libpp/profile/names.h"
#include "libpp/view/listing.h"
#include "libpp/view/spans.h"

#define LISTED 20
/* Of a region. Less is a stray sample, which does not say what it mostly did. */
#define LEAST_SEEN 0.01
#define TAIL 0.99

static const struct pp_field time_fields[] = {
	{ .name = "ms", .type = PP_FIELD_REAL, .is_value = true },
	{ .name = "since", .type = PP_FIELD_TEXT },
	{ .name = "until", .type = PP_FIELD_TEXT },
};

static const struct pp_field region_fields[] = {
	{ .name = "count", .type = PP_FIELD_INTEGER, .is_value = true },
	{ .name = "median_ms", .type = PP_FIELD_REAL, .is_value = true },
	{ .name = "p99_ms", .type = PP_FIELD_REAL, .is_value = true },
	{ .name = "mostly", .type = PP_FIELD_TEXT },
};

static struct pp_cell milliseconds(uint64_t ns)
{
	return PP_REAL((double)ns / NS_PER_MS);
}

/* As --since takes it. Under a range, the profile's start may not be that of the first recording. */
static struct pp_cell moment(const struct pp_profile *profile, uint64_t time, uint64_t rounding)
{
	bool is_relative = profile->input->since.kind == PP_MOMENT_NONE && time >= profile->origin;
	uint64_t us = ((is_relative ? time - profile->origin : time) + rounding) / NS_PER_US;

	return PP_TEXT(pp_format(profile, is_relative ? "+%" PRIu64 ".%06us" : "@%" PRIu64 ".%06u",
				 us / 1000000, (unsigned int)(us % 1000000)));
}

static void add_fields(struct pp_table *table, const struct pp_keys *keys)
{
	for (size_t i = 0; i < ARRAY_SIZE(time_fields); i++)
		must_push(&table->fields, time_fields[i]);
	for (size_t i = 0; i < keys->count; i++)
		must_push(&table->fields, pp_key_field(keys->items[i]));
}

static void add_cells(struct pp_table *table, const struct pp_question *question,
		      const struct pp_traced *entry)
{
	const struct pp_profile *profile = question->selection->profile;

	must_push(&table->cells, milliseconds(entry->length));
	must_push(&table->cells, moment(profile, entry->start, 0));
	must_push(&table->cells, moment(profile, entry->start + entry->length, NS_PER_US - 1));
	for (size_t i = 0; i < question->keys.count; i++)
		must_push(&table->cells,
			  pp_key_cell(question->keys.items[i], profile, &entry->sample));
}

static int compare_lengths(const struct pp_traced *x, const struct pp_traced *y)
{
	if (x->length != y->length)
		return COMPARE(y->length, x->length);
	return COMPARE(x->start, y->start);
}

static int compare_entries(const void *a, const void *b)
{
	return compare_lengths(*(const struct pp_traced **)a, *(const struct pp_traced **)b);
}

static bool reaches_threshold(const struct pp_question *question, const struct pp_traced *entry,
			      const struct pp_traced *longest)
{
	return 100.0 * entry->length >= question->threshold * longest->length;
}

/* Of @count that are sorted from the longest, the one for a row. */
static size_t index_for_row(const struct pp_question *question, size_t row, size_t count)
{
	return question->is_reversed ? count - 1 - row : row;
}

int pp_view_longest_waits(const struct pp_question *question, struct pp_table *table,
			  struct error *err)
{
	struct pp_trace waits = { 0 };
	int ret = pp_trace_select(&waits, question->selection, err);
	size_t count = 0;

	if (!ret && !waits.count)
		ret = pp_selection_lacks_waits(question->selection,
					       "Record with --trace --off-cpu.", err);
	vec_sort(&waits, compare_entries);
	add_fields(table, &question->keys);
	while (count < MIN(waits.count, LISTED) &&
	       reaches_threshold(question, waits.items[count], waits.items[0]))
		count++;
	for (size_t i = 0; i < count; i++)
		add_cells(table, question, waits.items[index_for_row(question, i, count)]);
	vec_free(&waits);
	return ret;
}

struct listed {
	const struct pp_traced *region;
	const struct pp_region_series *series;
};

struct list {
	struct listed *items;
	size_t count;
	size_t capacity;
};

static int compare_listed(const void *a, const void *b)
{
	return compare_lengths(((const struct listed *)a)->region,
			       ((const struct listed *)b)->region);
}

/* The longest of all, and the longest of each name, so that none lacks its figures. */
static struct list choose_regions(const struct pp_question *question,
				  const struct pp_regions *regions)
{
	struct list list = { 0 };
	size_t kept = 0;

	vec_for_each(series, &regions->series)
		for (size_t i = 0; i < MIN(series->count, LISTED); i++)
			must_push(&list,
				  (struct listed){ .region = series->items[i], .series = series });
	vec_sort(&list, compare_listed);
	vec_for_each(item, &list) {
		if (!reaches_threshold(question, item->region, list.items[0].region))
			break;
		if (kept < LISTED || item->region == item->series->items[0])
			list.items[kept++] = *item;
	}
	list.count = kept;
	return list;
}

/* *@next is the first of the doings that have this label or a later one. */
static const char *mostly(const struct pp_profile *profile, const struct pp_doings *doings,
			  size_t *next, uint32_t label, uint64_t length)
{
	const struct pp_doing *running = NULL, *waiting = NULL, *most;
	const char *text;
	uint64_t all = 0;

	for (; *next < doings->all.count && doings->all.items[*next].label == label; ++*next) {
		const struct pp_doing *doing = &doings->all.items[*next];
		const struct pp_doing **best = doing->is_wait ? &waiting : &running;

		all += doing->weight;
		if (!*best || doing->weight > (*best)->weight)
			*best = doing;
	}
	most = running ? running : waiting;
	if (waiting && running &&
	    waiting->weight > (doings->is_time ? running->weight : length / 2))
		most = waiting;
	if (!most)
		return doings->remainder;
	if (!most->is_wait && !doings->is_time)
		return pp_format(profile, "%s in %s", most->wait, most->function);
	if (all < LEAST_SEEN * length)
		return doings->remainder;
	text = pp_format(profile, "%.0f%% %s%s in %s",
			 MIN(100.0, 100.0 * most->weight / MAX(length, 1)), most->wait,
			 most->is_wait ? " wait" : "", most->function);
	if (doings->is_narrowed || !doings->is_time || all >= length / 2)
		return text;
	return pp_format(profile, "%.0f%% %s, %s", 100.0 * (length - all) / length,
			 doings->remainder, text);
}

static const char *add_doubts(const struct pp_profile *profile, const struct pp_traced *region,
			      const char *doing)
{
	if (region->trimmed_percent)
		doing = pp_format(profile, "%s (first %u%% trimmed)", doing,
				  region->trimmed_percent);
	return region->is_unfinished ? pp_format(profile, "%s (unfinished)", doing) : doing;
}

static int check_keys(const struct pp_keys *keys, struct error *err)
{
	for (size_t i = 0; i < keys->count; i++) {
		const char *name = keys->items[i]->name;

		if (pp_key_is_of_regions(keys->items[i]))
			continue;
		error_format(err, 0, "--longest=regions cannot show %s: a region has no single one",
			     name);
		error_remedy(
			err,
			"Give --by the keys of threads and regions. `--where %s=VALUE` narrows "
			"what is shown within each.",
			name);
		return -EINVAL;
	}
	return 0;
}

int pp_view_longest_regions(const struct pp_question *question, struct pp_table *table,
			    struct error *err)
{
	struct pp_regions regions = { 0 };
	struct pp_windows windows = { 0 };
	struct pp_doings doings = { 0 };
	const struct pp_profile *profile = question->selection->profile;
	int ret = check_keys(&question->keys, err);
	struct list list;
	size_t next = 0;

	if (!ret)
		ret = pp_regions_find(&regions, question->selection, err);
	list = choose_regions(question, &regions);
	for (size_t i = 0; i < list.count; i++)
		pp_windows_add(&windows, list.items[index_for_row(question, i, list.count)].region,
			       i + 1);
	if (!ret)
		ret = pp_doings_find(&doings, question->selection, &windows, err);
	add_fields(table, &question->keys);
	for (size_t i = 0; i < ARRAY_SIZE(region_fields); i++)
		must_push(&table->fields, region_fields[i]);
	for (size_t i = 0; !ret && i < list.count; i++) {
		const struct listed *item = &list.items[index_for_row(question, i, list.count)];
		const char *doing = mostly(profile, &doings, &next, i + 1, item->region->length);

		doing = add_doubts(profile, item->region, doing);
		add_cells(table, question, item->region);
		must_push(&table->cells, PP_INTEGER(item->series->count));
		must_push(&table->cells, milliseconds(pp_region_quantile(item->series, 0.5)));
		must_push(&table->cells, milliseconds(pp_region_quantile(item->series, TAIL)));
		must_push(&table->cells, PP_TEXT(doing));
	}
	vec_free(&doings.all);
	vec_free(&list);
	pp_regions_free(&regions);
	return ret;
}
