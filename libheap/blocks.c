/* A table without locks. Only a block's owner adds or takes it, so threads compete only for empty
 * entries. It grows by levels, each larger than the last, and nothing ever moves.
 */
#include <sys/mman.h>

#include "libheap/heap.h"

#define LEVELS 10
#define FIRST_LEVEL_BITS 9
#define BUCKET_ENTRIES 4

struct entry {
	const void *block;
	uint64_t serial;
};

uint16_t heap_filter[1 << HEAP_FILTER_BITS];
static struct entry *levels[LEVELS];

static unsigned int bits_of(int level)
{
	return FIRST_LEVEL_BITS + 2 * level;
}

/* NULL if there is no such level yet. The acquire pairs with the exchange in add_level(). */
static struct entry *bucket_of(const void *block, int level)
{
	struct entry *entries = __atomic_load_n(&levels[level], __ATOMIC_ACQUIRE);
	uint64_t hash = (uintptr_t)block * 0x9e3779b97f4a7c15;

	if (!entries)
		return NULL;
	return &entries[(hash >> (64 - bits_of(level))) * BUCKET_ENTRIES];
}

/* The release pairs with the acquire in bucket_of(). */
static void add_level(int level)
{
	size_t size = (sizeof(struct entry) * BUCKET_ENTRIES) << bits_of(level);
	struct entry *none = NULL;
	int saved_errno = errno;
	void *entries = (void *)syscall(SYS_mmap, NULL, size, PROT_READ | PROT_WRITE,
					MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0L);

	if (entries != MAP_FAILED &&
	    !__atomic_compare_exchange_n(&levels[level], &none, entries, false, __ATOMIC_RELEASE,
					 __ATOMIC_RELAXED))
		syscall(SYS_munmap, entries, size);
	errno = saved_errno;
}

/* The acquire pairs with the release in heap_blocks_take(), which has read the old number. */
static bool claim(struct entry *entry, const void *block)
{
	const void *none = NULL;

	return !__atomic_load_n(&entry->block, __ATOMIC_RELAXED) &&
	       __atomic_compare_exchange_n(&entry->block, &none, block, false, __ATOMIC_ACQUIRE,
					   __ATOMIC_RELAXED);
}

bool heap_blocks_add(const void *block, uint64_t serial)
{
	for (int level = 0; level < LEVELS; level++) {
		struct entry *bucket;

		if (!bucket_of(block, level))
			add_level(level);
		bucket = bucket_of(block, level);
		if (!bucket)
			return false;
		for (int i = 0; i < BUCKET_ENTRIES; i++) {
			if (!claim(&bucket[i], block))
				continue;
			bucket[i].serial = serial;
			__atomic_add_fetch(heap_filter_of(block), 1, __ATOMIC_RELAXED);
			return true;
		}
	}
	return false;
}

uint64_t heap_blocks_take(const void *block)
{
	if (!block || !heap_may_be_sampled(block))
		return 0;
	for (int level = 0; level < LEVELS; level++) {
		struct entry *bucket = bucket_of(block, level);

		for (int i = 0; bucket && i < BUCKET_ENTRIES; i++) {
			uint64_t serial;

			if (__atomic_load_n(&bucket[i].block, __ATOMIC_RELAXED) != block)
				continue;
			serial = bucket[i].serial;
			/* Pairs with the acquire in claim(): the number is read before it changes. */
			__atomic_store_n(&bucket[i].block, NULL, __ATOMIC_RELEASE);
			__atomic_sub_fetch(heap_filter_of(block), 1, __ATOMIC_RELAXED);
			return serial;
		}
	}
	return 0;
}
