/* The sources that one recording needs, opened together. A zeroed set is empty. */
#ifndef LIBCOLLECT_SOURCE_SOURCES_H
#define LIBCOLLECT_SOURCE_SOURCES_H

#include "libcollect/source/source.h"

#define SOURCES_MAX 4

struct sources {
	struct source *all[SOURCES_MAX]; /* the one of tasks first */
	size_t count;
	/* Each is one of those. */
	struct source *tasks;
	struct source *samples; /* the heap's, if no event is sampled */
	struct source *waits; /* or NULL */
	struct source *heap; /* or NULL */
};

/* Their descriptors join @epoll. Rings shrink until they can be locked in memory. Close the set
 * after a failure too.
 */
int sources_open(struct sources *sources, const struct collect_config *config, int epoll,
		 struct error *err);
void sources_close(struct sources *sources);

#define sources_for_each(each, sources)                     \
	for (struct source *const *(each) = (sources)->all; \
	     (each) < (sources)->all + (sources)->count; (each)++)

#endif
