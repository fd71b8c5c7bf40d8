/* The bytes that a thread allocates are laid end to end and cut into intervals, and one byte of each
 * is drawn at random. Every byte has the same chance, so no pattern of sizes can bias the result,
 * and a stretch of allocations is wrong only at its two ends. A block as large as the interval is
 * always recorded, and stands for itself.
 */
#include "libheap/heap.h"

__thread struct heap_thread heap_thread;
uint64_t heap_interval;

/* SplitMix64. */
static uint64_t draw(uint64_t limit)
{
	uint64_t bits;

	heap_thread.random += 0x9e3779b97f4a7c15;
	bits = heap_thread.random;
	bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
	bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
	return (bits ^ bits >> 31) % limit;
}

static void draw_next_byte(void)
{
	uint64_t offset = draw(heap_interval);

	heap_thread.left += heap_thread.rest + offset;
	heap_thread.rest = heap_interval - offset;
}

void heap_draw_afresh(void)
{
	heap_thread.left = 0;
	heap_thread.rest = 0;
}

/* How many bytes a block of @size stands for; 0 if it is no sample. */
static uint64_t weigh(size_t size)
{
	uint64_t bytes = 0;

	if (size >= heap_interval)
		return size;
	if (!heap_thread.rest) {
		heap_thread.random = heap_next_serial() * 0xd1342543de82ef95;
		draw_next_byte();
	}
	for (; heap_thread.left < size; draw_next_byte())
		bytes += heap_interval;
	heap_thread.left -= size;
	return bytes;
}

void *heap_allocated(void *block, size_t size)
{
	struct heap_message message = { .kind = HEAP_ALLOCATE };

	heap_thread.slow_bytes += size ?: 1;
	if (!block || heap_thread.is_starting || !heap_interval)
		return block;
	if (!heap_is_recording()) {
		heap_thread.left = heap_interval;
		return block;
	}
	message.bytes = weigh(size);
	if (!message.bytes)
		return block;
	/* Rounded at random, so that the counts have no bias either. */
	message.blocks = (message.bytes + draw(size)) / size;
	message.serial = heap_next_serial();
	/* A child of clone() must not go on drawing what its parent does. */
	heap_thread.random ^= message.serial;
	/* The address's last block may have been freed by a call that is not followed. */
	heap_freeing(block);
	if (!heap_blocks_add(block, message.serial))
		heap_count_loss();
	else if (!opscope_heap_send(message))
		heap_blocks_take(block);
	return block;
}

void heap_freeing(void *block)
{
	uint64_t serial = heap_blocks_take(block);

	if (serial)
		opscope_heap_send((struct heap_message){ .kind = HEAP_FREE, .serial = serial });
}
