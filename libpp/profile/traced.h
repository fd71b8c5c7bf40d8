/* Within libpp/profile: reads a part's trace, for counters.c. */
#ifndef LIBPP_PROFILE_TRACED_H
#define LIBPP_PROFILE_TRACED_H

#include "libpp/profile/loader.h"

/* Opens it if the profile has a use for it, and decides whether it stands in for the counters.
 * With @is_needed, the counters cannot answer even without a time range.
 */
void pp_traced_open(struct pp_part *part, bool is_needed);
/* From when its open trace is whole. It is rounded up to a millisecond, so that --since can take it. */
double pp_traced_first_second(const struct pp_part *part);

/* Where a piece of an entry lies. */
struct pp_replay_place {
	uint32_t window;
	uint64_t time; /* of its row, if the part is read by ticks; or 0 */
};

/* Passes on its entries as counters, cut to the time range and to each of the input's windows. */
typedef void (*pp_replay_fn)(const struct db_counter *counter, struct pp_replay_place place,
			     void *ctx);
void pp_traced_replay(struct pp_part *part, pp_replay_fn take, void *ctx);

/* Adds to the profile's trace the entries that it needs and that @choose fills in a sample for. */
typedef bool (*pp_choose_fn)(enum db_trace_kind kind, const struct db_counter *counter,
			     struct pp_replay_place place, struct pp_sample *sample, void *ctx);
void pp_traced_keep(struct pp_part *part, pp_choose_fn choose, void *ctx);
/* After the last part: leaves one entry for each region, process and wait, and sorts them by time. */
void pp_traced_finish(struct pp_profile *profile);

#endif
