/* One function's samples by place, and the rows of its source and machine code. */
#ifndef PP_OPTOP_LISTING_H
#define PP_OPTOP_LISTING_H

#include "pp/optop/top.h"

/* One of the function's locations that is on a stack. */
struct top_place {
	const struct pp_location *location;
	struct pp_count self;
	struct pp_count total; /* of the stacks in which this is the function's innermost frame */
	const struct pp_symbol *callee; /* on the heaviest of those, or NULL */
	uint64_t callee_weight;
};

struct top_listing {
	const struct top *top;
	const struct pp_symbol *function; /* that was asked for */
	const struct pp_symbol *symbol; /* whose code it is: for an inlined function, a host's */
	size_t piece_count; /* of such symbols, of which that has the most samples */
	bool has_other_builds; /* whose places are left out */
	VEC(struct top_place) places;
};

/* places.c. @function is as pp_function_of() gives it. The caller frees the places. */
struct top_listing top_find_places(const struct top *top, const struct pp_symbol *function);

/* listing.c. Fails if there is no machine code to show, and says why. */
int top_list_machine_code(const struct top_listing *listing, struct top_rows *rows,
			  struct error *err);
/* Lists the lines of @machine and of the places. Returns whether any file's text was found. */
bool top_list_source(const struct top_listing *listing, const struct top_rows *machine,
		     struct top_rows *rows);

#endif
