/* Each function's samples with those of its callees, without the cost of building the call graph. */
#ifndef LIBPP_QUERY_TOTALS_H
#define LIBPP_QUERY_TOTALS_H

#include "libpp/query/selection.h"

struct pp_function_cost {
	struct pp_count self;
	struct pp_count total;
	const struct pp_sample *sample; /* one of its own, or NULL */
};

/* The figures that pp_graph_build() gives in one column, but for inlined functions. They are by the
 * index of pp_function_of()'s symbol, and the caller frees them.
 */
struct pp_function_cost *pp_function_costs(const struct pp_selection *selection, size_t column);

#endif
