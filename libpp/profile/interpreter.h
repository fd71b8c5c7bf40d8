/* Which frames of an interpreted program a profile leaves out: the native ones, those of the
 * language, or none.
 */
#ifndef LIBPP_PROFILE_INTERPRETER_H
#define LIBPP_PROFILE_INTERPRETER_H

#include "libdb/part.h"
#include "libpp/profile/profile.h"

bool pp_frame_is_left_out(const struct pp_profile *profile, const struct db_part *part, db_id id);
/* The innermost frame, from @id up, that is not left out. A sample must be somewhere, so if there
 * is none it is @id.
 */
db_id pp_frame_leaf(const struct pp_profile *profile, const struct db_part *part, db_id id);
bool pp_profile_has_python(const struct pp_profile *profile);
bool pp_profile_hides_interpreter(const struct pp_profile *profile);

#endif
