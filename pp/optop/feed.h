/* The samples that optop shows: a saved profile's, or those of one that is growing. */
#ifndef PP_OPTOP_FEED_H
#define PP_OPTOP_FEED_H

#include "libpp/profile/follow.h"
#include "libpp/query/keys.h"

/* What one reading brought. Times are on CLOCK_MONOTONIC. */
struct feed_batch {
	uint64_t since;
	size_t size; /* in the recent samples */
};

/* The caller sets the first three, and zeroes the rest. */
struct feed {
	const struct pp_input *input;
	struct pp_needs needs;
	uint64_t window_ns;

	const struct pp_profile *profile; /* NULL until it is open */
	struct pp_follower *follower; /* NULL unless the profile is growing */
	struct pp_samples recent; /* those of the window, the oldest first */
	VEC(struct feed_batch) batches;
	uint64_t read_at;
	uint64_t read_at_clock; /* of the last reading, in ns since 1970 */
};

/* Follows the profile if it is being written or @must_follow, and otherwise loads it. An open feed
 * starts afresh, or after a failure stays as it was. No selection survives any of these calls.
 */
int feed_open(struct feed *feed, bool must_follow, struct error *err);
/* For a growing profile. */
int feed_read(struct feed *feed, struct error *err);
/* Opens it again if its samples are not yet kept apart by @keys. */
int feed_provide(struct feed *feed, const struct pp_keys *keys, struct error *err);
void feed_close(struct feed *feed);

/* Whether there is a window to show: that takes two readings. */
static inline bool feed_has_window(const struct feed *feed)
{
	return feed->batches.count;
}

/* The time that the window, or else the whole profile, covers. */
double feed_seconds(const struct feed *feed, bool of_window);

#endif
