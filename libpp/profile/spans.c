/* When the parts were recorded, and so how long the profile and each of its repeats lasted. */
#include "libpp/profile/loader.h"

/* Returns its length. */
static uint64_t add_unpaused(const struct pp_part *part, uint64_t first, uint64_t last)
{
	if (first >= last)
		return 0;
	must_push(&part->profile->loader->unpaused,
		  (struct pp_time_span){ .first = first, .last = last, .repeat = part->repeat });
	return last - first;
}

static int compare_spans(const void *a, const void *b)
{
	const struct pp_time_span *x = a, *y = b;

	return COMPARE(x->first, y->first);
}

uint64_t pp_spans_add(const struct pp_part *part, uint64_t first, uint64_t last)
{
	const struct db_part *records = part->records;
	struct pp_loader *loader = part->profile->loader;
	VEC(struct pp_time_span) pauses = { 0 };
	uint64_t unpaused = 0;

	if (loader->last_grid != part->grid_start)
		part->profile->recordings++;
	loader->last_grid = part->grid_start;
	must_push(&loader->spans,
		  (struct pp_time_span){ .first = first, .last = last, .repeat = part->repeat });
	db_part_for_each(id, records, DB_META) {
		const struct db_meta *meta = db_part_get(records, meta, id);
		struct pp_time_span pause = { 0 };
		char *rest;

		if (strcmp(db_part_string(records, meta->key), DB_META_PAUSE))
			continue;
		pause.first =
			part->start + strtoull(db_part_string(records, meta->value), &rest, 10);
		pause.last = part->start + strtoull(rest, NULL, 10);
		must_push(&pauses, pause);
	}
	vec_sort(&pauses, compare_spans);
	vec_for_each(pause, &pauses) {
		unpaused += add_unpaused(part, first, MIN(pause->first, last));
		first = MAX(first, pause->last);
	}
	unpaused += add_unpaused(part, first, last);
	vec_free(&pauses);
	return unpaused;
}

/* Moves *@reached to the end of @span, and returns how much of that is new. */
static uint64_t cover(const struct pp_time_span *span, uint64_t *reached)
{
	uint64_t added = span->last - MIN(span->last, MAX(span->first, *reached));

	*reached = MAX(*reached, span->last);
	return added;
}

static void add_unsampled(struct pp_loader *loader, uint64_t first, uint64_t last)
{
	if (first < last)
		must_push(&loader->unsampled,
			  (struct pp_time_span){ .first = first, .last = last });
}

/* Parts that were written side by side, as by the ranks of a job, count their time once. */
void pp_spans_sum(struct pp_profile *profile)
{
	AUTO_FREE uint64_t *reached_by_repeat = must_allocate(uint64_t, profile->repeats.count);
	struct pp_loader *loader = profile->loader;
	uint64_t reached = 0, reached_unpaused = 0;

	vec_sort(&loader->spans, compare_spans);
	vec_for_each(span, &loader->spans)
		profile->duration += cover(span, &reached);
	vec_sort(&loader->unpaused, compare_spans);
	vec_for_each(span, &loader->unpaused) {
		uint64_t added = cover(span, &reached_by_repeat[span->repeat]);

		profile->repeats.items[span->repeat].duration += added;
		add_unsampled(loader, reached_unpaused, span->first);
		profile->unpaused_duration += cover(span, &reached_unpaused);
		span->first = span->last - added;
		if (added)
			must_push(&profile->sampled, *span);
	}
	add_unsampled(loader, reached_unpaused, reached);
}

uint64_t pp_profile_unsampled_ns(const struct pp_profile *profile, uint64_t first, uint64_t last)
{
	const struct pp_time_span *gaps = profile->loader->unsampled.items;
	size_t count = profile->loader->unsampled.count, low = 0, high = count;
	uint64_t sum = 0;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (gaps[middle].last <= first)
			low = middle + 1;
		else
			high = middle;
	}
	for (; low < count && gaps[low].first < last; low++)
		sum += MIN(gaps[low].last, last) - MAX(gaps[low].first, first);
	return sum;
}
