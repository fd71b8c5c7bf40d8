/* Turns the kernel's perf records, from a ring or a file, into the pipeline's. They are untrusted,
 * but have this machine's byte order.
 */
#ifndef LIBCOLLECT_SOURCE_PERF_DECODE_H
#define LIBCOLLECT_SOURCE_PERF_DECODE_H

#include <linux/perf_event.h>

#include "libcollect/record.h"

/* PERF_CONTEXT_USER_DEFERRED, from Linux 6.19. In a chain, a cookie follows it. */
#define PERF_DEFERRED_CONTEXT ((uint64_t)-640)

/* What a decoded record points to, besides the raw one. */
struct perf_decoded {
	struct record record;
	struct record_registers registers;
	const void *raw; /* a tracepoint's fields */
	uint32_t raw_size;
	uint64_t deferred_cookie; /* of a sample whose user chain is to follow; or 0 */
};

/* The sample_regs_user that unwinding needs; 0 on a machine that it does not support. */
uint64_t perf_register_mask(void);
/* Makes samples carry their stacks, with a copy of up to @bytes of the user's. */
void perf_attr_add_stack(struct perf_event_attr *attr, uint32_t bytes);

/* Decodes the header->size bytes at @header, which is 8-byte aligned, as @attr lays them out.
 * The event of a sample is left 0, and that of a loss RECORD_ANY_EVENT; a ring's loss is
 * DB_LOSS_RING_FULL. Registers are decoded only if @attr has all of perf_register_mask().
 *
 * Returns 1, 0 for a type that the pipeline has no use for, or -EBADMSG.
 */
int perf_decode(const struct perf_event_attr *attr, const struct perf_event_header *header,
		struct perf_decoded *out);

#endif
