/* Tells the user how far a long loop has come. */
#ifndef LIBPP_PROFILE_PROGRESS_H
#define LIBPP_PROFILE_PROGRESS_H

#include "libpp/profile/profile.h"

/* Call it at each step, and with @done equal to @count at the end. */
void pp_progress(const struct pp_profile *profile, const char *activity, size_t done, size_t count);

#endif
