/* A pack: one session, with the files that its reports need, as a zstd-compressed tar file.
 * docs/archives.md gives the layout. These are in the library "pack", which needs libarchive.
 */
#ifndef LIBDB_PACK_PACK_H
#define LIBDB_PACK_PACK_H

#include "libdb/session.h"

/* Where a pack holds its session, whatever that was called. */
#define DB_PACK_SESSION DB_SAMPLES "/" DB_CURRENT
/* In a session's own folder: copies of source files, each at its recorded path. */
#define DB_SOURCE_COPIES "sources"

#define DB_PACK_MAX_BYTES (64ULL << 30)
#define DB_PACK_MAX_FILES 1000000

struct db_pack;

/* Nothing appears at @path before db_pack_finish(). */
int db_pack_create(struct db_pack **out, const char *path, struct error *err);
/* Adds the file that is open at @fd, called @origin, as the member @name. */
int db_pack_add(struct db_pack *pack, int fd, const char *origin, const char *name,
		struct error *err);
/* The pack is private to its owner unless everyone could read all its members. */
int db_pack_finish(struct db_pack *pack, struct error *err);
/* Discards a pack that was not finished. Accepts NULL. */
void db_pack_free(struct db_pack *pack);

/* Whether the regular file at @path begins as a pack does. */
bool db_is_pack(const char *path);
/* Makes the pack's session the current one of @session_dir, as db_session_begin() does. The pack is
 * untrusted: nothing is written outside @session_dir, a kept binary is replaced only if it is
 * damaged, and a pack that is refused changes nothing.
 */
int db_unpack(const char *path, const char *session_dir, bool append, struct error *err);

/* The first member, which is empty. Its number changes if older releases must refuse the pack. */
#define DB_PACK_MARK "opscope-pack-"
#define DB_PACK_VERSION "1"

#endif
