/* opreport in OProfile's own layouts. Unlike the views they print, as scripts depend on each space. */
#ifndef LIBPP_COMPAT_REPORT_H
#define LIBPP_COMPAT_REPORT_H

#include "libpp/query/selection.h"
#include "libutil/terminal.h"

/* Where a report goes. */
struct pp_output {
	struct terminal terminal;
	bool no_header;
	bool long_filenames;
};

enum pp_sort_key {
	PP_SORT_SAMPLE,
	PP_SORT_IMAGE,
	PP_SORT_APPLICATION,
	PP_SORT_SYMBOL,
	PP_SORT_DEBUG,
	PP_SORT_ADDRESS,
	PP_SORT_END
};

/* The keys that were named. The others break ties, in their own order. */
struct pp_sort {
	enum pp_sort_key keys[PP_SORT_END];
	size_t count;
	bool is_reversed;
	bool spares_debug; /* no tie is worth reading debug information for */
};

int pp_sort_parse(struct pp_sort *sort, const char *names, struct error *err);
bool pp_sort_has(const struct pp_sort *sort, enum pp_sort_key key);

struct pp_report {
	const struct pp_selection *selection;
	struct pp_output output;
	struct pp_sort sort;
	double threshold; /* percent */
	bool details;
	bool callgraph;
	bool debug_info;
	bool show_address;
	bool accumulated;
	bool global_percent;
	/* XML repeats these. */
	const char *command_line;
	const struct pp_words *merge_words;

	struct pp_regression regression; /* what a comparison found */
};

/* Each needs PP_COLUMNS_AS_SPLIT, but for the last, and all but the first need symbols. */
typedef int pp_layout_fn(struct pp_report *report, struct error *err);
pp_layout_fn pp_report_summary, pp_report_symbols, pp_report_changes, pp_report_callgraph;
pp_layout_fn pp_report_xml;

#endif
