/* A process that makes one answer. It has the memory, the time and the binaries that naming takes,
 * and they go when it ends; the server keeps only files.
 */
#ifndef PP_LISTEN_WORKER_H
#define PP_LISTEN_WORKER_H

#include "pp/options.h"

/* What every answer is made from. */
struct worker_source {
	const struct options *options;
	struct pp_keys keys;
	const char *event; /* unless a request names one; may be NULL */
};

struct worker_order {
	bool of_waits;
	const char *event; /* or NULL */
	uint64_t due; /* when the stretch ends, on CLOCK_MONOTONIC */
	int earlier; /* the mark at which it begins, which stays the caller's; or -1 for now */
};

struct worker {
	pid_t pid; /* 0 unless it has yet to be waited for */
	int answer; /* these are files in memory, or -1 */
	int mark;
};

#define WORKER_NONE ((struct worker){ .answer = -1, .mark = -1 })

/* Once, before any is started. */
int worker_setup(struct error *err);
int worker_start(struct worker *worker, const struct worker_source *source,
		 const struct worker_order *order, struct error *err);
/* -EINPROGRESS while it works. On success the answer is a profile, and the mark is its end. -ESRCH
 * if nothing was recorded, -ENODATA if the event was not, and -E2BIG if it passed a limit.
 */
int worker_poll(struct worker *worker, struct error *err);
/* Ends it if need be, and closes its files. */
void worker_free(struct worker *worker);

#endif
