/* What writer.c, which keeps the records, shares with writer_file.c. */
#ifndef LIBDB_WRITER_INTERNAL_H
#define LIBDB_WRITER_INTERNAL_H

#include <sys/types.h>

#include "libdb/layout.h"
#include "libdb/writer.h"

#define DB_EXPECTED_SLOTS 4
#define DB_LONGEST_RECORD roundup(sizeof(struct db_string) + DB_STRING_MAX + 1, DB_UNIT)

struct db_writer {
	char *base;
	uint32_t *table;
	uint32_t *stamps;
	uint32_t capacity; /* units before the table; a power of two */
	uint32_t used;
	uint32_t committed;
	uint32_t durable;
	uint32_t meta_serial;
	int dir; /* with fd: -1 for a part in memory */
	int fd;
	char name[64];
	mode_t mode; /* before the umask */
	int failure; /* the latest, as a negative errno; or 0 */
	unsigned int refusals_left;
	uint32_t expected[DB_EXPECTED_SLOTS]; /* hashes whose slots are on their way to the cache */
	size_t expected_count;
	uint64_t scratch[DB_LONGEST_RECORD / sizeof(uint64_t)];
};

static inline size_t db_writer_file_size(uint32_t capacity)
{
	return db_stamps_offset(capacity) + capacity / DB_BLOCK_UNITS * sizeof(uint32_t);
}

/* Writes both copies of the header. @table is where the hash table begins, or 0 if it is gone. */
void db_writer_publish(struct db_writer *writer, uint32_t table);
/* Makes room for @capacity units, and builds their table. 0 or a negative errno. */
int db_writer_resize(struct db_writer *writer, uint32_t capacity);

#endif
