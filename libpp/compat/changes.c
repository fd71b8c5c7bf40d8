/* opreport --symbols { A } { B }, in OProfile's layout, and then the changes that matter. */
#include <math.h>

#include "libpp/query/groups.h"
#include "libpp/compat/layout.h"

struct changes {
	struct pp_report *report;
	struct pp_groups groups;
	struct pp_entries entries;
	struct pp_layout layout;
};

/* OProfile's measure: how the share changed, in percent of what it was. */
static double share_change(const struct changes *changes, const struct pp_group *group,
			   size_t column)
{
	size_t other = column + changes->report->profile->columns.count;
	double old = pp_share(group->counts[other], changes->groups.totals[other]);
	double new = pp_share(group->counts[column], changes->groups.totals[column]);

	if (old > 0 && new > 0)
		return 100 * (new - old) / old;
	return old == new ? 0 : copysign(INFINITY, new - old);
}

static struct pp_change change_of(const struct changes *changes, const struct pp_count *counts,
				  size_t column)
{
	return pp_change_of(changes->report, counts, changes->groups.totals, column,
			    changes->groups.list.count);
}

static enum pp_style style_of(struct pp_change change)
{
	return !change.is_significant ? PP_PLAIN : change.impact > 0 ? PP_HOT : PP_BETTER;
}

static int add_entry(struct changes *changes, const struct pp_group *group)
{
	struct pp_report *report = changes->report;
	size_t columns = report->profile->columns.count;
	const struct pp_location *location = group->sample->frame->location;
	const struct pp_entry entry = {
		.symbol = location->symbol,
		.image = location->image,
		.application = group->sample->context->application,
		.counts = group->counts + (group->profile == report->baseline ? columns : 0),
		.item = group,
	};
	bool is_shown = false;

	for (size_t i = 0; i < columns; i++) {
		pp_change_check(report, change_of(changes, group->counts, i), entry.symbol->name);
		is_shown |= fabs(share_change(changes, group, i)) >= report->options->threshold;
	}
	return is_shown ? vec_push(&changes->entries, entry) : 0;
}

static void put_entry(struct changes *changes, const struct pp_entry *entry,
		      struct pp_count *running)
{
	const struct pp_group *group = entry->item;
	bool is_gone = group->profile == changes->report->baseline;
	struct pp_layout *layout = &changes->layout;

	pp_layout_put_address(layout, entry->symbol->address);
	for (size_t i = 0; i < changes->report->profile->columns.count; i++) {
		double change = share_change(changes, group, i);
		char text[32];

		if (isinf(change))
			stpcpy(text, change > 0 ? "+++" : "---");
		else
			snprintf(text, sizeof(text), change ? "%+.*f" : "%7.*f",
				 !change	    ? 0 :
				 fabs(change) < 100 ? 4 :
						      3,
				 change);
		pp_layout_put_count(layout, entry->counts[i], changes->groups.totals[i],
				    &running[i], is_gone ? "---" : NULL);
		pp_layout_put_field(layout, style_of(change_of(changes, group->counts, i)),
				    PP_WIDTH_CHANGE, text);
	}
	pp_layout_end_entry(layout, entry, "");
}

static bool put_if_significant(struct changes *changes, const struct pp_count *counts,
			       size_t column, const char *name)
{
	struct pp_terminal *terminal = &changes->report->output.terminal;
	struct pp_change change = change_of(changes, counts, column);

	if (!change.is_significant)
		return false;
	pp_terminal_format(terminal, style_of(change), 0, "  %-4s by %6.2f%%  ",
			   change.impact > 0 ? "up" : "down", fabs(change.impact));
	pp_terminal_end(terminal, PP_PLAIN, name);
	return true;
}

static void put_significant(struct changes *changes, size_t column)
{
	struct pp_report *report = changes->report;
	struct pp_terminal *terminal = &report->output.terminal;
	bool any;

	pp_terminal_end(terminal, PP_PLAIN, "");
	pp_terminal_put(terminal, PP_HEADING, 0, "Changes in ");
	pp_terminal_put(terminal, PP_HEADING, 0,
			report->profile->columns.items[column].event->label);
	if (report->profile->columns.count > 1)
		pp_terminal_format(terminal, PP_HEADING, 0, " (column %zu)", column + 1);
	pp_terminal_put(terminal, PP_HEADING, 0,
			report->basis == PP_BASIS_SHARE ?
				" beyond sampling noise, in points of share:" :
				" beyond sampling noise, in percent of the baseline's total:");
	pp_terminal_end(terminal, PP_PLAIN, "");
	any = put_if_significant(changes, changes->groups.totals, column, "(the total)");
	vec_for_each(entry, &changes->entries)
		any |= put_if_significant(changes, ((const struct pp_group *)entry->item)->counts,
					  column, entry->symbol->name);
	if (!any)
		pp_terminal_end(terminal, PP_PLAIN, "  none");
}

static int put_changes(struct changes *changes)
{
	struct pp_report *report = changes->report;
	size_t columns = report->profile->columns.count;
	AUTO_FREE struct pp_count *running = calloc(columns, sizeof(*running));

	if (!running)
		return -ENOMEM;
	vec_for_each(group, &changes->groups.list)
		if (add_entry(changes, *group))
			return -ENOMEM;
	pp_entries_sort(&changes->entries, &report->sort);
	vec_for_each(entry, &changes->entries)
		pp_layout_allow_for(&changes->layout, entry);
	pp_layout_put_headings(&changes->layout);
	vec_for_each(entry, &changes->entries)
		put_entry(changes, entry, running);
	for (size_t i = 0; i < columns; i++) {
		pp_change_check(report, change_of(changes, changes->groups.totals, i), "the total");
		if (!report->output.no_header)
			put_significant(changes, i);
	}
	return 0;
}

int pp_report_symbol_changes(struct pp_report *report, struct error *err)
{
	struct changes changes = { .report = report, .layout.report = report };
	int ret = pp_groups_build(&changes.groups, report,
				  PP_BY(APPLICATION) | PP_BY(IMAGE) | PP_BY(SYMBOL), err);

	if (!ret && put_changes(&changes))
		ret = error_nomem(err);
	vec_free(&changes.entries);
	pp_groups_free(&changes.groups);
	return ret;
}
