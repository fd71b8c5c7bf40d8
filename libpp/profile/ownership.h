/* Tells a program's own Python or Java from the libraries that work for it. */
#ifndef LIBPP_PROFILE_OWNERSHIP_H
#define LIBPP_PROFILE_OWNERSHIP_H

#include "libpp/profile/profile.h"

/* For a symbol that is from a runtime, and has its line. */
enum pp_owner pp_owner_of(const struct pp_symbol *symbol);

#endif
