/* Reads the frames of a thread that runs on. */
#ifndef LIBCOLLECT_RUNTIME_PYTHON_THREADS_H
#define LIBCOLLECT_RUNTIME_PYTHON_THREADS_H

#include "libcollect/runtime/python/loops.h"

#define PYTHON_MOST_LINKS 1024
#define PYTHON_THREADS_KEPT 127

struct python_thread {
	uint32_t tid;
	uint64_t state; /* its address; 0 if it is not known */
	uint64_t read_at;
};

/* One with only its runtime set is empty. */
struct python_threads {
	uint64_t runtime; /* the address of _PyRuntime */
	VEC(uint64_t) states; /* those of every interpreter's threads, in order */
	uint64_t next_listing;
	struct python_thread lately[PYTHON_THREADS_KEPT]; /* by the remainder of the id */
};

struct python_chain {
	size_t count;
	bool is_whole;
	struct record_link links[PYTHON_MOST_LINKS]; /* from the innermost */
};

/* The present frames of the thread of @record, which has @loops. They may be of several moments, some
 * microseconds apart. False if it is not found, or has already been read since the record's time.
 */
bool python_threads_read(struct python_threads *threads, const struct python_codes *codes,
			 const struct python_loops *loops, const struct record *record,
			 struct python_chain *chain);
void python_threads_free(struct python_threads *threads);

#endif
