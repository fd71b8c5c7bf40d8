/* Rations a costly step: each one earns a rest, and time in which none was taken is saved up. */
#ifndef LIBUTIL_REST_H
#define LIBUTIL_REST_H

#include "libutil/util.h"

/* A zeroed one allows a step. */
struct rest {
	uint64_t until;
};

static inline bool rest_is_over(const struct rest *rest, uint64_t now)
{
	return now >= rest->until;
}

/* After a step at @now. Up to @most_saved of the @length may have been rested beforehand. */
static inline void rest_add(struct rest *rest, uint64_t now, uint64_t length, uint64_t most_saved)
{
	uint64_t earliest = now - MIN(now, most_saved);

	rest->until = MAX(rest->until, earliest) + length;
}

#endif
