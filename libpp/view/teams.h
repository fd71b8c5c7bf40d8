/* How the threads of each OpenMP process spend their time in each of its regions. */
#ifndef LIBPP_VIEW_TEAMS_H
#define LIBPP_VIEW_TEAMS_H

#include "libpp/query/rows.h"

/* Times are counts of pp_selection_clock(). */
struct pp_thread_time {
	struct pp_count work;
	uint64_t in_mpi;
	uint64_t runtime;
	uint64_t asleep; /* the part of that which is recorded waits */
};

struct pp_region_time {
	uint64_t work;
	uint64_t in_mpi; /* of the threads whose work counts. Within a region it is work too */
	uint64_t slowest_in_mpi;
	uint64_t runtime;
	uint64_t least; /* work by one thread; 0 if one of the team did none */
	struct pp_count most;
	size_t threads; /* that were seen in it */
	size_t team; /* at least as many. Outside the regions, the process's largest */
	bool is_team_unknown; /* it may have had threads that were not seen */
	/* Of its process. */
	uint64_t busy; /* on a CPU, in work or in the runtime */
	uint64_t stray_work; /* in tasks whose region cannot be told */
	struct pp_count path; /* the sum over the regions, and what is serial, of the most work */
};

/* One region in one process. */
struct pp_region {
	const struct pp_row *row; /* its rows are the threads, by number */
	const struct pp_symbol *body; /* NULL for what lies outside every region */
	const char *name;
	/* As in struct pp_parallel_region. */
	bool is_stray_task;
	bool is_nested;
	bool is_shared_end;
	struct pp_region_time times[PP_RUNS];
};

struct pp_teams {
	/* Of the processes that have any: by rank and process, then the longest first and the serial last. */
	VEC(struct pp_region) regions;
	struct pp_row *root;
};

/* Needs stacks, symbols, and the labels host, rank, pid, tid and wait. */
struct pp_teams pp_teams_build(const struct pp_selection *selection);
struct pp_thread_time pp_thread_time_of(const struct pp_row *thread, enum pp_run run);
/* Whether the times in the runtime include recorded waits. */
bool pp_teams_count_waits(const struct pp_selection *selection);
/* Whether a filter or the specification can hide a thread that worked. */
bool pp_teams_may_lack_threads(const struct pp_selection *run);
void pp_teams_note_limits(const struct pp_selection *selection, const struct pp_teams *teams);
void pp_teams_free(struct pp_teams *teams);

#endif
