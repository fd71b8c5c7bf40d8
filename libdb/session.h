/* Where things stand in a session folder.
 *
 *   SESSION_DIR/samples/NAME/X.opdb   the parts of session NAME: one for each recording
 *   SESSION_DIR/binaries/ID           a copy of a sampled binary, shared by the sessions
 */
#ifndef LIBDB_SESSION_H
#define LIBDB_SESSION_H

#include "libdb/format.h"
#include "libutil/error.h"

#define DB_SYSTEM_DIR "/var/lib/oprofile"
#define DB_LOCAL_DIR "oprofile_data"
#define DB_SAMPLES "samples"
#define DB_BINARIES "binaries"
#define DB_CURRENT "current"
#define DB_PREVIOUS "previous"
#define DB_PART_SUFFIX ".opdb"

struct db_part;

/* Opens the parts in the folder @path one at a time and passes each to @visit, which must not
 * keep it. @flags are db_part_open()'s.
 */
typedef int (*db_part_fn)(const struct db_part *part, void *ctx, struct error *err);
int db_session_for_each_part(const char *path, unsigned int flags, db_part_fn visit, void *ctx,
			     struct error *err);

/* Creates @session_dir/samples/current and returns a descriptor of it. Unless @append, what was
 * there becomes "previous", in place of the last one.
 */
int db_session_begin(const char *session_dir, bool append, struct error *err);

/* One rank of a parallel job. With an empty name there is no job. */
struct db_job {
	char name[64]; /* the same for all its ranks, and fit for a folder's name */
	uint32_t rank;
	uint32_t count; /* 0 if unknown */
};

/* The folders of a recording that may yet fail to start. Until it is published, the session that
 * it would replace stays as it is.
 */
struct db_recording {
	int samples;
	int binaries;
	int session;
	char staged[80]; /* the session's name until it is published; then empty */
	bool is_of_job;
};

/* The ranks of @job, which may be NULL, share the session job-NAME. The one that creates it also
 * makes "current" a link to it, so that no rank waits for another.
 */
int db_recording_begin(struct db_recording *recording, const char *session_dir, bool append,
		       const struct db_job *job, struct error *err);
/* Makes the session "current", as db_session_begin() would. */
int db_recording_publish(struct db_recording *recording, struct error *err);
/* Closes the folders, and removes the session's if it is unpublished and empty. */
void db_recording_end(struct db_recording *recording);

/* What a cause of loss is called: @key in CSV and JSON, @text after a number in a sentence. */
struct db_loss_name {
	const char *key;
	const char *text;
	bool counts_samples;
};

/* Also answers for a cause that only a later release knows. */
const struct db_loss_name *db_loss_name(uint32_t cause);

#endif
