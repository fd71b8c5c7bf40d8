/* Comparing two runs: which code is the same, and which changes are more than noise. */
#ifndef LIBPP_QUERY_COMPARE_H
#define LIBPP_QUERY_COMPARE_H

#include "libpp/view/report.h"

/* In a comparison an array of counts has the profile's columns and then the baseline's. */
static inline size_t pp_report_width(const struct pp_report *report)
{
	return report->profile->columns.count * (report->baseline ? 2 : 1);
}

/* Checks that the columns of the two pair up, and settles report->basis. */
int pp_compare_prepare(struct pp_report *report, struct error *err);

/* Names that survive a rebuild. Zero it and call pp_matcher_init(). */
struct pp_matcher {
	struct intern names;
	struct intern images[2];
};

/* 0 or -ENOMEM. */
int pp_matcher_init(struct pp_matcher *matcher, const struct pp_report *report);
void pp_matcher_free(struct pp_matcher *matcher);
/* These give equal pointers for what is the same in both runs, or NULL without memory. */
const char *pp_matcher_image(struct pp_matcher *matcher, const struct pp_image *image);
const char *pp_matcher_symbol(struct pp_matcher *matcher, const struct pp_symbol *symbol);

struct pp_change {
	double impact; /* the growth, in percent of the baseline's total */
	double relative; /* the growth, in percent of what it was; NAN if it was nothing */
	double sigma; /* the growth, in standard deviations of sampling noise */
	bool is_significant;
};

/* @counts and @totals hold both runs. The more @rows are compared, the larger the change that
 * noise alone will bring about in one of them.
 */
struct pp_change pp_change_of(const struct pp_report *report, const struct pp_count *counts,
			      const struct pp_count *totals, size_t column, size_t rows);
/* Remembers the change in the report if it is the worst regression so far. @name must last. */
void pp_change_check(struct pp_report *report, struct pp_change change, const char *name);

#endif
