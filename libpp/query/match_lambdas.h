/* Pairs the lambdas and local functions that a rebuild has renumbered. */
#ifndef LIBPP_QUERY_MATCH_LAMBDAS_H
#define LIBPP_QUERY_MATCH_LAMBDAS_H

#include "libpp/query/selection.h"
#include "libutil/map.h"

/* The name by which @symbol is otherwise matched. Equal names are equal pointers. */
typedef const char *pp_lambda_stem_fn(void *ctx, const struct pp_symbol *symbol);

/* Adds to @names, by symbol, a stem that both of a pair have, and notes it.
 * The names last as long as the profiles.
 */
void pp_match_lambdas(const struct pp_selection *const runs[PP_RUNS], pp_lambda_stem_fn *stem_of,
		      void *ctx, struct map *names);

#endif
