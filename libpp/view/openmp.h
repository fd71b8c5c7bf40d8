/* The parallel regions of OpenMP programs, told from the functions that compilers outline them into.
 * Needs PP_OPENMP_LOAD.
 */
#ifndef LIBPP_VIEW_OPENMP_H
#define LIBPP_VIEW_OPENMP_H

#include "libpp/query/tally.h"

#define PP_OPENMP_LOAD                                                                       \
	(PP_LOAD_ACTIVITY | PP_LOAD_HOST | PP_LOAD_RANK | PP_LOAD_PROCESS | PP_LOAD_THREAD | \
	 PP_LOAD_EVENT_COLUMNS)

/* Times are weights of pp_profile_clock(). */
struct pp_team {
	const struct pp_sample *sample; /* of its process */
	size_t threads; /* that ran any region */
	uint64_t serial; /* the first thread's computation outside regions */
	uint64_t parallel; /* the sum over the regions of the slowest thread's work */
};

/* One region in one process. */
struct pp_region {
	const struct pp_sample *sample;
	struct pp_team *team;
	const struct pp_symbol *outlined; /* NULL for what lies outside every region */
	const char *name; /* the parent function and source line */
	uint64_t work;
	uint64_t runtime;
	uint64_t least; /* work by one thread; 0 if one of the team did none */
	uint64_t most;
	size_t threads;
};

struct pp_region_thread {
	const struct pp_sample *sample;
	struct pp_region *region;
	uint64_t work;
	uint64_t runtime;
};

struct pp_openmp {
	struct pp_tally teams;
	struct pp_tally regions; /* by process, then the most work first */
	struct pp_tally threads; /* by region, then by number */
};

/* The caller frees @openmp, also after a failure. 0 or -ENOMEM. */
int pp_openmp_build(struct pp_openmp *openmp, struct pp_profile *profile);
void pp_openmp_free(struct pp_openmp *openmp);

#endif
