/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The writer's side of one CPU's ring.
 *
 * Writers run on that CPU with preemption off, so they never run side by side. But they nest: an
 * NMI can write a whole record between any two instructions of a timer interrupt's writer. Each
 * claims its bytes with a compare-and-swap, and only the outermost publishes, because only then
 * is every claimed byte written.
 *
 *	writer				reader
 *	(A) load-acquire tail		(C) load-acquire head
 *	    write records		    read records
 *	(B) store-release head		(D) store-release tail
 *
 * B pairs with C: the records below head are complete. D pairs with A: no byte is reused while it
 * is being read.
 *
 * The reader can write anywhere in the mapping. Only tail is ever read back, and a false one can
 * spoil nothing but the reader's own records: positions are masked, and no claim exceeds the ring.
 *
 * The unit tests compile this file in user space, with primitives of their own.
 */
#ifndef OPSCOPE_RING_H
#define OPSCOPE_RING_H

#ifdef __KERNEL__
#include <asm/barrier.h>
#include <asm/local64.h>
#endif

#include "opscope_abi.h"

struct ring {
	struct opscope_ring_page *page;
	char *data; /* mapped twice in a row */
	u64 size; /* a power of two */
	u64 watermark;
	local64_t claimed; /* runs ahead of page->head while writers are at work */
	unsigned int writers;
	u64 woken_at; /* the tail when the reader was last woken, plus one */
};

struct ring_claim {
	u64 start;
	u64 size;
};

/* Each ring_enter() needs its ring_leave(), whether or not a claim succeeded. */
static inline void ring_enter(struct ring *ring)
{
	/* Need not be atomic: a writer that interrupts this leaves the count as it found it. */
	WRITE_ONCE(ring->writers, READ_ONCE(ring->writers) + 1);
	barrier();
}

/* Room for @size bytes, or NULL if that would leave fewer than @spare free. */
static inline void *ring_claim(struct ring *ring, u64 size, u64 spare, struct ring_claim *claim)
{
	u64 start, used;

	do {
		/* Tail first: read later, it could have passed the start that we hold. */
		u64 tail = smp_load_acquire(&ring->page->tail); /* (A) */

		start = local64_read(&ring->claimed);
		used = start - tail;
		if (used > ring->size || ring->size - used < size + spare)
			return NULL;
	} while ((u64)local64_cmpxchg(&ring->claimed, start, start + size) != start);

	claim->start = start;
	claim->size = size;
	return ring->data + (start & (ring->size - 1));
}

/* Gives back all but @size bytes of @claim, unless a nested writer's record already follows it. */
static inline void ring_trim(struct ring *ring, struct ring_claim *claim, u64 size)
{
	u64 end = claim->start + claim->size;

	if ((u64)local64_cmpxchg(&ring->claimed, end, claim->start + size) == end)
		claim->size = size;
}

/* True once for each position of the reader, when the ring is filled to the watermark. */
static inline bool ring_should_wake(struct ring *ring, u64 head)
{
	u64 tail = READ_ONCE(ring->page->tail);

	if (head - tail < ring->watermark || READ_ONCE(ring->woken_at) == tail + 1)
		return false;
	WRITE_ONCE(ring->woken_at, tail + 1);
	return true;
}

/* Returns whether to wake the reader. */
static inline bool ring_leave(struct ring *ring)
{
	unsigned int writers = READ_ONCE(ring->writers);
	u64 head;

	barrier();
	if (writers > 1) {
		WRITE_ONCE(ring->writers, writers - 1);
		return false;
	}
	for (;;) {
		head = local64_read(&ring->claimed);
		smp_store_release(&ring->page->head, head); /* (B) */
		barrier();
		WRITE_ONCE(ring->writers, 0);
		barrier();
		/* A writer that came after we read head left the publishing to us. */
		if (head == (u64)local64_read(&ring->claimed))
			return ring_should_wake(ring, head);
		ring_enter(ring);
	}
}

#endif
