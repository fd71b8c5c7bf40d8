/* opreport --symbols and --details. */
#include "libpp/compat/layout.h"

/* @running has room for each column's running total. */
static void put_details(struct pp_layout *layout, struct pp_row *row, const struct pp_row *root,
			struct pp_count *running)
{
	const struct pp_report *report = layout->report;

	if (!report->global_percent)
		memset(running, 0, report->selection->columns.count * sizeof(*running));
	vec_sort(&row->rows, pp_row_compare_address);
	vec_for_each(detail, &row->rows) {
		pp_layout_indent(layout);
		pp_layout_put_address(layout, pp_row_location(*detail)->address);
		pp_layout_put_counts(layout, (*detail)->counts,
				     report->global_percent ? root->counts : row->counts, running);
		pp_layout_end_detail(layout, pp_row_location(*detail));
	}
}

/* Then the order of two namesakes with equal counts cannot be seen. */
static bool shows_only_names(const struct pp_report *report)
{
	return report->selection->columns.count == 1 && !report->details && !report->debug_info &&
	       !report->show_address;
}

int pp_report_symbols(struct pp_report *report, struct error *err)
{
	size_t columns = report->selection->columns.count;
	AUTO_FREE struct pp_count *running = must_allocate(struct pp_count, columns);
	AUTO_FREE struct pp_count *inner_running = must_allocate(struct pp_count, columns);
	AUTO_ROWS struct pp_row *root = pp_group(
		&(struct pp_query){ .selection = report->selection,
				    .levels = { PP_KEYS("application,function"),
						report->details ? PP_KEYS("detail") : NULL } });
	struct pp_entries entries = pp_entries_of_rows(report, root, report->threshold);
	struct pp_layout layout = { .report = report };
	struct pp_sort sort = report->sort;

	sort.spares_debug = shows_only_names(report);
	pp_entries_sort(&entries, &sort);
	vec_for_each(entry, &entries)
		pp_layout_allow_for(&layout, entry);
	pp_layout_put_headings(&layout);
	vec_for_each(entry, &entries) {
		pp_layout_put_address(&layout, entry->symbol->address);
		pp_layout_put_counts(&layout, entry->counts, root->counts, running);
		pp_layout_end_entry(&layout, entry, "");
		put_details(&layout, (struct pp_row *)entry->item, root, inner_running);
	}
	vec_free(&entries);
	return 0;
}
