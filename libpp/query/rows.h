/* Groups a profile's samples into rows, and those into inner rows. */
#ifndef LIBPP_QUERY_ROWS_H
#define LIBPP_QUERY_ROWS_H

#include "libpp/profile/profile.h"

/* What samples can be grouped by. libpp/query/keys.c has a row for each. */
enum pp_key {
	/* Those of --by, which group by the value that is shown. */
	PP_KEY_EVENT,
	PP_KEY_HOST,
	PP_KEY_RANK,
	PP_KEY_PROCESS,
	PP_KEY_PID,
	PP_KEY_THREAD,
	PP_KEY_TID,
	PP_KEY_CPU,
	PP_KEY_IMAGE,
	PP_KEY_SYMBOL,
	PP_KEY_FILE,
	PP_KEY_LINE,
	PP_KEY_ADDRESS,
	PP_KEY_DATA,
	PP_KEY_REGION,
	PP_KEY_TIME,
	PP_KEY_WAIT,
	PP_KEY_OBJECT, /* that was waited for */
	PP_KEY_VARIABLE, /* the data, down to its byte */
	PP_KEY_CACHE_LINE,
	PP_KEY_LATENCY, /* rounded down to a power of two */
	PP_KEY_LEVEL,
	PP_KEY_ACTIVITY,
	PP_KEY_APPLICATION, /* the name of context->application */
	PP_KEY_FUNCTION, /* not for --by: the struct pp_symbol, so that namesakes stay apart */
	PP_KEY_END
};

/* A set of keys is the sum of these. */
#define PP_BY(key) (1U << PP_KEY_##key)

struct pp_row;

struct pp_rows {
	struct pp_row **items;
	size_t count;
	size_t capacity;
};

struct pp_row {
	/* One of its samples, which gives the values of its keys. NULL in the root. */
	const struct pp_sample *sample;
	struct pp_rows rows; /* the next level, in order of first sight */
	struct pp_count counts[]; /* one for each of the profile's columns */
};

/* Makes a tree: the root holds the totals, and the rows at depth N differ in the keys levels[N].
 * A 0 ends @levels. Samples of symbols that are not selected are left out. For example, symbols
 * with their addresses: { PP_BY(FUNCTION), PP_BY(ADDRESS), 0 }.
 */
int pp_rows_group(struct pp_row **root, struct pp_profile *profile, const unsigned int *levels,
		  struct error *err);
/* Accepts NULL. */
void pp_row_free(struct pp_row *row);

static inline const struct pp_location *pp_row_location(const struct pp_row *row)
{
	return row->sample->frame->location;
}

static inline const struct pp_symbol *pp_row_symbol(const struct pp_row *row)
{
	return pp_row_location(row)->symbol;
}

/* For vec_sort() of a struct pp_rows. The first puts the largest first column first. */
int pp_row_compare_samples(const void *a, const void *b);
int pp_row_compare_address(const void *a, const void *b);

/* 0 to 100; 0 if @whole is empty. */
double pp_share(struct pp_count part, struct pp_count whole);
/* Whether @row has @percent of @whole in one of the @columns. */
bool pp_row_reaches(const struct pp_row *row, const struct pp_row *whole, size_t columns,
		    double percent);
bool pp_counts_reach(const struct pp_count *counts, const struct pp_count *totals, size_t columns,
		     double percent);

#endif
