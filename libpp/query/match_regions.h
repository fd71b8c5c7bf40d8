/* Pairs the functions that compilers outline for OpenMP regions, across two builds. */
#ifndef LIBPP_QUERY_MATCH_REGIONS_H
#define LIBPP_QUERY_MATCH_REGIONS_H

#include "libpp/query/selection.h"

/* Functions of one region get the same @name, which lasts only for the call. */
typedef void pp_region_match_fn(void *ctx, const struct pp_symbol *body, const char *name);

/* Leaves out those whose own names are the better guide. */
void pp_match_regions(const struct pp_selection *const runs[PP_RUNS], pp_region_match_fn *match,
		      void *ctx);

#endif
