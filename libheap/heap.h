/* The library that `operf --heap` preloads. It passes every call on to the program's own allocator,
 * and tells the collector of a sample of them.
 *
 * It takes no lock and never calls malloc(), so it is safe across fork() and in signal handlers. It
 * keeps errno, holds no descriptor, starts no thread, and has no point of cancellation.
 */
#ifndef LIBHEAP_HEAP_H
#define LIBHEAP_HEAP_H

#include <errno.h>
#include <stddef.h>

#include "opscope_heap.h"

#pragma GCC visibility push(hidden)

#define EXPORTED __attribute__((visibility("default")))
#define likely(condition) __builtin_expect(!!(condition), 1)

/* start.c: the functions that ours stand in front of. */
struct heap_next {
	void *(*malloc)(size_t size);
	void (*free)(void *block);
	void *(*calloc)(size_t count, size_t size);
	void *(*realloc)(void *block, size_t size);
	int (*posix_memalign)(void **block, size_t alignment, size_t size);
	void *(*aligned_alloc)(size_t alignment, size_t size);
	void *(*memalign)(size_t alignment, size_t size);
	void *(*valloc)(size_t size);
	void *(*pvalloc)(size_t size);
	void *(*mmap)(void *address, size_t size, int protection, int flags, int fd, off_t offset);
	int (*munmap)(void *address, size_t size);
	void *(*mremap)(void *address, size_t old_size, size_t size, int flags, ...);
};

extern struct heap_next heap_next;
extern bool heap_allocator_is_libc;

/* Fills in heap_next, once. False only for a call that the loader makes on behalf of this one. */
bool heap_start(void);
/* Whether @code is the allocator's, whose mappings hold blocks that are counted already. */
bool heap_is_allocator(const void *code);
/* Whether it is this library's. dladdr() would search a large program's symbols for that. */
bool heap_is_own(const void *code);

/* new.c: leaves C++'s operators to the libraries that are loaded later, if none has them now. */
void heap_withdraw_operators(void);

/* sampler.c */
struct heap_thread {
	uint64_t left; /* bytes before the next that is sampled; 0 at first */
	uint64_t rest; /* from that byte to the end of its interval; 0 at first */
	uint64_t random;
	uint64_t slow_bytes; /* of the calls that did not pass over, and of mappings */
	bool is_starting; /* what is allocated is for the library's sake */
};

extern __thread struct heap_thread heap_thread;
extern uint64_t heap_interval; /* 0 until heap_start() has run */

/* Counts @size bytes, unless they may hold a sample: heap_allocated() must then follow. */
static inline bool heap_passes_over(size_t size)
{
	if (!likely(size < heap_thread.left && size < heap_interval))
		return false;
	heap_thread.left -= size;
	return true;
}

/* For a child of fork(). All children would otherwise sample the same byte of what they allocate. */
void heap_draw_afresh(void);
/* Returns @block, which is NULL if the allocation failed. */
void *heap_allocated(void *block, size_t size);
/* Before @block can be used again. */
void heap_freeing(void *block);

/* blocks.c: the sampled blocks that are live, with their serial numbers. */
#define HEAP_FILTER_BITS 15
#define HEAP_FILTER_SPAN 512 /* bytes of the heap that share a count */

/* How many of them have each hash, so that most calls of free() cost one load. */
extern uint16_t heap_filter[1 << HEAP_FILTER_BITS];

/* Neighbouring blocks get neighbouring counts, or this would crowd them out of the cache. */
static inline uint16_t *heap_filter_of(const void *block)
{
	uintptr_t span = (uintptr_t)block / HEAP_FILTER_SPAN;

	return &heap_filter[(span ^ span >> HEAP_FILTER_BITS) % (1 << HEAP_FILTER_BITS)];
}

static inline bool heap_may_be_sampled(const void *block)
{
	return __atomic_load_n(heap_filter_of(block), __ATOMIC_RELAXED);
}

/* False without memory. */
bool heap_blocks_add(const void *block, uint64_t serial);
/* Removes @block, and returns its number; 0 if it was not there. */
uint64_t heap_blocks_take(const void *block);

/* channel.c */
extern bool heap_has_runtime; /* whose frames the collector must read before they change */

/* Returns the interval; 0 if no collector listens. */
uint64_t heap_connect(void);
bool heap_is_recording(void);
/* The rest may be called only once that has been true. */
uint64_t heap_next_serial(void);
void heap_count_loss(void);
/* Adds the caller's stack where the kind has one. False if the message was lost. */
__attribute__((visibility("protected"), noinline)) bool
opscope_heap_send(struct heap_message message);

#pragma GCC visibility pop

#endif
