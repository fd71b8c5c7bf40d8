/* A comparison makes one row of all a function's forms, so there any name stands for them all. */
#include "libpp/query/naming.h"

#include <fnmatch.h>

#include "libpp/profile/function.h"
#include "libutil/text.h"

bool pp_naming_matches(const char *glob, const char *text)
{
	return !strcmp(glob, text) || !fnmatch(glob, text, 0);
}

/* Whether each star of @glob is in a list of parameters, and @name has a pointer's in its place. */
static bool has_only_pointers(const char *glob, const char *name)
{
	const char *last = strrchr(glob, '*');

	return last && strchr(last, ')') && !strncmp(glob, name, last + 1 - glob);
}

/* Of those between parameters. */
static size_t count_commas(const char *name)
{
	size_t count = 0;
	int depth = 0;

	for (const char *at = strchrnul(name, '('); *at; at++) {
		if (strchr("(<", *at))
			depth++;
		else if (strchr(")>", *at))
			depth--;
		else if (*at == ',' && depth == 1)
			count++;
	}
	return count;
}

bool pp_naming_matches_function(const char *glob, const char *name)
{
	return pp_naming_matches(glob, name) &&
	       (!has_only_pointers(glob, name) || count_commas(glob) == count_commas(name));
}

static bool is_short_name(const char *name, const struct pp_symbol *symbol)
{
	AUTO_FREE char *own = pp_function_short_name(symbol);

	return own && !strcmp(name, own);
}

static bool is_long_name(const char *name, size_t length, const struct pp_symbol *symbol)
{
	AUTO_FREE char *shorter = NULL;

	if (!symbol->scope || !strchr(name, '('))
		return false;
	shorter = pp_name_without_parameters(name, length);
	return !strcmp(shorter, symbol->name);
}

static bool has_stem(const char *whole, size_t stem_length, const char *name, size_t length)
{
	return length == stem_length && !strncmp(name, whole, length);
}

bool pp_naming_is_of_function(const char *name, const struct pp_profile *profile,
			      const struct pp_symbol *symbol)
{
	size_t length = profile->needs.is_compared ? pp_name_stem_length(name) : strlen(name);

	if (has_stem(symbol->name, pp_function_stem_length(symbol), name, length))
		return true;
	if (symbol->function &&
	    has_stem(symbol->mangled, pp_name_stem_length(symbol->mangled), name, length))
		return true;
	return is_long_name(name, length, symbol);
}

static bool is_in_same_row(const char *name, const struct pp_profile *profile,
			   const struct pp_symbol *symbol)
{
	return profile->needs.is_compared &&
	       (pp_naming_is_of_function(name, profile, symbol) || is_short_name(name, symbol));
}

bool pp_naming_is_whole(const char *name, const struct pp_profile *profile,
			const struct pp_symbol *symbol)
{
	size_t bare = pp_function_bare_length(symbol);

	if (!strcmp(name, symbol->name) || !strcmp(name, symbol->mangled))
		return true;
	if (is_in_same_row(name, profile, symbol))
		return true;
	if (bare && has_stem(symbol->name, bare, name, strlen(name)))
		return true;
	return strstr(name, " (") && !strcmp(name, pp_function_title(profile, symbol));
}

bool pp_naming_fits(const char *name, const struct pp_profile *profile,
		    const struct pp_symbol *symbol)
{
	size_t length = strlen(name);

	if (pp_naming_matches_function(name, symbol->name) || !strcmp(name, symbol->mangled))
		return true;
	if (!strncmp(name, symbol->name, length) &&
	    (symbol->name[length] == '(' || text_starts_with(symbol->name + length, "[abi:")))
		return true;
	if (symbol->scope && pp_naming_matches_function(name, symbol->mangled))
		return true;
	if (is_in_same_row(name, profile, symbol))
		return true;
	return strchr(name, '(') &&
	       pp_naming_matches_function(name, pp_function_title(profile, symbol));
}

bool pp_naming_fits_call(const char *name, const struct pp_profile *profile,
			 const struct pp_symbol *symbol)
{
	return pp_naming_fits(name, profile, symbol) ||
	       pp_naming_is_of_function(name, profile, symbol);
}

/* As "run" is a word of "pkg.Main.run(int)", "ns::run<int>()" and "JS:*run a.js:1:1". */
static bool is_word_of(const char *word, const char *name)
{
	const char *end = name + strcspn(name, "<");

	for (const char *at = strstr(name, word); at && at < end; at = strstr(at + 1, word))
		if ((at == name || strchr(".:/ *~^+", at[-1])) && strchr("(<[. ", at[strlen(word)]))
			return true;
	return false;
}

bool pp_naming_is_near(const char *name, const struct pp_profile *profile,
		       const struct pp_symbol *symbol)
{
	return symbol->is_named &&
	       (pp_naming_fits(name, profile, symbol) || is_word_of(name, symbol->name));
}
