/* How the threads of each OpenMP process spend their time in each of its regions. */
#ifndef LIBPP_VIEW_TEAMS_H
#define LIBPP_VIEW_TEAMS_H

#include "libpp/query/rows.h"

/* Times are counts of pp_selection_clock(). */
struct pp_thread_time {
	struct pp_count work;
	uint64_t runtime;
};

struct pp_region_time {
	uint64_t work;
	uint64_t runtime;
	uint64_t least; /* work by one thread; 0 if one of the team did none */
	struct pp_count most;
	size_t threads; /* that did any */
	/* Of its process. */
	size_t team; /* threads that ran any region */
	struct pp_count path; /* the sum over the regions, and what is serial, of the most work */
};

/* One region in one process. */
struct pp_region {
	const struct pp_row *row; /* its rows are the threads, by number */
	const struct pp_symbol *body; /* NULL for what lies outside every region */
	const char *name;
	struct pp_region_time times[PP_RUNS];
};

struct pp_teams {
	/* Of the processes that have any: by rank and process, then the most work first. */
	VEC(struct pp_region) regions;
	struct pp_row *root;
};

/* Needs stacks, symbols, and the labels host, rank, pid and tid. */
struct pp_teams pp_teams_build(const struct pp_selection *selection);
struct pp_thread_time pp_thread_time_of(const struct pp_row *thread, enum pp_run run);
void pp_teams_free(struct pp_teams *teams);

#endif
