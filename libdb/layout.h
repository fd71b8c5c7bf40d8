/* Within libdb: the file's header, the checksums, and what each type of record refers to. */
#ifndef LIBDB_LAYOUT_H
#define LIBDB_LAYOUT_H

#include "libdb/format.h"
#include "libutil/file.h"

#define DB_MAGIC FILE_SAMPLES_MAGIC
/* Each version only adds to the one before, so one reader serves them all. */
#define DB_VERSION 2
/* Units 0 and 1 each hold the header. They are written in turn, so one is always whole. */
#define DB_FIRST_ID 2
#define DB_MAX_UNITS (1U << 28)
/* The check of a counter that is being changed. No checksum has this value. */
#define DB_CHECK_BUSY 0
#define DB_SLOTS_PER_UNIT 2
/* Behind the table, each block of this many units has a stamp, which changes after its counters do. */
#define DB_BLOCK_UNITS 128
/* A writer locks the byte at this offset plus its pid. It lies past any file's end, so it hinders
 * no reader where locks are mandatory. Only a process that may write to the file can take it.
 */
#define DB_LOCK_OFFSET (1LL << 40)
/* Whoever follows a file holds a read lock on this byte, and the writer then commits more often. */
#define DB_WATCH_OFFSET (DB_LOCK_OFFSET - 1)

enum db_form {
	DB_FORM_PLAIN = 1,
	DB_FORM_SEALED, /* only read */
	DB_FORM_GROUPED, /* sealed too */
};

struct db_header {
	char magic[8];
	uint32_t check;
	uint32_t version;
	uint32_t form;
	uint32_t committed; /* units in use */
	uint32_t durable; /* units known to be on the disk; a power cut may spoil the rest */
	uint32_t table; /* the unit at which the hash table begins, or 0 */
};

static_assert(sizeof(struct db_header) == DB_UNIT, "file format");

#define DB_REFERS_TO_ANY DB_TYPE_END

struct db_layout {
	uint8_t units; /* at least */
	bool is_counter;
	struct {
		uint8_t offset; /* 0 ends the list */
		uint8_t type;
	} references[5];
};

extern const struct db_layout db_layouts[DB_TYPE_END];

static inline struct db_head *db_head_at(void *units, db_id id)
{
	return (struct db_head *)((char *)units + (size_t)id * DB_UNIT);
}

/* Where the stamps begin, in a file whose table begins at the unit @table. */
static inline size_t db_stamps_offset(uint32_t table)
{
	return (size_t)table * (DB_UNIT + DB_SLOTS_PER_UNIT * sizeof(uint32_t));
}

uint32_t db_record_check(const struct db_head *head, db_id id);
uint32_t db_header_check(const struct db_header *header);
/* Completes @header with the magic, the version and its check. */
void db_header_finish(struct db_header *header);

/* seal.c. Writes the @count units at @units, header aside, to @fd: 0 or a negative errno. */
int db_seal_write(int fd, void *units, uint32_t count);
/* Expands the intact blocks among the @size bytes at @data into @units, which are zeroed. */
int db_seal_read(const char *data, size_t size, void *units, uint32_t count, struct error *err);
/* Gives @take each block's @count units, which it may change. False at the first block that is not
 * intact or not taken.
 */
typedef bool (*db_block_fn)(void *units, db_id first, uint32_t count, void *ctx);
bool db_seal_for_each_block(const char *data, size_t size, db_block_fn take, void *ctx);
/* The most units that @size bytes of blocks can hold. */
uint64_t db_seal_unit_limit(uint64_t size);

/* In a link: it is of a frame whose caller is the id before, and whose record has none. */
#define DB_LINK_FOLLOWS (1U << 31)

struct db_part {
	char *name;
	void *units;
	uint32_t *links; /* by id: the unit that has its record. NULL unless the part is compact */
	uint8_t *types; /* for each unit: the type of the record that begins there, or 0 */
	db_id ends[UINT8_MAX + 1]; /* for each type: past where its last record begins */
	uint32_t count;
	size_t capacity; /* of the units, if the part is compact or has been extended */
	uint64_t damage;
	db_id first_damaged; /* 0 if none is */
};

/* part.c. Makes a part of @count units from malloc(), and takes them also on failure. */
int db_part_adopt(struct db_part **out, void *units, uint32_t count, const char *name,
		  struct error *err);
/* part.c. Notes the record @id, which has @room units at most, unless it has a flaw. */
bool db_part_index_sound(struct db_part *part, struct db_head *head, db_id id, uint32_t room);
/* compact.c. Fills a part that has only its count from a sealed file, or else leaves it as it was. */
bool db_part_read_compact(struct db_part *part, const char *data, size_t size);
/* part.c. -ENODATA, with nothing in @err, if it is blank. */
int db_header_read(int fd, const char *path, struct db_header *header, struct error *err);
/* part.c. Adds the records that have been committed to its file @fd since. Its records move. */
int db_part_extend(struct db_part *part, int fd, struct error *err);

#endif
