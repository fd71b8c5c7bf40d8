/* A profile's strings and functions. These alone grow after loading, as inlined functions and the
 * text of values are made on first use. So one thread at a time may use a profile.
 */
#ifndef LIBPP_PROFILE_NAMES_H
#define LIBPP_PROFILE_NAMES_H

#include "libpp/profile/profile.h"
#include "libutil/map.h"

/* What tells a variable from its namesakes. */
struct pp_variable {
	const struct pp_symbol *symbol;
	const char *qualifier; /* within its binary: its source file, its address, or "" */
	bool needs_image;
};

struct pp_names {
	struct intern strings;
	VEC(struct pp_symbol *) symbols;
	struct intern symbol_keys;
	struct map found; /* a struct sym_symbol to its symbol */
	struct map inlined; /* a struct sym_inlined to its symbol */
	size_t locations_met; /* by pp_profile_meet_inlined() */
	/* function.c's. */
	struct map titles; /* by symbol */
	VEC(const struct pp_symbol *) firsts; /* by symbol: the first that has its identity */
	struct intern identities;
	VEC(const struct pp_symbol *) first_of_identity;
	struct map functions; /* by image: its binary's, sorted by the hashes of their stems */
	/* variables.c's. */
	struct map variables; /* by symbol: a struct pp_variable */
};

/* The profile's copy of a string. NULL gives "". */
const char *pp_string(const struct pp_profile *profile, const char *text);
const char *pp_format(const struct pp_profile *profile, const char *format, ...) PRINTF_LIKE(2, 3);

/* Finds or makes a symbol. @symbol gives all but the index and the demangled name. */
const struct pp_symbol *pp_symbol_of(const struct pp_profile *profile,
				     const struct pp_symbol *symbol);
const struct pp_symbol *pp_symbol_of_binary(const struct pp_profile *profile,
					    const struct pp_image *image,
					    const struct sym_symbol *found);
const struct pp_symbol *pp_inlined_symbol(const struct pp_profile *profile,
					  const struct pp_image *image,
					  const struct sym_inlined *inlined);
/* The inlined functions that have been met with the image and name of @symbol, from 0; then NULL. */
const struct pp_symbol *pp_inlined_namesake(const struct pp_profile *profile,
					    const struct pp_symbol *symbol, uint64_t variant);
/* Symbols that stand for no code. @image may be NULL. */
const struct pp_symbol *pp_label_symbol(const struct pp_profile *profile,
					const struct pp_image *image, const char *name);
#define PP_CUT_NAME "[cut]"
const struct pp_symbol *pp_cut_symbol(const struct pp_profile *profile);

/* How many there are so far. Those of the locations are all there from the start. */
static inline size_t pp_symbol_count(const struct pp_profile *profile)
{
	return profile->names->symbols.count;
}

void pp_names_free(struct pp_names *names);

#endif
