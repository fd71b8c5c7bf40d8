/* Within libpp/profile: where the times of a part's samples come from. */
#ifndef LIBPP_PROFILE_TIMES_H
#define LIBPP_PROFILE_TIMES_H

#include "libpp/profile/loader.h"

/* As in an import of samples that have none. */
bool pp_times_are_lacking(const struct db_part *records);
/* Sets what @part reads. The caller closes its trace, also after a failure. */
int pp_times_choose(struct pp_part *part, struct error *err);

#endif
