/* Reads one sample file, which a writer may still be filling.
 *
 * A part is a private, verified copy: every reference in it is 0 or the id of an earlier record of
 * the right type, so walks end and need no checks. It is read-only, and threads may share it.
 * Pointers into it live until db_part_free().
 */
#ifndef LIBDB_PART_H
#define LIBDB_PART_H

#include "libdb/format.h"
#include "libutil/error.h"

struct db_part;

enum db_open_flags {
	/* Keep what is intact in a damaged file. References to the rest become 0. */
	DB_SALVAGE = 1 << 0,
	/* Save memory on a large file. A frame's caller is then given only by db_part_caller(). */
	DB_COMPACT = 1 << 1,
};

/* -EBADMSG if the file is damaged, -EPROTO if it is foreign or of a later version. */
int db_part_open(struct db_part **out, const char *path, unsigned int flags, struct error *err);
/* Accepts NULL. */
void db_part_free(struct db_part *part);

const char *db_part_name(const struct db_part *part);
/* How many bytes of records were left out: by DB_SALVAGE or, with no flag, past the last sync of a
 * file that was never closed, which a power cut may spoil. Reports must tell the user.
 */
uint64_t db_part_damage(const struct db_part *part);
/* Ids are below this and nearly dense, so an array indexed by id makes a good cache. */
db_id db_part_id_limit(const struct db_part *part);
/* The next record of @type after @id (0: the first), or 0. */
db_id db_part_next(const struct db_part *part, enum db_type type, db_id id);
/* 0 for id 0. */
enum db_type db_part_type(const struct db_part *part, db_id id);
/* NULL if the recording did not give @key. */
const char *db_part_meta(const struct db_part *part, const char *key);
/* The same as a number, or @otherwise. */
uint64_t db_part_number(const struct db_part *part, const char *key, uint64_t otherwise);
/* Id 0 gives a record of zeros, so an empty string or an unknown image. */
const void *db_part_record(const struct db_part *part, db_id id);
/* Of the frame @id. */
db_id db_part_caller(const struct db_part *part, db_id id);

#define db_part_for_each_after(id, part, type, after) \
	for (db_id(id) = db_part_next(part, type, after); (id); (id) = db_part_next(part, type, id))
#define db_part_for_each(id, part, type) db_part_for_each_after(id, part, type, 0)

/* db_part_get(part, frame, id) is a const struct db_frame *. */
#define db_part_get(part, kind, id) ((const struct db_##kind *)db_part_record(part, id))

static inline const char *db_part_string(const struct db_part *part, db_id id)
{
	return db_part_get(part, string, id)->text;
}

#endif
