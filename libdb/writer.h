/* Writes one sample file, a "part" of a session. One thread at a time may use a writer.
 *
 * Every record is interned: adding an equal one again gives the same id. The caller zeroes a
 * record, reserved fields included, and the writer fills in its head. Functions without a struct
 * error are on the path of each sample. When one fails, for lack of room, it returns 0 or false,
 * and db_writer_error() tells why; a later call tries again.
 */
#ifndef LIBDB_WRITER_H
#define LIBDB_WRITER_H

#include "libdb/format.h"
#include "libutil/error.h"

struct db_part;
struct db_writer;

/* A new part with a name of its own in the session folder @dir, which the caller may then close
 * or rename. The file's mode is 0666 less the umask.
 */
int db_writer_create(struct db_writer **out, int dir, struct error *err);
/* Likewise, but only its owner can ever open it. */
int db_writer_create_private(struct db_writer **out, int dir, struct error *err);
/* The process that is writing the part @name in @dir, by its own number for itself; or 0. */
pid_t db_writer_find(int dir, const char *name);
/* A part that has no file, for converting other formats: finish it with db_writer_to_part(). */
int db_writer_create_in_memory(struct db_writer **out, struct error *err);

/* A new file for appending, whose name is the part's and @suffix, and which only the part's readers can
 * read. Returns its descriptor, or a negative errno.
 */
int db_writer_create_beside(const struct db_writer *writer, const char *suffix);
void db_writer_remove_beside(const struct db_writer *writer, const char *suffix);

/* Text past DB_STRING_MAX bytes is cut. */
db_id db_writer_string(struct db_writer *writer, const char *text);
bool db_writer_meta(struct db_writer *writer, const char *key, const char *format, ...)
	PRINTF_LIKE(3, 4);
struct db_fact {
	const char *key;
	const char *value; /* NULL leaves it out */
};

void db_writer_facts(struct db_writer *writer, const struct db_fact *facts, size_t count);
/* @record is the struct of @type, which is neither a string nor a counter. */
db_id db_writer_add(struct db_writer *writer, enum db_type type, const void *record);
/* Only a hint, for speed: @frame will be added some ten frames from now. */
void db_writer_expect(struct db_writer *writer, const struct db_frame *frame);
/* Adds to a struct db_counter of @type, creating it if need be. A peak keeps the larger weight. */
bool db_writer_count(struct db_writer *writer, enum db_type type, db_id subject, uint32_t item,
		     uint64_t count, uint64_t weight);
/* It lasts until the next addition. */
const struct db_head *db_writer_record(const struct db_writer *writer, db_id id);
/* One past the last record's last unit. */
db_id db_writer_id_limit(const struct db_writer *writer);
/* 0, or the latest failure to grow. */
int db_writer_error(const struct db_writer *writer, struct error *err);
/* Bytes that the file takes. */
uint64_t db_writer_size(const struct db_writer *writer);

/* Whether a db_watch is open on it, in any process. */
bool db_writer_is_watched(const struct db_writer *writer);
/* Whether someone has deleted the file, alone or with its folder. */
bool db_writer_is_lost(const struct db_writer *writer);
/* Writes a lost part out again in the session folder @dir, and goes on there. */
int db_writer_restore(struct db_writer *writer, int dir, struct error *err);

/* Shows readers everything added so far. It then survives the death of this process. */
void db_writer_commit(struct db_writer *writer);
/* Commits, and waits until it would survive a power cut too. */
int db_writer_sync(struct db_writer *writer, struct error *err);
/* Commits, replaces the file with its compressed form if there is room for that, and frees
 * @writer. Accepts NULL.
 */
void db_writer_close(struct db_writer *writer);
/* Deletes the file and frees @writer. Accepts NULL. */
void db_writer_discard(struct db_writer *writer);
/* Frees @writer whatever the result. @name stands for the part in messages. */
int db_writer_to_part(struct db_writer *writer, const char *name, struct db_part **out,
		      struct error *err);

#endif
