/* Pairs the lambdas and local functions that a rebuild has renumbered. */
#ifndef LIBPP_QUERY_MATCH_LAMBDAS_H
#define LIBPP_QUERY_MATCH_LAMBDAS_H

#include "libpp/query/selection.h"
#include "libutil/map.h"

/* Adds to @names, by the address of a function's sym_symbol, a stem that both of a pair have, and
 * notes it. The names last as long as the profiles.
 */
void pp_match_lambdas(const struct pp_selection *const runs[PP_RUNS], struct map *names);

#endif
