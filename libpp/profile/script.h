/* V8 names a function with its place: "JS:*parse /app/lexer.js:12:9". */
#ifndef LIBPP_PROFILE_SCRIPT_H
#define LIBPP_PROFILE_SCRIPT_H

#include "libpp/profile/profile.h"

/* Parts of a symbol's name. */
struct pp_script_name {
	int function_length; /* from the start of the name */
	const char *path;
	int path_length;
};

/* False unless @symbol is generated code with such a name. */
bool pp_script_name_parse(const struct pp_symbol *symbol, struct pp_script_name *name);

#endif
