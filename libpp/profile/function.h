/* The identity of a function: its image, its name, and its source file where names collide. */
#ifndef LIBPP_PROFILE_FUNCTION_H
#define LIBPP_PROFILE_FUNCTION_H

#include "libpp/profile/names.h"

/* The length of @name without what compilers add to the copies and pieces that they make of a
 * function, such as ".isra.0" and " [clone .cold]".
 */
size_t pp_name_stem_length(const char *name);
size_t pp_function_stem_length(const struct pp_symbol *symbol);
/* clang's -funique-internal-linkage-names mangles C's static functions too. For such a one this is
 * the length of its name without the parameters; otherwise 0.
 */
size_t pp_function_bare_length(const struct pp_symbol *symbol);
/* g++ records no parameters for an inlined function of internal linkage: see pp_symbol.scope. These
 * give the name that such a copy would have, which the caller frees. The first takes @length bytes of
 * @name. The second gives NULL for a function that can have no such copy.
 */
char *pp_name_without_parameters(const char *name, size_t length);
char *pp_function_short_name(const struct pp_symbol *symbol);
/* As in a stripped binary. Such a name means nothing in another build. */
bool pp_function_is_named_by_address(const struct pp_symbol *symbol);
/* The path of the function's source, or NULL. */
const char *pp_function_file(const struct pp_symbol *symbol);
/* If another source file of the image has a function of this name, clones aside: as much of the
 * end of this one's path as tells them apart. Otherwise NULL.
 */
const char *pp_function_qualifier(const struct pp_profile *profile, const struct pp_symbol *symbol);
/* What tables call it: "parse", or "step (lexer.c)". */
const char *pp_function_title(const struct pp_profile *profile, const struct pp_symbol *symbol);
/* One symbol for all that have its title in an image of its name, as in several builds of it. A
 * function's inlined bodies have another.
 */
const struct pp_symbol *pp_function_of(const struct pp_profile *profile,
				       const struct pp_symbol *symbol);

/* What a function is to the frames that every stack of a program begins with. */
enum pp_startup {
	PP_STARTUP_NONE,
	PP_STARTUP_SYSTEM, /* the C library's or the like, which may start a thread */
	PP_STARTUP_MAIN, /* where a language's programs begin: what calls it is not theirs */
};

enum pp_startup pp_function_startup(const struct pp_symbol *symbol);

#endif
