/* The reader's side of one of perf's ring buffers. */
#ifndef LIBCOLLECT_SOURCE_PERF_RING_H
#define LIBCOLLECT_SOURCE_PERF_RING_H

#include <linux/perf_event.h>

#include "libutil/util.h"

struct perf_ring {
	struct perf_event_mmap_page *page; /* NULL until it is mapped */
	size_t size;
};

typedef void (*perf_ring_fn)(void *ctx, const struct perf_event_header *record);

/* @size is a power of two, and whole pages. 0 or a negative errno. */
int perf_ring_map(struct perf_ring *ring, int fd, size_t size);
/* Empties the ring. Returns the least free room that the kernel can have found meanwhile. */
size_t perf_ring_drain(struct perf_ring *ring, perf_ring_fn handle, void *ctx);
/* Accepts a ring that was never mapped. */
void perf_ring_unmap(struct perf_ring *ring);

#endif
