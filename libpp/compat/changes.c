/* opreport --symbols { A } { B }, in OProfile's layout, and then the changes that matter. */
#include <math.h>

#include "libpp/compat/layout.h"
#include "libpp/query/compare.h"

struct changes {
	struct pp_report *report;
	struct pp_row *root;
	struct pp_entries entries;
	/* Those whose change of cost, and not of share, passes the threshold. */
	struct pp_entries summary;
	struct pp_layout layout;
};

static struct pp_amount amount_of(const struct changes *changes, const struct pp_row *row,
				  size_t column)
{
	return pp_amount_of(changes->report->selection, column, row->counts, changes->root->counts);
}

/* OProfile's measure: how the share changed, in percent of what it was. */
static double share_change(const struct changes *changes, const struct pp_row *row, size_t column)
{
	struct pp_amount amount = amount_of(changes, row, column);
	double old = pp_share(amount.counts[PP_BASELINE], amount.wholes[PP_BASELINE]);
	double new = pp_share(amount.counts[PP_NOW], amount.wholes[PP_NOW]);

	if (old > 0 && new > 0)
		return 100 * (new - old) / old;
	return old == new ? 0 : copysign(INFINITY, new - old);
}

static struct pp_change change_of(const struct changes *changes, const struct pp_row *row,
				  size_t column)
{
	struct pp_amount amount = amount_of(changes, row, column);
	struct pp_family family = { .rows = changes->root->rows.count,
				    .shares = 1,
				    .is_total = row == changes->root };

	return pp_change_of(changes->report->selection, &amount, family);
}

static enum terminal_style style_of(struct pp_change change)
{
	if (!change.is_significant)
		return TERMINAL_PLAIN;
	return change.impact > 0 ? TERMINAL_HOT : TERMINAL_BETTER;
}

static bool is_gone(const struct changes *changes, const struct pp_row *row)
{
	return row->run != changes->report->selection;
}

static const char *title_of(const struct pp_row *row)
{
	return pp_selection_title(row->run, pp_row_symbol(row));
}

static void add_entry(struct changes *changes, const struct pp_row *row)
{
	struct pp_report *report = changes->report;
	struct pp_entry entry = pp_entry_of_row(row);
	bool is_shown = false, is_summed_up = false;

	if (is_gone(changes, row))
		entry.counts += pp_selection_slot(report->selection, PP_BASELINE, 0);
	for (size_t i = 0; i < report->selection->columns.count; i++) {
		struct pp_change change = change_of(changes, row, i);

		pp_regression_add(&report->regression, change, title_of(row));
		is_summed_up |= fabs(change.impact) >= report->threshold;
		is_shown |= fabs(share_change(changes, row, i)) >= report->threshold;
	}
	if (is_shown)
		must_push(&changes->entries, entry);
	if (is_summed_up)
		must_push(&changes->summary, entry);
}

static const char *change_text(char *text, size_t size, double change)
{
	if (isinf(change))
		return change > 0 ? "+++" : "---";
	if (!change)
		return "      0";
	snprintf(text, size, "%+.*f", fabs(change) < 100 ? 4 : 3, change);
	return text;
}

static struct pp_count mean_of(struct pp_count sum, size_t repeats)
{
	return (struct pp_count){ .samples = (sum.samples + repeats / 2) / repeats,
				  .weight = sum.weight / repeats,
				  .blocks = (sum.blocks + repeats - 1) / repeats };
}

static void put_entry(struct changes *changes, const struct pp_entry *entry,
		      struct pp_count *running)
{
	const struct pp_row *row = entry->item;
	struct pp_layout *layout = &changes->layout;
	size_t repeats = pp_selection_repeat_count(changes->report->selection,
						   is_gone(changes, row) ? PP_BASELINE : PP_NOW);

	pp_layout_put_address(layout, entry->symbol->address);
	for (size_t i = 0; i < changes->report->selection->columns.count; i++) {
		char text[32];

		pp_layout_put_count(layout, mean_of(entry->counts[i], repeats),
				    mean_of(changes->root->counts[i], repeats), &running[i],
				    is_gone(changes, row) ? "---" : NULL);
		pp_layout_put_field(layout, style_of(change_of(changes, row, i)), PP_WIDTH_CHANGE,
				    change_text(text, sizeof(text), share_change(changes, row, i)));
	}
	pp_layout_end_entry(layout, entry, "");
}

static bool put_if_significant(struct changes *changes, const struct pp_row *row, size_t column,
			       const char *name)
{
	struct terminal *terminal = &changes->report->output.terminal;
	struct pp_change change = change_of(changes, row, column);

	if (!change.is_significant)
		return false;
	terminal_format(terminal, style_of(change), 0, "  %-4s by %6.2f%%  ",
			change.impact > 0 ? "up" : "down", fabs(change.impact));
	terminal_end(terminal, TERMINAL_PLAIN, name);
	return true;
}

static void put_significant(struct changes *changes, size_t column)
{
	static const char *const units[] = {
		[PP_BASIS_EVENTS] = "percent of the baseline's total",
		[PP_BASIS_SHARE] = "points of share",
		[PP_BASIS_RATE] = "percent of the baseline's rate",
	};
	const struct pp_selection *selection = changes->report->selection;
	struct terminal *terminal = &changes->report->output.terminal;
	bool any;

	terminal_end(terminal, TERMINAL_PLAIN, "");
	terminal_put(terminal, TERMINAL_HEADING, 0, "Changes in ");
	terminal_put(terminal, TERMINAL_HEADING, 0, selection->columns.items[column].event->label);
	if (selection->columns.count > 1)
		terminal_format(terminal, TERMINAL_HEADING, 0, " (column %zu)", column + 1);
	terminal_format(terminal, TERMINAL_HEADING, 0, " beyond %s, in %s:",
			selection->compared_repeats ? "the noise between runs" : "sampling noise",
			units[selection->basis]);
	terminal_end(terminal, TERMINAL_PLAIN, "");
	any = put_if_significant(changes, changes->root, column, "(the total)");
	vec_for_each(entry, &changes->summary)
		any |= put_if_significant(changes, entry->item, column, title_of(entry->item));
	if (!any)
		terminal_end(terminal, TERMINAL_PLAIN, "  none");
}

int pp_report_changes(struct pp_report *report, struct error *err)
{
	size_t columns = report->selection->columns.count;
	AUTO_FREE struct pp_count *running = must_allocate(struct pp_count, columns);
	AUTO_ROWS struct pp_row *root =
		pp_group(&(struct pp_query){ .selection = report->selection,
					     .levels = { PP_KEYS("application,image,symbol") } });
	struct changes changes = { .report = report, .root = root, .layout.report = report };

	vec_for_each(row, &root->rows)
		add_entry(&changes, *row);
	pp_entries_sort(&changes.entries, &report->sort);
	pp_entries_sort(&changes.summary, &report->sort);
	vec_for_each(entry, &changes.entries)
		pp_layout_allow_for(&changes.layout, entry);
	pp_layout_put_headings(&changes.layout);
	vec_for_each(entry, &changes.entries)
		put_entry(&changes, entry, running);
	for (size_t i = 0; i < columns; i++) {
		pp_regression_add_total(&report->regression, change_of(&changes, root, i));
		if (!report->output.no_header)
			put_significant(&changes, i);
	}
	vec_free(&changes.entries);
	vec_free(&changes.summary);
	return 0;
}
