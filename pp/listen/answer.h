/* One event of a stretch, as the profile that a store expects of a Go program. */
#ifndef PP_LISTEN_ANSWER_H
#define PP_LISTEN_ANSWER_H

#include "pp/listen/worker.h"

/* @earlier and @mark are those of pp_stretch_load(). With no samples the profile is empty. */
int answer_write(const struct worker_source *source, const struct worker_order *order,
		 FILE *earlier, FILE *mark, FILE *out, struct error *err);

#endif
