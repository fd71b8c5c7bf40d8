/* Adds entries to the trace of a store's sample file. Without --trace, these do nothing. Times are
 * on the records' clock.
 */
#ifndef LIBCOLLECT_STORE_TRACE_H
#define LIBCOLLECT_STORE_TRACE_H

#include "libcollect/store/store.h"
#include "libdb/trace.h"

/* A region that has lasted this long is traced before it ends, so that a hang shows. */
#define TRACE_LASTING_NS (250 * NS_PER_MS)

enum trace_occasion {
	TRACE_ALL,
	TRACE_IF_GROWN,
};

/* For a new sample file. False without memory. */
bool trace_attach(struct store *store, struct db_writer *writer);

/* @entry lacks its context, which is that of @sample in @thread. */
void trace_add(struct store *store, struct thread *thread, const struct stored_sample *sample,
	       struct db_trace_entry entry);
/* The innermost region of @thread, which ends at @time, if it began before @wanted_until. */
void trace_region(struct store *store, struct thread *thread, uint64_t time, uint64_t wanted_until);
/* Likewise the regions that @thread is in at @time, as if they ended then. */
void trace_open_regions(struct store *store, struct thread *thread, uint64_t time,
			uint64_t wanted_until, enum trace_occasion occasion);
/* The life up to @time of the process of @thread. */
void trace_process(struct store *store, struct thread *thread, uint64_t time);
void trace_end_round(struct store *store, uint64_t now, bool is_flush);

#endif
