/* opreport's views. Each writes one report of the loaded profile, or of two. */
#ifndef LIBPP_VIEW_REPORT_H
#define LIBPP_VIEW_REPORT_H

#include "libpp/query/keys.h"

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
	int is_reversed;
};

int pp_sort_parse(struct pp_sort *sort, const char *names, struct error *err);
bool pp_sort_has(const struct pp_sort *sort, enum pp_sort_key key);

/* What two runs are compared by. */
enum pp_basis {
	PP_BASIS_AUTO, /* events, if both runs counted the same ones */
	PP_BASIS_EVENTS,
	PP_BASIS_SHARE,
};

/* The flags are ints so that popt can set them. */
struct pp_report {
	const struct pp_options *options;
	struct pp_profile *profile;
	struct pp_profile *baseline; /* NULL unless it is a difference */
	struct pp_output output;
	const struct pp_format *format;
	struct pp_key_list keys;
	struct pp_key_list members; /* what --balance spreads over; the last names one */
	struct pp_sort sort;
	int details;
	int callgraph;
	int debug_info;
	int show_address;
	int accumulated;
	int global_percent;
	bool is_bottom_up;
	const char *metrics; /* as metric_list_parse() takes them */

	enum pp_basis basis;
	bool checks_regression;
	double allowed_growth; /* percent of the baseline's total */
	/* The result of that check: what grew most past the allowance, or NULL. */
	const char *regression;
	double regression_growth;
};

/* In OProfile's layouts. */
int pp_report_summary(struct pp_report *report, struct error *err);
int pp_report_symbols(struct pp_report *report, struct error *err);
int pp_report_symbol_changes(struct pp_report *report, struct error *err);
int pp_report_callgraph(struct pp_report *report, struct error *err);
int pp_report_xml(struct pp_report *report, struct error *err);

/* As tables, in the report's format. These need PP_LOAD_EVENT_COLUMNS. */
int pp_report_groups(struct pp_report *report, struct error *err);
int pp_report_metrics(struct pp_report *report, struct error *err);
int pp_report_totals(struct pp_report *report, struct error *err);
int pp_report_tree(struct pp_report *report, struct error *err);
int pp_report_arcs(struct pp_report *report, struct error *err);
int pp_report_waits(struct pp_report *report, struct error *err);
int pp_report_wakers(struct pp_report *report, struct error *err);
int pp_report_latency(struct pp_report *report, struct error *err);
int pp_report_cache_lines(struct pp_report *report, struct error *err);
int pp_report_balance(struct pp_report *report, struct error *err);
int pp_report_openmp_regions(struct pp_report *report, struct error *err);
int pp_report_openmp_threads(struct pp_report *report, struct error *err);

/* Writes @table in the report's format, and frees it. */
int pp_report_finish(struct pp_report *report, struct pp_table *table, struct error *err);

#endif
