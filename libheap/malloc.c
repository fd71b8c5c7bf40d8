/* malloc()'s family. A call that is no sample costs a subtraction or a load, and a jump. */
#include <malloc.h>
#include <stdlib.h>

#include "libheap/heap.h"

/* Old versions of dlsym() allocate, and do without if that fails. */
static void *refuse(void)
{
	errno = ENOMEM;
	return NULL;
}

/* Out of line, like the next, so that the usual path sets up no frame. */
__attribute__((noinline)) static void *malloc_slowly(size_t size)
{
	if (!heap_start())
		return refuse();
	return heap_allocated(heap_next.malloc(size), size);
}

__attribute__((noinline)) static void free_slowly(void *block)
{
	if (!heap_start())
		return;
	heap_freeing(block);
	heap_next.free(block);
}

EXPORTED void *malloc(size_t size)
{
	if (heap_passes_over(size))
		return heap_next.malloc(size);
	return malloc_slowly(size);
}

EXPORTED void free(void *block)
{
	if (likely(heap_next.free && !heap_may_be_sampled(block)))
		heap_next.free(block);
	else
		free_slowly(block);
}

EXPORTED void *calloc(size_t count, size_t size)
{
	size_t total;

	if (__builtin_mul_overflow(count, size, &total))
		total = SIZE_MAX;
	if (heap_passes_over(total))
		return heap_next.calloc(count, size);
	if (!heap_start())
		return refuse();
	return heap_allocated(heap_next.calloc(count, size), total);
}

/* It counts as freeing the old block and allocating the new, whether or not that moves. */
EXPORTED void *realloc(void *block, size_t size)
{
	uint64_t serial;
	void *moved;

	if (!heap_may_be_sampled(block) && heap_passes_over(size))
		return heap_next.realloc(block, size);
	if (!heap_start())
		return refuse();
	/* Another thread may be given the old address before the call returns. */
	serial = heap_blocks_take(block);
	moved = heap_next.realloc(block, size);
	if (serial && (moved || !size))
		opscope_heap_send((struct heap_message){ .kind = HEAP_FREE, .serial = serial });
	else if (serial && !heap_blocks_add(block, serial))
		heap_count_loss();
	return heap_allocated(moved, size);
}

/* glibc's calls realloc(), but mimalloc's does not. */
EXPORTED void *reallocarray(void *block, size_t count, size_t size)
{
	size_t total;

	if (__builtin_mul_overflow(count, size, &total))
		return refuse();
	return realloc(block, total);
}

EXPORTED int posix_memalign(void **block, size_t alignment, size_t size)
{
	int failure;

	if (heap_passes_over(size))
		return heap_next.posix_memalign(block, alignment, size);
	if (!heap_start())
		return ENOMEM;
	failure = heap_next.posix_memalign(block, alignment, size);
	heap_allocated(failure ? NULL : *block, size);
	return failure;
}

EXPORTED void *aligned_alloc(size_t alignment, size_t size)
{
	if (heap_passes_over(size))
		return heap_next.aligned_alloc(alignment, size);
	if (!heap_start())
		return refuse();
	return heap_allocated(heap_next.aligned_alloc(alignment, size), size);
}

EXPORTED void *memalign(size_t alignment, size_t size)
{
	if (heap_passes_over(size))
		return heap_next.memalign(alignment, size);
	if (!heap_start())
		return refuse();
	return heap_allocated(heap_next.memalign(alignment, size), size);
}

EXPORTED void *valloc(size_t size)
{
	if (!heap_start())
		return refuse();
	return heap_allocated(heap_next.valloc(size), size);
}

EXPORTED void *pvalloc(size_t size)
{
	if (!heap_start())
		return refuse();
	return heap_allocated(heap_next.pvalloc(size), size);
}
