/* Looks at a blocked thread through /proc, for what no record of the kernel's has told. */
#ifndef LIBCOLLECT_WAIT_PEEK_H
#define LIBCOLLECT_WAIT_PEEK_H

#include "libcollect/record.h"
#include "libutil/vec.h"

struct peek_request {
	uint32_t pid;
	uint32_t tid;
	bool wants_stack;
};

struct peek_requests {
	struct peek_request *items;
	size_t count;
	size_t capacity;
};

/* Emits a RECORD_PEEK, unless the thread is running or may not be read. It does not stop the thread,
 * so only the switches up to the record's time tell whether what it read belongs together.
 */
void peek_thread(const struct peek_request *request, record_fn emit, void *ctx);

#endif
