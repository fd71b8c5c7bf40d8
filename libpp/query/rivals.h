/* A comparison matches things by loose names, such as a library's without its version. Two things
 * of one run that have the same loose name are rivals.
 */
#ifndef LIBPP_QUERY_RIVALS_H
#define LIBPP_QUERY_RIVALS_H

#include "libpp/query/selection.h"

struct pp_claim {
	uint64_t holders[PP_RUNS];
	bool is_contested;
};

/* Starts zeroed. */
struct pp_rivals {
	struct intern names;
	VEC(struct pp_claim) claims; /* by name */
};

/* @holder is not 0, and stands for one thing of @run whose loose name is the @size bytes at @name. */
void pp_rivals_add(struct pp_rivals *rivals, enum pp_run run, const void *name, size_t size,
		   uint64_t holder);
bool pp_rivals_contest(const struct pp_rivals *rivals, const void *name, size_t size);
/* Whether there are rivals for a name that the other run lacks, so that no pair needs it. */
bool pp_rivals_can_part(const struct pp_rivals *rivals, const void *name, size_t size);
/* Whether there are any for a name that both runs have. */
bool pp_rivals_are_paired(const struct pp_rivals *rivals);
void pp_rivals_free(struct pp_rivals *rivals);

#endif
