/* Where things stand in a session folder.
 *
 *   SESSION_DIR/samples/NAME/X.opdb   the parts of session NAME: one for each recording
 *   SESSION_DIR/binaries/NAME         a copy of a sampled binary, shared by the sessions
 */
#ifndef LIBDB_SESSION_H
#define LIBDB_SESSION_H

#include "libdb/loss.h"
#include "libutil/error.h"

#define DB_SYSTEM_DIR "/var/lib/oprofile"
#define DB_LOCAL_DIR "oprofile_data"
#define DB_SAMPLES "samples"
#define DB_BINARIES "binaries"
#define DB_CURRENT "current"
#define DB_PREVIOUS "previous"
#define DB_SIDE_BY_SIDE "run-" /* begins the name of a recording that has no other */
#define DB_SIDE_BY_SIDE_GLOB DB_SIDE_BY_SIDE "????????T??????Z-????????"
/* Rotated sessions are this, the reader's uid if any, a dash, a number and the time. */
#define DB_ROTATED "auto"
#define DB_PART_SUFFIX ".opdb"
/* A part before it gets its name. */
#define DB_UNFINISHED_SUFFIX DB_PART_SUFFIX ".new"

struct db_part;

/* Tells a session from every other, whatever it is renamed to. */
struct db_session_id {
	uint64_t device;
	uint64_t inode;
	uint64_t birth_ns; /* or 0. A new folder may get the inode of one just deleted. */
};

/* 0, or a negative errno: -ENOTDIR if @path is no folder. An empty @path means @dir itself. */
int db_session_identify(int dir, const char *path, struct db_session_id *id);
bool db_session_is_same(const struct db_session_id *a, const struct db_session_id *b);
/* Returns a descriptor of the session that stood at @path, even if a rotation or a later recording
 * has renamed it since. -ENOENT if it has been deleted.
 */
int db_session_open(const char *path, const struct db_session_id *id, struct error *err);

/* Calls @use with the path of the file @name in the session @dir, which was opened at @path. If
 * that gives -ENOENT because the session has been renamed, calls it again with the new path.
 */
typedef int (*db_path_fn)(const char *path, void *ctx, struct error *err);
int db_session_use_file(int dir, const char *path, const char *name, db_path_fn use, void *ctx,
			struct error *err);

/* Opens the parts of that session one at a time and passes each to @visit, which must not keep it.
 * @flags are db_part_open()'s.
 */
typedef int (*db_part_fn)(const struct db_part *part, void *ctx, struct error *err);
int db_session_for_each_part(int dir, const char *path, unsigned int flags, db_part_fn visit,
			     void *ctx, struct error *err);

/* Gives @err the remedy for @code, a failure to create something in a session folder. */
void db_advise_on_folder(int code, struct error *err);

/* One rank of a parallel job. With an empty name there is no job. */
struct db_job {
	char name[64]; /* the same for all its ranks, and fit for a folder's name */
	uint32_t rank;
	uint32_t count; /* 0 if unknown */
};

#endif
