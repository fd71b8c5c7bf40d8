/* opreport --symbols and --details. */
#include "libpp/compat/layout.h"

/* @running has room for each column's running total. */
static void put_details(struct pp_layout *layout, struct pp_row *row, const struct pp_row *root,
			struct pp_count *running)
{
	const struct pp_report *report = layout->report;

	if (!report->global_percent)
		memset(running, 0, report->profile->columns.count * sizeof(*running));
	vec_sort(&row->rows, pp_row_compare_address);
	vec_for_each(detail, &row->rows) {
		pp_layout_indent(layout);
		pp_layout_put_address(layout, pp_row_location(*detail)->address);
		pp_layout_put_counts(layout, (*detail)->counts,
				     report->global_percent ? root->counts : row->counts, running);
		pp_layout_end_detail(layout, pp_row_location(*detail));
	}
}

static int put_symbols(struct pp_report *report, const struct pp_row *root,
		       struct pp_entries *entries)
{
	size_t columns = report->profile->columns.count;
	AUTO_FREE struct pp_count *running = calloc(2 * columns, sizeof(*running));
	struct pp_layout layout = { .report = report };

	if (!running || pp_entries_of_rows(entries, report, root, report->options->threshold))
		return -ENOMEM;
	pp_entries_sort(entries, &report->sort);
	vec_for_each(entry, entries)
		pp_layout_allow_for(&layout, entry);
	pp_layout_put_headings(&layout);
	vec_for_each(entry, entries) {
		pp_layout_put_address(&layout, entry->symbol->address);
		pp_layout_put_counts(&layout, entry->counts, root->counts, running);
		pp_layout_end_entry(&layout, entry, "");
		put_details(&layout, (struct pp_row *)entry->item, root, running + columns);
	}
	return 0;
}

int pp_report_symbols(struct pp_report *report, struct error *err)
{
	const unsigned int levels[] = { PP_BY(APPLICATION) | PP_BY(FUNCTION),
					report->details ? PP_BY(ADDRESS) : 0, 0 };
	struct pp_entries entries = { 0 };
	struct pp_row *root;
	int ret = pp_rows_group(&root, report->profile, levels, err);

	if (ret)
		return ret;
	ret = put_symbols(report, root, &entries) ? error_nomem(err) : 0;
	vec_free(&entries);
	pp_row_free(root);
	return ret;
}
