/* The fields that docs/json.md describes. */
#include "libpp/view/listing.h"

#include <math.h>

#include "libpp/query/tally.h"

static bool shows_event(const struct pp_report *report)
{
	return report->keys.set & PP_BY(EVENT) || report->profile->columns.count > 1;
}

void pp_listing_begin(struct pp_listing *listing, const char *view, const struct pp_field *keys,
		      size_t key_count)
{
	static const struct pp_field own[] = {
		{ "samples", PP_FIELD_INTEGER, true, false },
		{ "percent", PP_FIELD_SHARE, true, false },
		{ "weight", PP_FIELD_INTEGER, true, true },
	};
	static const struct pp_field self[] = {
		{ "self_samples", PP_FIELD_INTEGER, true, false },
		{ "self_percent", PP_FIELD_SHARE, true, false },
		{ "self_weight", PP_FIELD_INTEGER, true, true },
	};
	static const struct pp_field compared[] = {
		{ "baseline_samples", PP_FIELD_INTEGER, true, false },
		{ "baseline_percent", PP_FIELD_SHARE, true, true },
		{ "baseline_weight", PP_FIELD_INTEGER, true, true },
		{ "change", PP_FIELD_REAL, true, false },
		{ "impact", PP_FIELD_REAL, true, false },
		{ "sigma", PP_FIELD_REAL, true, true },
		{ "significant", PP_FIELD_FLAG, true, false },
	};
	struct pp_table *table = &listing->table;

	table->view = view;
	listing->key_count = key_count;
	if (shows_event(listing->report))
		pp_table_add_field(table, pp_key_field(PP_KEY_EVENT));
	pp_table_add_fields(table, keys, key_count);
	pp_table_add_fields(table, own, ARRAY_SIZE(own));
	if (listing->report->baseline)
		pp_table_add_fields(table, compared, ARRAY_SIZE(compared));
	else if (listing->has_self)
		pp_table_add_fields(table, self, ARRAY_SIZE(self));
}

static void add_count(struct pp_table *table, struct pp_count count, struct pp_count total)
{
	pp_table_add_cell(table, PP_INTEGER(count.samples));
	pp_table_add_cell(table, PP_REAL(pp_share(count, total)));
	pp_table_add_cell(table, PP_INTEGER(count.weight));
}

static struct pp_change change_of(const struct pp_listing *listing, size_t column,
				  const struct pp_count *counts)
{
	return pp_change_of(listing->report, counts, listing->totals, column, listing->row_count);
}

static void add_change(struct pp_table *table, struct pp_change change)
{
	pp_table_add_cell(table, isnan(change.relative) ? PP_NO_CELL : PP_REAL(change.relative));
	pp_table_add_cell(table, PP_REAL(change.impact));
	pp_table_add_cell(table, PP_REAL(change.sigma));
	pp_table_add_cell(table, PP_INTEGER(change.is_significant));
}

void pp_listing_add(struct pp_listing *listing, size_t column, const struct pp_cell *keys,
		    const struct pp_count *counts, const struct pp_count *self, const char *name)
{
	struct pp_report *report = listing->report;
	double threshold = listing->is_pruned ? 0 : report->options->threshold;
	size_t other = report->baseline ? column + report->profile->columns.count : column;
	struct pp_table *table = &listing->table;
	struct pp_change change = { 0 };

	if (!counts[column].samples && !counts[other].samples)
		return;
	if (report->baseline) {
		change = change_of(listing, column, counts);
		pp_change_check(report, change, name);
	}
	if (report->baseline ?
		    fabs(change.impact) < threshold :
		    !pp_counts_reach(&counts[column], &listing->totals[column], 1, threshold))
		return;
	if (shows_event(report))
		pp_table_add_cell(table,
				  PP_TEXT(report->profile->columns.items[column].event->label));
	for (size_t i = 0; i < listing->key_count; i++)
		pp_table_add_cell(table, keys[i]);
	add_count(table, counts[column], listing->totals[column]);
	if (report->baseline) {
		add_count(table, counts[other], listing->totals[other]);
		add_change(table, change);
	} else if (listing->has_self) {
		add_count(table, self[column], listing->totals[column]);
	}
}

double pp_listing_rank(const struct pp_listing *listing, size_t column,
		       const struct pp_count *counts)
{
	double rank = listing->report->baseline ? fabs(change_of(listing, column, counts).impact) :
						  (double)counts[column].weight;

	return listing->report->sort.is_reversed ? -rank : rank;
}

int pp_listing_finish(struct pp_listing *listing, int ret, struct error *err)
{
	struct pp_report *report = listing->report;

	for (size_t i = 0; !ret && report->baseline && i < report->profile->columns.count; i++)
		pp_change_check(report, change_of(listing, i, listing->totals), "the total");
	listing->table.failed |= ret != 0;
	return pp_report_finish(report, &listing->table, err);
}

int pp_report_finish(struct pp_report *report, struct pp_table *table, struct error *err)
{
	int ret;

	table->failed |= pp_profile_note_lookups(report->profile) != 0;
	ret = pp_table_write(table, report->format, &report->output, err);
	pp_table_free(table);
	return ret;
}
