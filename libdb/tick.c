/* The widening time steps of DB_TICK records. */
#include "libdb/format.h"
#include "libutil/util.h"

#define FIRST_WIDTH_NS (100 * NS_PER_MS)
#define TICKS_PER_WIDTH 128
#define FIRST_SPAN_NS (TICKS_PER_WIDTH * FIRST_WIDTH_NS)
#define LAST_DOUBLING 29 /* over 400 years */

uint32_t db_tick_at(uint64_t ns_since_start)
{
	unsigned int doublings = 63 - __builtin_clzll(ns_since_start / FIRST_SPAN_NS + 1);
	uint64_t span_start = FIRST_SPAN_NS * ((1ULL << doublings) - 1);

	return doublings * TICKS_PER_WIDTH +
	       (ns_since_start - span_start) / (FIRST_WIDTH_NS << doublings);
}

uint64_t db_tick_ns(uint32_t tick)
{
	unsigned int doublings = MIN(tick / TICKS_PER_WIDTH, LAST_DOUBLING);

	return FIRST_SPAN_NS * ((1ULL << doublings) - 1) +
	       tick % TICKS_PER_WIDTH * (FIRST_WIDTH_NS << doublings);
}
