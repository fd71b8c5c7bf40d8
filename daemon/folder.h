/* The session folder, as the daemon and opctl change it.
 *
 * Everything is reached through descriptors, and no link beneath the folder is followed. A session
 * is closed to others by its folder, so the files in it need no modes of their own.
 */
#ifndef DAEMON_FOLDER_H
#define DAEMON_FOLDER_H

#include <sys/types.h>

#include "libutil/error.h"

#define FOLDER_GROUP "opscope"
/* Whoever holds the lock on this file is the folder's daemon. */
#define FOLDER_CLAIM "opd_lock"
#define FOLDER_LOG "oprofiled.log"
#define FOLDER_OLD_LOG FOLDER_LOG ".old"
/* Where a session waits for its deletion. */
#define FOLDER_DISCARDED ".discarded"
#define FOLDER_NO_GROUP ((gid_t)-1)

struct folder {
	const char *path;
	int dir;
	int samples;
	int claim;
	uid_t reader; /* the untrusted user for whom root acts, or 0 */
	gid_t group;
	bool foreign; /* someone else owns one of the folders */
};

/* Creates what is missing. @path must outlive the folder. Close it after a failure too. */
int folder_open(struct folder *folder, const char *path, uid_t reader, struct error *err);
void folder_close(struct folder *folder);
/* Makes folder->samples the folder of that name again, after it was deleted or moved. */
int folder_reopen_samples(struct folder *folder, struct error *err);

/* Waits up to @seconds for the lock on the file @name; -EBUSY if it stays taken. Closing the
 * descriptor that is returned releases it.
 */
int folder_lock_file(int dir, const char *name, unsigned int seconds, struct error *err);
/* Makes this process the only writer, until folder_close(). *stale is the pid of a daemon that
 * died and left its lock, or 0.
 */
int folder_claim(struct folder *folder, long *stale, struct error *err);
/* False once the lock file has been deleted: another daemon may then have the folder. */
bool folder_is_claimed(const struct folder *folder);
/* Writes this process's pid to OProfile's lock file. */
int folder_announce(const struct folder *folder, struct error *err);

/* Lets the reader and the group, and nobody else, use @fd's file with @rights, such as S_IROTH. */
int folder_share(const struct folder *folder, int fd, const char *name, mode_t rights,
		 struct error *err);
/* These return descriptors of shared folders, created if need be. */
int folder_open_session(struct folder *folder, const char *name, struct error *err);
int folder_open_binaries(struct folder *folder, struct error *err);

/* Whether a user may save a session as @name. */
int folder_check_name(const char *name, struct error *err);
/* Renames the current session, and with @renew leaves an empty one in its place. -EEXIST if @name
 * is taken, -ENOENT if there is no session, -EBUSY if another process is writing to it. The caller
 * holds db_sessions_lock().
 */
int folder_set_aside(struct folder *folder, const char *name, bool renew, struct error *err);

/* For a daemon that ends with nobody to tell: what became of its samples. */
void folder_leave_last_words(const struct folder *folder, const char *words);
/* Those words, once. NULL if there are none; the caller frees them. */
char *folder_take_last_words(const char *path);

#endif
