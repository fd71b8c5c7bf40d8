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

/* Never empty. */
struct space_block {
	struct mapping *items;
	size_t count;
	size_t capacity;
};

struct space {
	VEC(struct space_block) blocks; /* their mappings are in order, with no overlap */
};

/* Takes the reference in @mapping. Without memory it empties the space, which is never wrong. */
void space_add(struct space *space, struct mapping mapping);
/* NULL if no code is mapped there. */
const struct mapping *space_find(const struct space *space, uint64_t address);
/* Where the function that holds @address starts, as far as its file tells; or 0. */
uint64_t space_function_start(const struct space *space, uint64_t address);
/* The function that was called directly from just before @return_address, in its file; or 0. */
uint64_t space_callee_before(const struct space *space, uint64_t return_address);
/* The mapping of any kind that holds @address, or else the next, or NULL. */
const struct mapping *space_find_next(const struct space *space, uint64_t address);
/* The last mapping that ends at or before @address, or NULL. */
const struct mapping *space_find_previous(const struct space *space, uint64_t address);
/* @to must be empty, and stays so without memory. */
void space_copy(struct space *to, const struct space *from);
void space_clear(struct space *space);

static inline uint64_t mapping_offset(const struct mapping *mapping, uint64_t address)
{
	return mapping->offset + (address - mapping->start);
}

/* For a frame whose program counter is @pc. Never NULL. */
static inline const struct cfi_rule *mapping_rule(const struct mapping *mapping, uint64_t pc,
						  bool is_return)
{
	struct cfi_table *table = binary_rules(mapping->binary);

	return table ? cfi_table_find(table, mapping_offset(mapping, pc), is_return) : &cfi_no_rule;
}

#endif
