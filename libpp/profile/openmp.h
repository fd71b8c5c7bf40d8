/* The parallel regions of OpenMP programs. */
#ifndef LIBPP_PROFILE_OPENMP_H
#define LIBPP_PROFILE_OPENMP_H

#include "libpp/profile/profile.h"

/* openmp.c. Where the parent's name ends in that of an outlined function; NULL in any other. */
const char *pp_outlined_mark(const char *name);
/* The call by which the program entered the runtime, above @frame; NULL in the pool's threads. */
const struct pp_location *pp_openmp_call_above(const struct pp_frame *frame);
/* Returns its index + 1, or 0 if there are too many. */
uint16_t pp_parallel_region_add(struct pp_profile *profile, struct pp_parallel_region region);

/* openmp_tasks.c. Whether it is the name of a function with which clang begins a task. */
bool pp_openmp_is_task_entry(const char *name);
/* Whether @frame, an outlined function or one that the runtime called, is a task's first. */
bool pp_openmp_starts_task(const struct pp_frame *frame);
/* @is_in_task, by frame, has the tasks that are beneath no region's body. All others have their regions. */
void pp_openmp_place_tasks(struct pp_profile *profile, const bool *is_in_task);

/* openmp_names.c. The parent function and source line, such as "solve (grid.c:40)". */
const char *pp_parallel_region_name(const struct pp_profile *profile,
				    const struct pp_parallel_region *region);
const char *pp_parallel_region_parent(const struct pp_profile *profile,
				      const struct pp_parallel_region *region);
/* That of its directive. The file is NULL if it is unknown. */
struct sym_line pp_parallel_region_line(const struct pp_parallel_region *region);

/* openmp_calls.c. The function that the call before @location names, or NULL. It may have left the
 * stack by a jump.
 */
const struct sym_symbol *pp_openmp_callee_of(const struct pp_location *location);
/* Whether the program entered the runtime for a lock. libgomp's entry leaves the stack by a jump. */
bool pp_openmp_is_in_lock(const struct pp_frame *frame);
/* Whether the program has calls that take the runtime's locks, and that change its default team. */
bool pp_openmp_may_lock(const struct pp_profile *profile);
bool pp_openmp_may_resize(const struct pp_profile *profile);

#endif
