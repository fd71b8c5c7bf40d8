/* The ends of a time range, as people type them. */
#ifndef LIBPP_PROFILE_MOMENT_H
#define LIBPP_PROFILE_MOMENT_H

#include "libutil/error.h"

struct pp_moment {
	enum {
		PP_MOMENT_NONE,
		PP_MOMENT_ABSOLUTE,
		PP_MOMENT_FROM_START
	} kind;
	uint64_t ns;
};

/* A date, a time of today or both; @SECONDS since 1970; -SPAN before now; or +SPAN after the start
 * of the recording.
 */
int pp_moment_parse(const char *text, struct pp_moment *moment, struct error *err);

#endif
