/* Telling apart variables that have one name, as the `static ... lock` of many C files do. */
#ifndef LIBPP_PROFILE_VARIABLES_H
#define LIBPP_PROFILE_VARIABLES_H

#include "libpp/profile/profile.h"

/* Looks at the data locations that are loaded and resolved. May be called again as they grow. */
void pp_variables_distinguish(const struct pp_profile *profile);
/* What follows the variable's name, such as " (queue.c)". Mostly "". */
const char *pp_variable_suffix(const struct pp_profile *profile, const struct pp_symbol *symbol);

#endif
