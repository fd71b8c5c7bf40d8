/* Which column of the baseline stands beside which of the other run. */
#ifndef LIBPP_QUERY_MATCH_COLUMNS_H
#define LIBPP_QUERY_MATCH_COLUMNS_H

#include "libpp/query/selection.h"

/* Where the columns are of threads or processes, puts the baseline's in the order of their
 * counterparts. The runs have equally many.
 */
void pp_match_columns(struct pp_selection *baseline, const struct pp_selection *now);

#endif
