/* OProfile's list of symbols: its order, its columns and their widths. */
#ifndef LIBPP_COMPAT_LAYOUT_H
#define LIBPP_COMPAT_LAYOUT_H

#include "libpp/compat/report.h"
#include "libpp/query/graph.h"

struct pp_entry {
	const struct pp_symbol *symbol; /* NULL in the summary */
	const struct pp_image *image;
	const struct pp_image *application;
	const struct pp_count *counts; /* one for each column */
	const void *item; /* the caller's */
};

struct pp_entries {
	struct pp_entry *items;
	size_t count;
	size_t capacity;
};

/* The row or the vertex is the entry's item. */
struct pp_entry pp_entry_of_row(const struct pp_row *row);
struct pp_entry pp_entry_of_vertex(const struct pp_vertex *vertex);
/* The inner rows of @parent that have @threshold percent of it; and the chosen symbols. */
struct pp_entries pp_entries_of_rows(const struct pp_report *report, const struct pp_row *parent,
				     double threshold);
struct pp_entries pp_entries_of_graph(const struct pp_report *report, const struct pp_graph *graph);
void pp_entries_sort(struct pp_entries *entries, const struct pp_sort *sort);

/* Zero it, set the report, show it every entry that it will list, and then write. */
struct pp_layout {
	struct pp_report *report;
	const char *first_application;
	bool shows_image;
	bool shows_application;
	bool has_long_addresses;
	int count_width; /* 0 until it is first needed */
};

void pp_layout_allow_for(struct pp_layout *layout, const struct pp_entry *entry);
void pp_layout_put_headings(struct pp_layout *layout);

/* A row is written in these steps. A row within another starts with pp_layout_indent(). */
void pp_layout_indent(struct pp_layout *layout);
void pp_layout_put_address(struct pp_layout *layout, uint64_t address);
/* @running is for --accumulated, and is added to. */
void pp_layout_put_counts(struct pp_layout *layout, const struct pp_count *counts,
			  const struct pp_count *totals, struct pp_count *running);
/* One column's. A count with text @instead of its share does not accumulate. */
void pp_layout_put_count(struct pp_layout *layout, struct pp_count count, struct pp_count total,
			 struct pp_count *running, const char *instead);
/* Some text in a column of @width, with at least one space after it. */
void pp_layout_put_field(struct pp_layout *layout, enum terminal_style style, int width,
			 const char *text);
/* These end the row: with the line alone, or with the entry's line and names. */
void pp_layout_end_detail(struct pp_layout *layout, const struct pp_location *location);
void pp_layout_end_entry(struct pp_layout *layout, const struct pp_entry *entry,
			 const char *suffix);

#define PP_WIDTH_SAMPLES 9
#define PP_WIDTH_PERCENT 9
#define PP_WIDTH_CHANGE 10

#endif
