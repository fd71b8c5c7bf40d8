/* How evenly ranks, hosts, threads or CPUs share the work. Needs PP_LOAD_ACTIVITY. */
#ifndef LIBPP_VIEW_BALANCE_H
#define LIBPP_VIEW_BALANCE_H

#include "libpp/query/tally.h"

/* In the weight of one event. A member that has none of the group's samples counts as 0. */
struct pp_spread {
	const struct pp_sample *sample;
	const struct pp_sample *slowest;
	uint64_t least;
	uint64_t most;
	uint64_t sum;
	size_t present; /* members that have some */
};

struct pp_balance {
	struct pp_tally spreads; /* of struct pp_spread, with the largest sum first */
	size_t members;
};

/* Groups @event's samples by @keys, and spreads each group over the values of @member_keys. Both are
 * PP_BY() bits. The caller frees balance->spreads, also after a failure. 0 or -ENOMEM.
 */
int pp_balance_build(struct pp_balance *balance, struct pp_profile *profile,
		     const struct pp_event *event, unsigned int keys, unsigned int member_keys);

#endif
