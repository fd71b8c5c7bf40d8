/* Looks at a blocked thread through /proc, for what no record of the kernel's has told. */
#ifndef LIBCOLLECT_WAIT_PEEK_H
#define LIBCOLLECT_WAIT_PEEK_H

#include "libcollect/record.h"
#include "libutil/vec.h"

struct peek_request {
	uint32_t pid;
	uint32_t tid;
	bool wants_stack;
	bool was_seen; /* at a switch */
	bool is_followed; /* its switches are known to be recorded, even if it may not be read */
	bool is_glance; /* only whether it waits, which costs little */
};

struct peek_requests {
	struct peek_request *items;
	size_t count;
	size_t capacity;
};

/* Emits a RECORD_PEEK for each thread, unless it is running or nothing new can be read. It does not
 * stop the thread, so only the switches up to the record's time tell whether what it read belongs
 * together.
 * @cgroup is the one to which the recording is confined, or NULL.
 */
void peek_threads(const struct peek_requests *requests, const char *cgroup, record_fn emit,
		  void *ctx);

#endif
