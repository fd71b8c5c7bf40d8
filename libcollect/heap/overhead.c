/* All of that cost lies beneath one function. Its callers would not have spent the time without
 * --heap, and its callees would pass for the program's system calls and locks.
 */
#include "libcollect/heap/overhead.h"

#include <string.h>

#include "libimage/symbols.h"
#include "opscope_heap.h"

static bool is_sending(const struct location *location)
{
	const struct binary *binary = location->binary;
	uint64_t address;
	GElf_Sym send;

	return binary && binary->image && !strcmp(basename(binary->path), HEAP_LIBRARY_NAME) &&
	       image_exported(binary->image, HEAP_SEND_SYMBOL, &send) &&
	       image_offset_to_address(binary->image, location->offset, &address) &&
	       address - send.st_value < send.st_size;
}

bool heap_overhead_isolate(struct stack *stack)
{
	for (size_t i = 0; i < stack->count; i++) {
		const struct location *location = &stack->locations[i];

		if (is_sending(location)) {
			stack->locations[0] = (struct location){ .binary = location->binary,
								 .offset = location->offset };
			stack->count = 1;
			return true;
		}
	}
	return false;
}
