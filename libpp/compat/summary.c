/* opreport's default view: applications, each with the images that it ran. */
#include <inttypes.h>

#include "libpp/compat/describe.h"
#include "libpp/compat/layout.h"

#define TITLE_WIDTH 17
#define TAB_WIDTH 8

static void start_line(struct terminal *terminal, bool is_inner)
{
	if (is_inner) {
		fputc('\t', terminal->out);
		terminal->column += TAB_WIDTH;
	}
}

static bool differ_only_in_mask(const struct pp_selection *selection)
{
	const struct pp_event *first = selection->columns.items[0].event;

	vec_for_each(column, &selection->columns)
		if (column->event->name != first->name || column->event->count != first->count)
			return false;
	return first->unit_mask !=
	       selection->columns.items[selection->columns.count - 1].event->unit_mask;
}

static void put_title(struct pp_report *report, const struct pp_column *column, enum pp_axis axis)
{
	static const char *const tags[] = {
		[PP_AXIS_CPU] = "cpu", [PP_AXIS_THREAD] = "tid", [PP_AXIS_PROCESS] = "tgid"
	};
	const struct pp_event *event = column->event;
	char title[TITLE_WIDTH + 1], id[PP_ID_SIZE];
	int length;

	if (axis != PP_AXIS_EVENT)
		length = snprintf(title, sizeof(title), "%s:%s", tags[axis],
				  pp_column_id(id, column, axis));
	else if (differ_only_in_mask(report->selection))
		length = snprintf(title, sizeof(title), "unitmask:%" PRIu64, event->unit_mask);
	else
		length = snprintf(title, sizeof(title), "%s:%" PRIu64, event->name, event->count);
	if (length > TITLE_WIDTH)
		memset(title + TITLE_WIDTH - 3, '.', 3);
	terminal_format(&report->output.terminal, TERMINAL_HEADING, -(TITLE_WIDTH + 1), "%s|",
			title);
}

static void put_headings(struct pp_report *report, bool is_inner)
{
	static const char *const lines[] = { NULL, "  samples|      %|", "------------------" };
	struct terminal *terminal = &report->output.terminal;
	enum pp_axis axis = pp_selection_axis(report->selection);

	for (size_t i = 0; !report->output.no_header && i < ARRAY_SIZE(lines); i++) {
		start_line(terminal, is_inner);
		vec_for_each(column, &report->selection->columns)
			if (i == 1 && pp_event_is_heap(column->event))
				terminal_put(terminal, TERMINAL_HEADING, 0, "    bytes|      %|");
			else if (lines[i])
				terminal_put(terminal, TERMINAL_HEADING, 0, lines[i]);
			else
				put_title(report, column, axis);
		terminal_end(terminal, TERMINAL_PLAIN, "");
	}
}

static void put_row(struct pp_report *report, const struct pp_entry *entry,
		    const struct pp_row *whole, bool is_inner)
{
	struct terminal *terminal = &report->output.terminal;
	char text[PP_PERCENT_SIZE];

	start_line(terminal, is_inner);
	for (size_t i = 0; i < report->selection->columns.count; i++) {
		double share = pp_share(entry->counts[i], whole->counts[i]);

		terminal_format(terminal, TERMINAL_PLAIN, 0, "%9" PRIu64 " ",
				pp_count_shown(entry->counts[i]));
		terminal_format(terminal, terminal_style_of_share(share), 0, "%s ",
				pp_percent(text, share));
	}
	terminal_end(terminal, TERMINAL_PLAIN,
		     report->output.long_filenames ? entry->image->name : entry->image->short_name);
}

static void put_images(struct pp_report *report, const struct pp_row *row,
		       const struct pp_row *root)
{
	struct pp_entries entries = pp_entries_of_rows(report, row, 0);

	if (entries.count > 1 ||
	    entries.items[0].image->name != entries.items[0].application->name) {
		vec_for_each(entry, &entries)
			entry->symbol = NULL;
		pp_entries_sort(&entries, &report->sort);
		put_headings(report, true);
		vec_for_each(entry, &entries)
			put_row(report, entry, report->global_percent ? root : row, true);
	}
	vec_free(&entries);
}

int pp_report_summary(struct pp_report *report, struct error *err)
{
	AUTO_ROWS struct pp_row *root = pp_group(
		&(struct pp_query){ .selection = report->selection,
				    .levels = { PP_KEYS("application"), PP_KEYS("image") } });
	struct pp_entries entries = pp_entries_of_rows(report, root, report->threshold);

	vec_for_each(entry, &entries) {
		entry->symbol = NULL;
		entry->image = entry->application;
	}
	pp_entries_sort(&entries, &report->sort);
	put_headings(report, false);
	vec_for_each(entry, &entries) {
		put_row(report, entry, root, false);
		put_images(report, entry->item, root);
	}
	vec_free(&entries);
	return 0;
}
