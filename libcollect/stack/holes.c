/* An interrupt cannot take a fault, so its copy ends at the first page that was never touched, as in
 * the unused part of a large local array. A read from outside makes the kernel map its shared page of
 * zeros there. That costs the program no memory, and its first write faults as it would have.
 */
#include "libcollect/stack/holes.h"

#include <unistd.h>

#include "libutil/proc.h"

/* No source copies more of a stack. */
#define MOST_BYTES (256 << 10)

/* The samples that were taken before a hole was filled still have it, and some cannot be filled. */
static bool is_first_try(struct walk *walk, uint64_t hole)
{
	uint64_t key = hole + walk->thread->tid;
	uint64_t *slot = &walk->stack->tried_holes[key % STACK_TRIED_HOLES];
	bool is_new = *slot != key;

	*slot = key;
	return is_new;
}

void holes_fill(struct walk *walk, const struct unwind *unwind)
{
	uint64_t hole = unwind->stack_start + unwind->stack_size;
	uint64_t last = unwind->missed + sizeof(uint64_t) - 1;
	char byte;

	if (!walk->stack->store->config->live || !unwind->stack_size ||
	    last - unwind->stack_start > MOST_BYTES)
		return;
	if (!is_first_try(walk, hole))
		return;
	for (uint64_t page = hole; page <= last; page += getpagesize())
		if (!proc_read_memory(walk->thread->tid, page, &byte, sizeof(byte)))
			return;
	/* Only the next samples can show the holes beyond this one. */
	wish_for_haste(&walk->stack->wishes, HASTE_MILD);
}
