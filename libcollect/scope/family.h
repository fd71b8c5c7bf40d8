/* The processes that a recording's pids stand for: those, and the descendants that they have now. */
#ifndef LIBCOLLECT_SCOPE_FAMILY_H
#define LIBCOLLECT_SCOPE_FAMILY_H

#include "libcollect/collector.h"

/* Each fills an empty list. A descendant that the caller may not look into, as one that sudo
 * started, goes into @barred instead, unless that is NULL.
 */
int family_list_processes(const struct collect_config *config, struct id_list *pids,
			  struct id_list *barred, struct error *err);
int family_list_threads(const struct collect_config *config, struct id_list *tids,
			struct error *err);

#endif
