/* A profile that grows with its recording. Each reading converts and resolves only what is new. */
#ifndef LIBPP_PROFILE_FOLLOW_H
#define LIBPP_PROFILE_FOLLOW_H

#include "libpp/profile/profile.h"

struct pp_follower;

/* Finds the sessions, and reads nothing yet. @input must outlive the follower, and have no time
 * range. Sessions are followed by name, so "current" leads on through a rotation.
 */
int pp_follower_open(struct pp_follower **out, const struct pp_input *input,
		     const struct pp_needs *needs, struct error *err);
/* Frees the profile too. Accepts NULL. */
void pp_follower_free(struct pp_follower *follower);

/* Whether a process is writing to one of the sessions. */
bool pp_follower_is_written(const struct pp_follower *follower);
/* Adds what has been recorded since the last call to the profile's samples, and appends it to @news
 * unless that is NULL. The profile's lists move, so no selection survives this; their objects stay.
 */
int pp_follower_read(struct pp_follower *follower, struct pp_samples *news, struct error *err);
/* It may have no samples, and has no duration. */
const struct pp_profile *pp_follower_profile(const struct pp_follower *follower);

#endif
