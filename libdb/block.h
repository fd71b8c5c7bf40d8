/* Within libdb: some records of a sealed file, arranged so that they compress well. */
#ifndef LIBDB_BLOCK_H
#define LIBDB_BLOCK_H

#include "libdb/layout.h"

/* Not a power of two, or the 32 columns would compete for the same few sets of the cache. */
#define DB_SEAL_UNITS 2112
/* A block ends with a whole record, and the longest is a string. */
#define DB_SEAL_MAX_UNITS (DB_SEAL_UNITS + DB_STRING_MAX / DB_UNIT + 2)
/* In db_block.first: it has DB_FORM_GROUPED's layout. */
#define DB_BLOCK_GROUPED (1U << 31)

enum db_group {
	DB_GROUP_OTHER,
	DB_GROUP_FRAME,
	DB_GROUP_SAMPLE,
	DB_GROUPS
};

struct db_block {
	uint32_t first; /* the id of its first unit, and a flag */
	uint8_t bytes[DB_SEAL_MAX_UNITS * (DB_UNIT + 1)];
};

/* Where a block's stretches of like bytes end, counted from its start. The last ends the block. */
struct db_block_ends {
	size_t items[7];
};

/* Fills @block with some of the @count @units, from the record @first on. Returns how many. */
uint32_t db_block_pack(struct db_block *block, const void *units, db_id first, uint32_t count,
		       struct db_block_ends *ends);
/* How many units a block of @size bytes has; 0 if it cannot be one. */
uint32_t db_block_count(const struct db_block *block, size_t size);
/* Gives the @count units back, but for the records' checks, which are 0. */
void db_block_unpack(const struct db_block *block, uint32_t count, void *units);

static inline db_id db_block_first(const struct db_block *block)
{
	return block->first & ~DB_BLOCK_GROUPED;
}

#endif
