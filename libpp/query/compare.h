/* Comparing two runs: which changes are more than noise. */
#ifndef LIBPP_QUERY_COMPARE_H
#define LIBPP_QUERY_COMPARE_H

#include "libpp/query/selection.h"

/* The chance that noise alone marks any row of a comparison is at most 1 in this many. */
#define PP_FALSE_ALARM_ODDS 100
/* If one run is so many times as long as the other, their totals may say only that. */
#define PP_UNLIKE_LENGTHS 1.25

/* Makes @baseline that of @selection, if their columns pair up. */
int pp_compare(struct pp_selection *selection, struct pp_selection *baseline, enum pp_basis basis,
	       struct error *err);

/* What a row has of one column in each run, and what it is a part of. */
struct pp_amount {
	size_t column;
	struct pp_count counts[PP_RUNS];
	struct pp_count wholes[PP_RUNS];
	/* The arrays that those came from, which have the repeats too. They must last. */
	const struct pp_count *count_slots;
	const struct pp_count *whole_slots;
	bool sums_columns;
};

/* @counts and @wholes have pp_selection_width() entries. */
struct pp_amount pp_amount_of(const struct pp_selection *selection, size_t column,
			      const struct pp_count *counts, const struct pp_count *wholes);

struct pp_change {
	double impact; /* the growth, in percent of the baseline's whole */
	double relative; /* the growth, in percent of what it was; NAN if it was nothing */
	double sigma; /* the growth, in standard deviations of noise */
	double detectable; /* the impact that is marked 9 times in 10; of one run, only for totals */
	bool is_significant;
};

/* The rows that are compared at once. The more they are, the larger the change that noise alone
 * brings about in one.
 */
struct pp_family {
	size_t rows;
	/* The sum of their pp_amount_share(), or 0 if that is not known. In a comparison of means, the
	 * larger rows then get more of the odds, so that a long tail of small ones does not blunt it.
	 */
	double shares;
	bool is_total; /* the amount is none of the rows, but their whole */
};

/* Its part of the whole in both runs together, from 0 to 1. */
double pp_amount_share(const struct pp_amount *amount);
struct pp_change pp_change_of(const struct pp_selection *selection, const struct pp_amount *amount,
			      struct pp_family family);
/* Remembers the change if it is the worst so far. @name must last. */
void pp_regression_add(struct pp_regression *regression, struct pp_change change, const char *name);
void pp_regression_add_total(struct pp_regression *regression, struct pp_change change);

#endif
