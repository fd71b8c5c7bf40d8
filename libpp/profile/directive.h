/* What the directive of an OpenMP region says of its team. Samples cannot tell a thread that has no
 * work from one that is not in the team.
 */
#ifndef LIBPP_PROFILE_DIRECTIVE_H
#define LIBPP_PROFILE_DIRECTIVE_H

#include "libpp/profile/source.h"

struct pp_directive {
	size_t threads; /* 0 unless it always asks for one number */
	bool has_default_team; /* the same as every other such region of the process */
};

/* Zeroed if the source is missing or was edited, or if the size is chosen at run time. */
struct pp_directive pp_directive_read(struct pp_sources *sources,
				      const struct pp_parallel_region *region);

#endif
