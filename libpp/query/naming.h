/* Whether a name that a user has typed chooses a function. */
#ifndef LIBPP_QUERY_NAMING_H
#define LIBPP_QUERY_NAMING_H

#include "libpp/profile/profile.h"

typedef bool pp_naming_fn(const char *name, const struct pp_profile *profile,
			  const struct pp_symbol *symbol);

/* Whether @text is @glob as it stands, as [unknown] and operator[] are meant, or matches it. */
bool pp_naming_matches(const char *glob, const char *text);
/* The same, but f(char*) is not f(char*, int): a pointer's star stands for no more parameters. */
bool pp_naming_matches_function(const char *glob, const char *name);

/* By its whole name, as -i and -e take it. */
pp_naming_fn pp_naming_is_whole;
/* Also by a pattern, or without its parameters, as --where does. */
pp_naming_fn pp_naming_fits;
/* By the whole name of the function that it is a clone, a piece or an inlined copy of. */
pp_naming_fn pp_naming_is_of_function;
/* By either of the last two, as --focus and --ignore do. */
pp_naming_fn pp_naming_fits_call;
/* Whether the user may have meant it, by a name that does not choose it. */
pp_naming_fn pp_naming_is_near;

#endif
