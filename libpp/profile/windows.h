/* Stretches of single threads' time, such as regions, whose samples are to be told apart. */
#ifndef LIBPP_PROFILE_WINDOWS_H
#define LIBPP_PROFILE_WINDOWS_H

#include "libutil/must.h"

struct pp_window {
	uint64_t thread; /* see pp_window_thread() */
	uint32_t depth; /* those of one thread and depth do not overlap */
	uint64_t start; /* ns since 1970 */
	uint64_t end;
	uint32_t label; /* from 1: what its samples get as pp_context.window */
};

/* Starts zeroed. */
struct pp_windows {
	VEC(struct pp_window) all;
	uint32_t deepest;
};

/* Ranks in containers, or on other hosts, may have the same tids. */
uint64_t pp_window_thread(const char *host, uint32_t rank, uint32_t tid);
/* After the last is added. */
void pp_windows_sort(struct pp_windows *windows);
/* Visits those of @thread that overlap the time from @start up to @end. */
typedef void (*pp_window_fn)(const struct pp_window *window, void *ctx);
void pp_windows_find(const struct pp_windows *windows, uint64_t thread, uint64_t start,
		     uint64_t end, pp_window_fn visit, void *ctx);

#endif
