/* How a recording gets its session, and how sessions are renamed and deleted.
 *
 * One rule holds for every command: a session in which a part is still being written is neither
 * renamed nor deleted. A writer's lock on its part shows that (db_writer_find()), and a lock on the
 * folder "samples" keeps the test and the change together.
 */
#ifndef LIBDB_RECORDING_H
#define LIBDB_RECORDING_H

#include "libdb/session.h"

/* The folders of a recording that may yet fail to start. Until it is published, the session that
 * it would replace stays as it is.
 */
struct db_recording {
	const char *session_dir;
	int samples;
	int binaries;
	int session;
	int lock; /* keeps "current" in place until an appended part is in it */
	char staged[80]; /* the session's name until it is published; then empty */
	bool is_of_job;
	/* For one that was measured before it began here: db_current_stamp() from that time. If
	 * "current" has changed since, it counts as being in use.
	 */
	uint64_t replaces;
};

/* @session_dir must outlive the recording. The ranks of @job, which may be NULL, share the session
 * job-NAME. The one that creates it also makes "current" a link to it, so that no rank waits for
 * another.
 */
int db_recording_begin(struct db_recording *recording, const char *session_dir, bool append,
		       const struct db_job *job, struct error *err);
/* A number, never 0, that changes when "current" does. */
uint64_t db_current_stamp(const char *session_dir);
/* Makes the session "current". Unless it appends, what was there becomes "previous", in place of
 * the last one. If either is still being recorded, both stay, and this session gets a name of its
 * own.
 */
int db_recording_publish(struct db_recording *recording, struct error *err);
/* Gives a session that is yet to be published or saved a name by which reports can find it. */
int db_recording_take_own_name(struct db_recording *recording, struct error *err);
/* In place of publishing it, once its parts are closed: makes it the session @name, or with
 * @may_join adds its files to that if it exists.
 */
int db_recording_save(struct db_recording *recording, const char *name, bool may_join,
		      struct error *err);
/* Where a report finds the session now, to follow "in": the session folder alone if it is
 * "current" there. The caller frees *@where. -ENOENT if it has been deleted.
 */
int db_recording_locate(const struct db_recording *recording, char **where, struct error *err);
bool db_recording_is_current(const struct db_recording *recording);
/* Closes the folders, and removes the session's if it is unpublished and empty. */
void db_recording_end(struct db_recording *recording);

/* Begins and publishes a session, and returns a descriptor of it. -EBUSY if it cannot be
 * "current".
 */
int db_session_begin(const char *session_dir, bool append, struct error *err);

/* Keeps other commands from renaming the sessions in @samples until the descriptor that is
 * returned is closed. It gives up within seconds, with -EBUSY, since any reader could hold it.
 */
int db_sessions_lock(int samples);
/* -EBUSY if another process is writing to the session @name in @dir. */
int db_session_check_idle(int dir, const char *name, struct error *err);
/* Deletes the session @name, if there is one, unless another process is writing to it. A reader
 * finds it whole or not at all.
 */
int db_session_remove(int samples, const char *name, struct error *err);

#endif
