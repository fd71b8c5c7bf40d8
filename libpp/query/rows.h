/* The engine that groups samples: into rows, and those into inner rows. */
#ifndef LIBPP_QUERY_ROWS_H
#define LIBPP_QUERY_ROWS_H

#include "libpp/query/selection.h"

#define PP_MOST_LEVELS 5

struct pp_query {
	const struct pp_selection *selection; /* with its baseline, if it has one */
	/* The rows at depth N differ in levels[N]. The first NULL ends them. */
	const struct pp_keys *levels[PP_MOST_LEVELS + 1];
	bool of_wakers; /* group those, and not the samples */
	/* If set, only the samples that it accepts count. @run is the one that has the sample. */
	bool (*accepts)(const struct pp_selection *run, const struct pp_sample *sample, void *ctx);
	void *ctx;
};

/* What a row has in one run beside its counts, over all columns. */
struct pp_sums {
	struct pp_count count;
	struct pp_waits waits;
	uint64_t timed; /* samples that have a latency */
	uint64_t cycles; /* the sum of those */
};

struct pp_rows {
	struct pp_row **items;
	size_t count;
	size_t capacity;
};

struct pp_row {
	/* Its first sample, which gives the values of its keys, and the run that has it: the
	 * baseline only if the row has nothing in the other. NULL in the root.
	 */
	const struct pp_sample *sample;
	const struct pp_selection *run;
	size_t order; /* of first sight */
	struct pp_rows rows; /* the next level, in that order */
	struct pp_sums sums[PP_RUNS];
	struct pp_count counts[]; /* pp_selection_width() of them */
};

/* Returns the root, which holds the totals. Samples of symbols that are not chosen are left out. */
struct pp_row *pp_group(const struct pp_query *query);
/* Its rows are functions, and theirs are addresses, or the lines of one that has none. */
struct pp_row *pp_group_by_address(const struct pp_selection *selection);
/* Accepts NULL. */
void pp_row_free(struct pp_row *row);

static inline void pp_row_cleanup(struct pp_row **row)
{
	pp_row_free(*row);
}

#define AUTO_ROWS __attribute__((cleanup(pp_row_cleanup)))

/* The inner row with the most weight in @run, or NULL. */
const struct pp_row *pp_row_heaviest(const struct pp_row *row, enum pp_run run);

static inline const struct pp_location *pp_row_location(const struct pp_row *row)
{
	return row->sample->frame->location;
}

static inline const struct pp_symbol *pp_row_symbol(const struct pp_row *row)
{
	return pp_row_location(row)->symbol;
}

static inline struct pp_cell pp_row_cell(const struct pp_row *row, const struct pp_key *key)
{
	return pp_key_cell(key, row->run->profile, row->sample);
}

/* For vec_sort() of a struct pp_rows: by the first column, by all columns of the new run, and by
 * address. The first two put the heaviest first.
 */
int pp_row_compare_samples(const void *a, const void *b);
int pp_row_compare_weight(const void *a, const void *b);
int pp_row_compare_address(const void *a, const void *b);

/* For arrays of counts. */
/* Adds a sample of the side @run to its slots. */
void pp_counts_add_sample(struct pp_count *counts, const struct pp_selection *selection,
			  enum pp_run run, const struct pp_sample *sample);
void pp_counts_add(struct pp_count *sums, const struct pp_count *counts, size_t size);
bool pp_counts_any(const struct pp_count *counts, size_t size);
/* Whether one of @counts has @percent of its total. */
bool pp_counts_reach(const struct pp_count *counts, const struct pp_count *totals, size_t size,
		     double percent);
/* 0 to 100; 0 if @whole is empty. */
double pp_share(struct pp_count part, struct pp_count whole);
/* The largest of those among @size counts. */
double pp_largest_share(const struct pp_count *counts, const struct pp_count *totals, size_t size);

#endif
