/* opreport --latency and --cache-lines. */
#include "libpp/view/report.h"
#include "libpp/query/tally.h"

#define BAR "########################################"
#define LINE_KEYS (PP_BY(EVENT) | PP_BY(CACHE_LINE))

struct group {
	const struct pp_sample *sample;
	const struct group *whole;
	uint64_t samples;
	uint64_t timed; /* the samples that have a latency */
	uint64_t cycles;
};

static void add_sample(struct group *group, const struct group *whole,
		       const struct pp_sample *sample)
{
	group->whole = whole;
	group->samples += sample->count.samples;
	group->timed += sample->context->latency ? sample->count.samples : 0;
	group->cycles += sample->context->latency * sample->count.samples;
}

/* Adds each sample that has data to one of @wholes, and within that to one of @parts. */
static int add_samples(struct pp_tally *wholes, struct pp_tally *parts, bool needs_latency)
{
	vec_for_each(sample, &wholes->profile->samples) {
		struct group *whole, *part;

		if (!sample->context->data || (needs_latency && !sample->context->latency))
			continue;
		whole = pp_tally_group(wholes, sample, NULL);
		part = whole ? pp_tally_group(parts, sample, whole) : NULL;
		if (!part)
			return -ENOMEM;
		add_sample(whole, NULL, sample);
		add_sample(part, whole, sample);
	}
	return 0;
}

static int compare_sizes(const struct group *x, const struct group *y)
{
	return COMPARE(y->samples, x->samples) ?: COMPARE(x->sample, y->sample);
}

static int compare_accesses(const void *a, const void *b)
{
	const struct group *x = *(struct group **)a, *y = *(struct group **)b;

	return compare_sizes(x->whole, y->whole) ?: compare_sizes(x, y);
}

static int compare_buckets(const void *a, const void *b)
{
	const struct group *x = *(struct group **)a, *y = *(struct group **)b;

	return compare_sizes(x->whole, y->whole) ?:
		       COMPARE(x->sample->context->latency, y->sample->context->latency);
}

static void add_mean_latency(struct pp_table *table, const struct group *group)
{
	pp_table_add_cell(table, group->timed ? PP_REAL((double)group->cycles / group->timed) :
						PP_NO_CELL);
}

static int finish(struct pp_report *report, struct pp_table *table, struct pp_tally *wholes,
		  struct pp_tally *parts, struct error *err)
{
	bool is_empty = !table->failed && !parts->groups.count;

	pp_tally_free(wholes);
	pp_tally_free(parts);
	if (!is_empty)
		return pp_report_finish(report, table, err);
	pp_table_free(table);
	error_format(err, 0, "%s has no data addresses%s", report->profile->sessions.items[0],
		     strcmp(table->view, "latency") ? "" : " with latencies");
	error_remedy(
		err,
		"Record with --data-address. Latencies need a load event that the hardware times, as PEBS, IBS and POWER do.");
	return -ENODATA;
}

int pp_report_latency(struct pp_report *report, struct error *err)
{
	static const struct pp_field fields[] = {
		{ "from_cycles", PP_FIELD_INTEGER, true, false },
		{ "samples", PP_FIELD_INTEGER, true, false },
		{ "percent", PP_FIELD_SHARE, true, false },
		{ "mean_latency", PP_FIELD_REAL, true, false },
		{ "bar", PP_FIELD_TEXT, false, false },
	};
	struct pp_tally wholes = { report->profile, report->keys.set,
				   .size = sizeof(struct group) };
	struct pp_tally buckets = { report->profile, PP_BY(LATENCY), .size = sizeof(struct group) };
	struct pp_table table = { .view = "latency",
				  .failed = add_samples(&wholes, &buckets, true) };

	vec_sort(&buckets.groups, compare_buckets);
	pp_table_add_keys(&table, &report->keys);
	pp_table_add_fields(&table, fields, ARRAY_SIZE(fields));
	vec_for_each(item, &buckets.groups) {
		const struct group *bucket = *item;
		double share = (double)bucket->samples / bucket->whole->samples;
		struct pp_cell from = PP_NO_CELL;

		table.failed |=
			pp_key_cell(PP_KEY_LATENCY, report->profile, bucket->sample, &from) != 0;
		pp_table_add_key_cells(&table, &report->keys, report->profile, bucket->sample);
		pp_table_add_cell(&table, from);
		pp_table_add_cell(&table, PP_INTEGER(bucket->samples));
		pp_table_add_cell(&table, PP_REAL(100 * share));
		add_mean_latency(&table, bucket);
		pp_table_add_cell(&table, PP_TEXT(&BAR[(size_t)((1 - share) * strlen(BAR))]));
	}
	return finish(report, &table, &wholes, &buckets, err);
}

int pp_report_cache_lines(struct pp_report *report, struct error *err)
{
	static const struct pp_field fields[] = {
		{ "line_samples", PP_FIELD_INTEGER, true, false },
		{ "line_percent", PP_FIELD_SHARE, true, false },
		{ "samples", PP_FIELD_INTEGER, true, false },
		{ "mean_latency", PP_FIELD_REAL, true, false },
	};
	struct pp_tally lines = { report->profile, LINE_KEYS, .size = sizeof(struct group) };
	struct pp_tally accesses = { report->profile, report->keys.set,
				     .size = sizeof(struct group) };
	struct pp_table table = { .view = "cache-lines",
				  .failed = add_samples(&lines, &accesses, false) };
	struct pp_key_list keys = { 0 };

	if (report->profile->columns.count > 1)
		pp_key_list_add(&keys, PP_KEY_EVENT);
	pp_key_list_add(&keys, PP_KEY_CACHE_LINE);
	for (size_t i = 0; i < report->keys.count; i++)
		pp_key_list_add(&keys, report->keys.items[i]);
	vec_sort(&accesses.groups, compare_accesses);
	pp_table_add_keys(&table, &keys);
	pp_table_add_fields(&table, fields, ARRAY_SIZE(fields));
	vec_for_each(item, &accesses.groups) {
		const struct group *access = *item;
		double share =
			100.0 * access->whole->samples / access->sample->context->event->samples;

		if (share < report->options->threshold)
			continue;
		pp_table_add_key_cells(&table, &keys, report->profile, access->sample);
		pp_table_add_cell(&table, PP_INTEGER(access->whole->samples));
		pp_table_add_cell(&table, PP_REAL(share));
		pp_table_add_cell(&table, PP_INTEGER(access->samples));
		add_mean_latency(&table, access);
	}
	return finish(report, &table, &lines, &accesses, err);
}
