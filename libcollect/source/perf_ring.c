/*
 *   kernel                          reader
 *   load data_tail        (A)       load-acquire data_head   (C)
 *   store the record                load the record
 *   store-release head    (B)       store-release data_tail  (D)
 *
 * B pairs with C: a record below the head is complete. D pairs with A: its room is not used again
 * before it has been read.
 */
#include "libcollect/source/perf_ring.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>

int perf_ring_map(struct perf_ring *ring, int fd, size_t size)
{
	void *page = mmap(NULL, getpagesize() + size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);

	if (page == MAP_FAILED)
		return -errno;
	*ring = (struct perf_ring){ .page = page, .size = size };
	return 0;
}

static void handle_wrapped(const struct perf_ring *ring, size_t at, perf_ring_fn handle, void *ctx)
{
	const char *data = (const char *)ring->page + ring->page->data_offset;
	size_t size = ((const struct perf_event_header *)(data + at))->size,
	       first = ring->size - at;
	uint64_t whole[(UINT16_MAX + 1) / sizeof(uint64_t)];

	memcpy(whole, data + at, first);
	memcpy((char *)whole + first, data, size - first);
	handle(ctx, (const struct perf_event_header *)whole);
}

size_t perf_ring_drain(struct perf_ring *ring, perf_ring_fn handle, void *ctx)
{
	const char *data = (const char *)ring->page + ring->page->data_offset;
	uint64_t head = __atomic_load_n(&ring->page->data_head, __ATOMIC_ACQUIRE); /* C */
	uint64_t first = ring->page->data_tail, written;

	for (uint64_t tail = first; tail != head;) {
		size_t at = tail & (ring->size - 1);
		const struct perf_event_header *record = (const void *)(data + at);

		if (at + record->size > ring->size)
			handle_wrapped(ring, at, handle, ctx);
		else
			handle(ctx, record);
		tail += record->size;
		__atomic_store_n(&ring->page->data_tail, tail, __ATOMIC_RELEASE); /* D */
	}
	written = __atomic_load_n(&ring->page->data_head, __ATOMIC_RELAXED) - first;
	return ring->size - MIN(written, ring->size);
}

void perf_ring_unmap(struct perf_ring *ring)
{
	if (ring->page)
		munmap(ring->page, getpagesize() + ring->size);
	ring->page = NULL;
}
