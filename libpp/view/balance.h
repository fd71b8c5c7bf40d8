/* How evenly ranks, hosts, threads or CPUs share the work. */
#ifndef LIBPP_VIEW_BALANCE_H
#define LIBPP_VIEW_BALANCE_H

#include "libpp/query/rows.h"

/* Of one slot of a row's counts over its inner rows, which are the members. */
struct pp_spread {
	const struct pp_row *slowest; /* NULL if none has any */
	struct pp_count most;
	uint64_t least; /* among those present */
	uint64_t sum;
	size_t present; /* members that have some */
};

struct pp_spread pp_spread_of(const struct pp_row *row, size_t slot);

#endif
