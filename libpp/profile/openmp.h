/* The parallel regions of OpenMP programs. */
#ifndef LIBPP_PROFILE_OPENMP_H
#define LIBPP_PROFILE_OPENMP_H

#include "libpp/profile/profile.h"

/* The parent function and source line, such as "solve (grid.c:40)". */
const char *pp_parallel_region_name(const struct pp_profile *profile,
				    const struct pp_parallel_region *region);

#endif
