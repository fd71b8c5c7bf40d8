/* Which of a profile's samples a query is about. */
#ifndef LIBPP_QUERY_FILTER_H
#define LIBPP_QUERY_FILTER_H

#include "libpp/query/keys.h"

/* KEY=GLOB or KEY!=GLOB. */
struct pp_condition {
	const struct pp_key *key;
	char *glob;
	bool is_negated;
	bool is_exact; /* the glob is plain text, and chooses just the rows that show it */
};

/* A sample must pass all of it. Zeroed, every sample does. */
struct pp_filter {
	VEC(struct pp_condition) where;
	struct pp_words focus; /* one of these functions is on its stack */
	struct pp_words ignore; /* none of these is */
	/* These choose rows, by the sampled function. As in OProfile, the events' totals stay whole. */
	struct pp_words include_symbols;
	struct pp_words exclude_symbols;
};

int pp_filter_add_condition(struct pp_filter *filter, const char *text, struct error *err);
bool pp_filter_is_empty(const struct pp_filter *filter);
void pp_filter_add_needs(const struct pp_filter *filter, struct pp_needs *needs);
/* Whether it can tell apart the waits of one thread for one object. */
bool pp_filter_splits_waits(const struct pp_filter *filter);
/* Whether it can tell apart the samples of one region. */
bool pp_filter_splits_regions(const struct pp_filter *filter);
void pp_filter_free(struct pp_filter *filter);

bool pp_filter_has_symbol(const struct pp_filter *filter, const struct pp_profile *profile,
			  const struct pp_symbol *symbol);
/* By its sampled function, or if it is a wait also by its waiter. */
bool pp_filter_has_function(const struct pp_filter *filter, const struct pp_profile *profile,
			    const struct pp_sample *sample);

enum pp_filter_side {
	PP_FILTER_KEEPS, /* -i and --focus */
	PP_FILTER_DROPS, /* -e and --ignore */
};

/* A note on a name that chooses no function, but is a part of one's; or NULL. @other is the
 * baseline's profile, or NULL.
 */
const char *pp_filter_near_name(const struct pp_filter *filter, enum pp_filter_side side,
				const struct pp_profile *profile, const struct pp_profile *other);

/* Whether it meets the conditions on the key "run". */
bool pp_filter_has_repeat(const struct pp_filter *filter, const struct pp_repeat *repeat);

/* A filter's --where, --focus and --ignore, made ready for one profile. */
struct pp_sieve;

struct pp_sieve *pp_sieve_create(const struct pp_filter *filter, const struct pp_profile *profile);
bool pp_sieve_passes(struct pp_sieve *sieve, const struct pp_sample *sample);
/* Its two halves: the conditions that a region can meet, and all else. */
bool pp_sieve_passes_region(struct pp_sieve *sieve, const struct pp_sample *region);
bool pp_sieve_passes_within_region(struct pp_sieve *sieve, const struct pp_sample *sample);
void pp_sieve_free(struct pp_sieve *sieve);

#endif
