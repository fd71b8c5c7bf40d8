/* What the views of single regions share: regions by name, and what their threads were doing. */
#ifndef LIBPP_VIEW_SPANS_H
#define LIBPP_VIEW_SPANS_H

#include "libpp/query/trace.h"

/* The regions of one name, from the longest. */
struct pp_region_series {
	const char *name;
	const struct pp_traced *const *items;
	size_t count;
};

struct pp_regions {
	struct pp_trace trace;
	VEC(struct pp_region_series) series;
};

/* -ENODATA if there is none. Notes those that are unfinished. The caller frees the zeroed @regions, also after a failure. */
int pp_regions_find(struct pp_regions *regions, const struct pp_selection *selection,
		    struct error *err);
void pp_regions_free(struct pp_regions *regions);

/* The least that so large a @fraction of the series is within, in ns. */
uint64_t pp_region_quantile(const struct pp_region_series *series, double fraction);
void pp_windows_add(struct pp_windows *windows, const struct pp_traced *region, uint32_t label);

/* What the windows of one label spent on one function, running or in one class of wait. */
struct pp_doing {
	uint32_t label;
	const char *wait;
	const char *function;
	bool is_wait;
	uint64_t weight;
};

/* Sorted by label. The texts are the selection's. */
struct pp_doings {
	VEC(struct pp_doing) all;
	const char *event; /* that stands for running */
	bool is_time; /* its weights are ns, as those of waits are */
	bool is_narrowed; /* a filter left some of their time out */
	const char *remainder; /* the name of the time that is in none of them */
};

/* Reads the trace again, for the chosen samples within @windows. Frees those. */
int pp_doings_find(struct pp_doings *doings, const struct pp_selection *selection,
		   struct pp_windows *windows, struct error *err);

#endif
