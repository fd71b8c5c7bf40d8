/* Why stacks are cut, and what to do about it: for notes, keys and advice alike. */
#ifndef LIBPP_QUERY_CUTS_H
#define LIBPP_QUERY_CUTS_H

#include "libpp/query/selection.h"

/* The stacks that were cut for one cause, and that one remedy would mend. */
struct pp_cut_reason {
	double percent; /* of the samples that are not waits */
	/* The profile's strings. The first lacks its full stop. */
	const char *text;
	const char *remedy;
};

struct pp_cut_reasons {
	struct pp_cut_reason *items;
	size_t count;
	size_t capacity;
};

/* Such as "too-deep". These are kept for good. */
const char *pp_cut_name(enum db_cut cause);
/* The largest first. The caller frees the list. */
struct pp_cut_reasons pp_cuts_explain(const struct pp_selection *selection);

#endif
