/* What the views share. A view declares its fields and describes a row in one run. The listing
 * applies the threshold and, given a baseline, adds that run's values and the change.
 */
#ifndef LIBPP_VIEW_LISTING_H
#define LIBPP_VIEW_LISTING_H

#include "libpp/query/compare.h"
#include "libpp/query/rows.h"
#include "libpp/view/view.h"

/* What becomes of a field in a comparison. */
enum pp_twin {
	PP_NO_TWIN,
	PP_TWIN, /* "baseline_NAME" is added */
	PP_DETAIL_TWIN, /* the same, but text leaves it out */
	PP_DROPPED,
};

struct pp_listed {
	const char *name;
	enum pp_field_type type;
	bool is_key;
	bool is_detail;
	bool is_sum; /* over the repeats, so that a comparison of means divides it */
	enum pp_twin twin;
};

/* A row that may be listed. */
struct pp_item {
	const void *subject; /* the view's own */
	const char *name; /* of what grew, should it be the worst; needed only with a baseline */
	struct pp_amount amount;
	bool is_always_listed; /* even if that is nothing */
	uint32_t depth;
	/* For sorting. */
	uint64_t section; /* the lower comes first, whatever its amount */
	double size; /* if not 0, in place of its weight */
	bool breaks_ties_by_name;
	double rank; /* these two are the listing's */
	size_t order;
};

struct pp_items {
	struct pp_item *items;
	size_t count;
	size_t capacity;
};

struct pp_listing {
	const struct pp_question *question;
	struct pp_table *table;
	/* Adds a cell for each field, with the values of @run. */
	void (*describe)(const struct pp_listing *listing, const struct pp_item *item,
			 enum pp_run run, struct pp_cells *cells);
	const void *ctx;
	struct pp_keys keys; /* as pp_listing_add_keys() was given them */
	size_t row_count; /* that are compared, of each event at most */
	bool is_pruned; /* the view has applied the threshold */

	VEC(struct pp_listed) fields;
	double shares; /* see struct pp_family */
	size_t unchanged_count; /* of the compared rows that the threshold hid */
	size_t heap_fields_end; /* the listing itself fills in the two before this; or 0 */
};

/* Fields come first. */
void pp_listing_add_fields(struct pp_listing *listing, const struct pp_listed *fields,
			   size_t count);
void pp_listing_add_keys(struct pp_listing *listing, const struct pp_keys *keys);
/* Adds "event", if there are several or the question names it. */
void pp_listing_add_event(struct pp_listing *listing);
/* Adds "samples", "percent" and "weight"; for the heap also "bytes" and "blocks", which describe()
 * leaves out.
 */
void pp_listing_add_counts(struct pp_listing *listing);

/* Their cells, for describe(). */
void pp_describe_keys(const struct pp_listing *listing, const struct pp_row *row,
		      struct pp_cells *cells);
void pp_describe_event(const struct pp_listing *listing, size_t column, struct pp_cells *cells);
void pp_describe_counts(struct pp_count count, struct pp_count whole, struct pp_cells *cells);

/* An item for @row within @whole, in one column or summed over all. */
struct pp_item pp_item_in_column(const struct pp_listing *listing, const struct pp_row *row,
				 const struct pp_row *whole, size_t column);
struct pp_item pp_item_of_sums(const struct pp_listing *listing, const struct pp_row *row,
			       const struct pp_row *whole);
/* The heaviest first, or in a comparison the largest change; ties keep their order. */
void pp_listing_sort(const struct pp_listing *listing, struct pp_item *items, size_t count);
/* Adds a row, unless it is empty or under the threshold. */
void pp_listing_add(struct pp_listing *listing, const struct pp_item *item);
/* Sorts and adds them, and frees the list. */
void pp_listing_add_sorted(struct pp_listing *listing, struct pp_items *items);
/* For a view of pp_item_of_sums(): checks the sum of all for a regression. */
void pp_listing_test_sums(struct pp_listing *listing, const struct pp_row *root);
/* Checks the totals for a regression, unless they are NULL, and completes the table. */
void pp_listing_finish(struct pp_listing *listing, const struct pp_count *totals);

/* @keys without "event", which is a column. */
struct pp_keys pp_keys_but_event(const struct pp_keys *keys);

/* The views of views.c. */
pp_view_fn pp_view_groups, pp_view_metrics;
pp_view_fn pp_view_calls, pp_view_totals, pp_view_top_down, pp_view_bottom_up;
pp_view_fn pp_view_waits, pp_view_wakers;
pp_view_fn pp_view_longest_regions, pp_view_longest_waits, pp_view_slowest;
pp_view_fn pp_view_latency, pp_view_cache_lines;
pp_view_fn pp_view_balance, pp_view_openmp_regions, pp_view_openmp_threads;

#endif
