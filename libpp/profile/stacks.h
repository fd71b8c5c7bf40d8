/* Stacks as lists of functions, with inlined calls expanded. Needs PP_LOAD_SYMBOLS. */
#ifndef LIBPP_PROFILE_STACKS_H
#define LIBPP_PROFILE_STACKS_H

#include "libpp/profile/profile.h"

/* A function on a stack, and the line that it had reached. */
struct pp_call {
	const struct pp_symbol *symbol;
	struct sym_line line; /* zeroed unless lines were asked for and are known */
};

struct pp_calls {
	struct pp_call *items;
	size_t count;
	size_t capacity;
};

/* These append to @calls, innermost first, and return 0 or -ENOMEM. */
int pp_location_expand(struct pp_profile *profile, const struct pp_location *location,
		       bool with_lines, struct pp_calls *calls);
/* A stack that is not whole ends with pp_cut_symbol(). */
int pp_stack_expand(struct pp_profile *profile, const struct pp_frame *frame, bool with_lines,
		    struct pp_calls *calls);

/* The innermost source line of the sample's program, or else place outside the system's images; or NULL. */
const struct pp_location *pp_stack_own_location(const struct pp_sample *sample);
/* The user functions, innermost first, as "inner < outer". NULL without memory. */
const char *pp_stack_text(struct pp_profile *profile, const struct pp_frame *frame);

/* Symbols that stand for no code. @image may be NULL. NULL without memory. */
const struct pp_symbol *pp_label_symbol(struct pp_profile *profile, const struct pp_image *image,
					const char *name);
const struct pp_symbol *pp_cut_symbol(struct pp_profile *profile);

#endif
