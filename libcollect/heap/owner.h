/* The sampled blocks and the mappings that one run of a program holds, and their size over time. */
#ifndef LIBCOLLECT_HEAP_OWNER_H
#define LIBCOLLECT_HEAP_OWNER_H

#include "libcollect/heap/sites.h"

struct heap_block {
	struct heap_site *site;
	struct heap_amount amount;
	uint64_t serial;
	uint64_t born;
	uint64_t address; /* of a mapping */
};

/* Zeroed, but for the first two. */
struct heap_owner {
	struct store *store;
	struct heap_sites *sites;
	struct map blocks; /* by serial number */
	void *mappings; /* for tsearch(), by address; none overlap */

	struct heap_amount live;
	db_id tick_context; /* of heap-live; it must be set before the first block is added */
	uint32_t tick;
	struct heap_amount highest; /* within that tick */

	/* heap.c's. */
	char name[TASK_NAME_SIZE];
	uint64_t silent_since; /* its exec(), until the library says hello; or 0 */
};

/* These two count the block as allocated and as live. False without memory. */
bool heap_owner_add_block(struct heap_owner *owner, const struct heap_block *block);
/* Nothing may be mapped there. */
bool heap_owner_add_mapping(struct heap_owner *owner, const struct heap_block *mapping);
/* Whether one of those mappings covers @address. */
bool heap_owner_has_mapping(const struct heap_owner *owner, uint64_t address);
/* A block that was inherited by fork(), or not recorded, is passed over. */
void heap_owner_free_block(struct heap_owner *owner, uint64_t serial, uint64_t time);
/* Cuts a range out of the mappings that are older than @serial. Returns whether it met one. */
bool heap_owner_unmap(struct heap_owner *owner, uint64_t start, uint64_t size, uint64_t serial,
		      uint64_t time);
/* Gives each tick up to @time the size that is live now. */
void heap_owner_advance(struct heap_owner *owner, uint64_t time);
/* Abandons what it holds, and frees @owner. */
void heap_owner_end(struct heap_owner *owner);

#endif
