/* An address space: which binary is mapped where. A zeroed one is empty.
 *
 * The kernel reports no unmapping, so a mapping lasts until another covers it.
 */
#ifndef LIBCOLLECT_TASK_SPACE_H
#define LIBCOLLECT_TASK_SPACE_H

#include "libcollect/task/binary.h"
#include "libutil/vec.h"

struct mapping {
	uint64_t start;
	uint64_t end;
	uint64_t offset; /* of @start, in the binary */
	struct binary *binary;
	bool is_data; /* not executable */
};

struct space {
	VEC(struct mapping) mappings; /* in order, with no overlap */
};

/* Takes the reference in @mapping. Without memory it empties the space, which is never wrong. */
void space_add(struct space *space, struct mapping mapping);
/* NULL if no code is mapped there. */
const struct mapping *space_find(const struct space *space, uint64_t address);
/* The mapping of any kind that holds @address, or else the next, or NULL. */
const struct mapping *space_find_next(const struct space *space, uint64_t address);
/* @to must be empty, and stays so without memory. */
void space_copy(struct space *to, const struct space *from);
void space_clear(struct space *space);

static inline uint64_t mapping_offset(const struct mapping *mapping, uint64_t address)
{
	return mapping->offset + (address - mapping->start);
}

#endif
