/* How the sample files in a profile's sessions differ now from those that it has met. */
#ifndef LIBPP_PROFILE_TURNOVER_H
#define LIBPP_PROFILE_TURNOVER_H

#include "libpp/profile/profile.h"

struct pp_turnover {
	size_t gone;
	size_t added;
};

/* For a loaded profile, or a follower's. A session that cannot be listed counts as empty. */
struct pp_turnover pp_turnover_count(const struct pp_profile *profile);

#endif
