/* Stacks as lists of functions, with inlined calls expanded. Needs symbols. */
#ifndef LIBPP_PROFILE_STACKS_H
#define LIBPP_PROFILE_STACKS_H

#include "libpp/profile/function.h"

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

/* These append to @calls, innermost first. A stack that is not whole ends with pp_cut_symbol(). */
void pp_location_expand(const struct pp_profile *profile, const struct pp_location *location,
			bool with_lines, struct pp_calls *calls);
void pp_stack_expand(const struct pp_profile *profile, const struct pp_frame *frame,
		     bool with_lines, struct pp_calls *calls);
/* Makes the symbol of every inlined function, so that each title allows for all namesakes. */
void pp_profile_meet_inlined(const struct pp_profile *profile);
/* The user functions, innermost first, as "inner < outer". */
const char *pp_stack_text(const struct pp_profile *profile, const struct pp_frame *frame);

#endif
