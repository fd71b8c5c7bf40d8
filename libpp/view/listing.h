/* What the table views share: the event, count and comparison fields around each row's keys. */
#ifndef LIBPP_VIEW_LISTING_H
#define LIBPP_VIEW_LISTING_H

#include "libpp/query/compare.h"

/* The view fills in all but the table. */
struct pp_listing {
	struct pp_report *report;
	const struct pp_count *totals; /* pp_report_width() of them */
	size_t row_count; /* of each event, at most */
	bool has_self; /* a row's counts include those of its callees */
	bool is_pruned; /* the view has applied --threshold */
	struct pp_table table;
	size_t key_count;
};

/* Adds the fields: the event if the report's keys have it or there are several, @keys, and the
 * values.
 */
void pp_listing_begin(struct pp_listing *listing, const char *view, const struct pp_field *keys,
		      size_t key_count);
/* Adds a row for one event, unless it has no samples or is under the threshold. @name says what
 * it is, should it be a regression.
 */
void pp_listing_add(struct pp_listing *listing, size_t column, const struct pp_cell *keys,
		    const struct pp_count *counts, const struct pp_count *self, const char *name);
/* What rows are sorted by, largest first: the weight, or in a comparison the size of the change. */
double pp_listing_rank(const struct pp_listing *listing, size_t column,
		       const struct pp_count *counts);
/* Writes the table unless @ret, 0 or -ENOMEM, tells of a failure; and frees it. */
int pp_listing_finish(struct pp_listing *listing, int ret, struct error *err);

#endif
