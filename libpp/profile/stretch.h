/* The samples that a session folder gained between two marks. Each sample is in exactly one of a
 * row of stretches, whatever rotations and restarts lie between, so long as its session is kept.
 *
 * A mark is a file, and no state is kept beside it: each stretch may be read by a new process.
 */
#ifndef LIBPP_PROFILE_STRETCH_H
#define LIBPP_PROFILE_STRETCH_H

#include "libpp/profile/profile.h"

/* Writes a mark of this moment to @mark. -ESRCH if nothing is being recorded. @input names no
 * sessions and no time range.
 */
int pp_stretch_begin(const struct pp_input *input, FILE *mark, struct error *err);
/* Loads what is new since @earlier, which may be no sample at all, and writes the next mark. -ESRCH
 * if nothing was being recorded in that time.
 */
int pp_stretch_load(struct pp_profile **out, const struct pp_input *input,
		    const struct pp_needs *needs, FILE *earlier, FILE *mark, struct error *err);

#endif
