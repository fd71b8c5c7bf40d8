/* A profile that grows with its recording. Each reading converts and resolves only what is new. */
#ifndef LIBPP_PROFILE_FOLLOW_H
#define LIBPP_PROFILE_FOLLOW_H

#include "libpp/profile/profile.h"

struct pp_follower;

/* What a counter of a sample file has grown by. */
struct pp_growth {
	uint64_t part_key; /* follows from the file's name */
	db_id context;
	db_id frame;
	uint64_t count;
	uint64_t weight;
};

/* What one reading brought. Zeroed, it is empty. */
struct pp_news {
	VEC(struct pp_growth) growth; /* means the same to every follower of the sessions */
	struct pp_samples samples; /* the same, in one follower's profile */
};

/* The news of several readings. */
struct pp_recall {
	struct pp_news *items;
	size_t count;
	size_t capacity;
};

/* Finds the sessions, and reads nothing yet. @input must outlive the follower, and have no time
 * range. Sessions are followed by name, so "current" leads on through a rotation.
 */
int pp_follower_open(struct pp_follower **out, const struct pp_input *input,
		     const struct pp_needs *needs, struct error *err);
/* Frees the profile too. Accepts NULL. */
void pp_follower_free(struct pp_follower *follower);

/* Whether a process is writing to one of the sessions. */
bool pp_follower_is_written(const struct pp_follower *follower);
/* The first reading: of all that has been recorded, or with @only_written of the sample files that
 * are still being written and those that @recall knows. That has another follower's news, with
 * empty lists of samples. Each growth whose file is still there gets a sample in this profile.
 */
int pp_follower_catch_up(struct pp_follower *follower, bool only_written,
			 const struct pp_recall *recall, struct error *err);
/* Adds what has been recorded since the last reading to the profile's samples, and to the empty
 * @news. The profile's lists move, so no selection survives this; their objects stay.
 */
int pp_follower_read(struct pp_follower *follower, struct pp_news *news, struct error *err);
/* The size of the records that it has read from sample files which have ended. */
uint64_t pp_follower_ended_bytes(const struct pp_follower *follower);
/* How far the sample files that it has read reach, in ns since 1970; or 0. */
uint64_t pp_follower_last_moment(const struct pp_follower *follower);
void pp_news_free(struct pp_news *news);
/* It may have no samples, and has no duration. */
const struct pp_profile *pp_follower_profile(const struct pp_follower *follower);

#endif
