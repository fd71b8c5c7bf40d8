/* The samples that optop shows: a saved profile's, or those of one that is growing. */
#ifndef PP_OPTOP_FEED_H
#define PP_OPTOP_FEED_H

#include "libpp/profile/follow.h"
#include "libpp/query/keys.h"

/* The time that one reading covers, on CLOCK_MONOTONIC. */
struct feed_span {
	uint64_t since;
	uint64_t until;
	uint64_t ended_before; /* pp_follower_ended_bytes() as it began */
};

/* What a growing profile may do without, to stay cheap and small. */
struct feed_extent {
	bool only_functions; /* as in struct pp_needs */
	bool only_written; /* it lacks sample files that have ended */
};

/* The caller sets the first four, and zeroes the rest. */
struct feed {
	const struct pp_input *input;
	struct pp_needs needs;
	struct feed_extent extent;
	uint64_t window_ns;

	const struct pp_profile *profile; /* NULL until it is open */
	struct pp_follower *follower; /* NULL unless the profile is growing */
	struct pp_recall readings; /* those of the window, the oldest first */
	VEC(struct feed_span) spans; /* one for each */
	struct pp_samples recent; /* the samples of them all */
	/* Since it was opened. A reading only adds: it misses levels that fell and names that came late. */
	bool has_read_on;
	uint64_t first_start; /* of the profile before it was opened again; or 0 */
	uint64_t read_at;
	uint64_t read_at_clock; /* of the last reading, in ns since 1970 */
	uint64_t stopped_at; /* likewise, when the recording ended; or 0 */
};

/* Follows the profile if it is being written or @must_follow, and otherwise loads it. An open feed
 * keeps its window, and after a failure stays as it was. No selection survives any of these calls.
 */
int feed_open(struct feed *feed, bool must_follow, struct error *err);
/* For a growing profile. */
int feed_read(struct feed *feed, struct error *err);
/* Makes its time end with the recording's, and not with the last reading. */
void feed_stop_clock(struct feed *feed);
/* Follows what is in the sessions now, and forgets what has left them. */
int feed_start_afresh(struct feed *feed, struct error *err);
/* Opens it again if its samples are not yet kept apart by @keys. */
int feed_provide(struct feed *feed, const struct pp_keys *keys, struct error *err);
/* Whether it does without no more than @extent allows. */
bool feed_covers(const struct feed *feed, struct feed_extent extent);
/* Opens it again, so that it does. */
int feed_widen(struct feed *feed, struct feed_extent extent, struct error *err);
/* Opens it again without the sample files that have ended, if they are large and the window has
 * left them behind.
 */
void feed_shed_past(struct feed *feed);
void feed_close(struct feed *feed);

/* Whether there is a window to show: that takes two readings. */
static inline bool feed_has_window(const struct feed *feed)
{
	return feed->readings.count;
}

/* Whether sample files that it once had have left the sessions since, as at a rotation. */
static inline bool feed_has_lost_past(const struct feed *feed)
{
	return feed->first_start && feed->profile->start > feed->first_start;
}

/* The time that the window, or else the whole profile, covers. */
double feed_seconds(const struct feed *feed, bool of_window);

#endif
