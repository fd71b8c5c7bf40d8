/* Finds the other functions of a binary that have a function's name. */
#ifndef LIBPP_PROFILE_NAMESAKES_H
#define LIBPP_PROFILE_NAMESAKES_H

#include "libpp/profile/profile.h"

struct pp_nearest_files {
	size_t count;
	const char *files[2]; /* NULL for one that is not known */
};

/* Of its namesakes' files other than its own, those whose paths end most like that. @symbol has a
 * function.
 */
struct pp_nearest_files pp_namesakes_nearest(const struct pp_profile *profile,
					     const struct pp_symbol *symbol);

#endif
