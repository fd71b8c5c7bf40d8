/* Creates, replaces and deletes the folders of sessions. */
#include "libdb/recording.h"

#include <string.h>
#include <sys/file.h>

#include "libdb/writer.h"
#include "libutil/file.h"
#include "libutil/text.h"

#define LOCK_TRIES 200
#define LOCK_PAUSE_US 10000
/* Where a session waits for its deletion. */
#define DELETING ".deleting"

static int lock_folder(int folder, int kind)
{
	int fd = openat(folder, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	if (fd < 0)
		return -errno;
	for (int i = 0; i < LOCK_TRIES; i++) {
		/* A file system with no locks must not prevent recording. */
		if (!flock(fd, kind | LOCK_NB) || errno != EWOULDBLOCK)
			return fd;
		usleep(LOCK_PAUSE_US);
	}
	close(fd);
	return -EBUSY;
}

int db_sessions_lock(int samples)
{
	return lock_folder(samples, LOCK_EX);
}

static int find_writer(int dir, const char *name, void *ctx, struct error *err)
{
	pid_t *writer = ctx;

	if (!text_ends_with(name, DB_PART_SUFFIX) && !text_ends_with(name, DB_UNFINISHED_SUFFIX))
		return 0;
	*writer = db_writer_find(dir, name);
	if (*writer == getpid())
		*writer = 0;
	return *writer ? -EBUSY : 0;
}

int db_session_check_idle(int dir, const char *name, struct error *err)
{
	pid_t writer = 0;

	/* Nobody writes to a session that is missing. */
	file_for_each(dir, name, find_writer, &writer, err);
	if (!writer)
		return 0;
	error_format(err, 0, "process %d is still recording into the session %s", writer, name);
	error_remedy(err, "Wait for that recording to end, or stop it.");
	return -EBUSY;
}

int db_session_remove(int samples, const char *name, struct error *err)
{
	int ret = db_session_check_idle(samples, name, err);

	if (ret)
		return ret;
	/* A crash may have left one. If it stays, the session is deleted under its own name. */
	file_remove_tree(samples, DELETING, err);
	if (renameat(samples, name, samples, DELETING))
		ret = file_remove_tree(samples, name, err);
	else
		ret = file_remove_tree(samples, DELETING, err);
	if (ret) {
		if (faccessat(samples, name, F_OK, AT_SYMLINK_NOFOLLOW))
			renameat(samples, DELETING, samples, name);
		error_format(err, -ret, "cannot delete the session %s", name);
	}
	return ret;
}

static int open_folder(int parent, const char *name, const char *session_dir, struct error *err)
{
	int fd;

	if (mkdirat(parent, name, 0777) && errno != EEXIST)
		return error_sys(err, "cannot create the folder %s in %s", name, session_dir);
	fd = openat(parent, name, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (fd < 0)
		return error_sys(err, "cannot open the folder %s in %s", name, session_dir);
	return fd;
}

static int open_session(struct db_recording *recording, struct error *err)
{
	const char *name = recording->staged;
	bool is_joining = false;

	if (!*name) {
		name = DB_CURRENT;
		recording->lock = lock_folder(recording->samples, LOCK_SH);
	} else if (recording->is_of_job) {
		is_joining = mkdirat(recording->samples, name, 0777) != 0;
	}
	recording->session = open_folder(recording->samples, name, recording->session_dir, err);
	if (is_joining)
		*recording->staged = '\0';
	return MIN(recording->session, 0);
}

static int open_folders(struct db_recording *recording, struct error *err)
{
	const char *session_dir = recording->session_dir;
	AUTO_CLOSE int top = -1;
	int ret = file_make_dirs(session_dir, 0777, err);

	if (ret)
		return ret;
	top = open(session_dir, O_PATH | O_DIRECTORY | O_CLOEXEC);
	if (top < 0)
		return error_sys(err, "cannot open %s", session_dir);
	recording->binaries = open_folder(top, DB_BINARIES, session_dir, err);
	if (recording->binaries < 0)
		return recording->binaries;
	recording->samples = open_folder(top, DB_SAMPLES, session_dir, err);
	if (recording->samples < 0)
		return recording->samples;
	return open_session(recording, err);
}

int db_recording_begin(struct db_recording *recording, const char *session_dir, bool append,
		       const struct db_job *job, struct error *err)
{
	int ret;

	*recording = (struct db_recording){
		.session_dir = session_dir,
		.samples = -1,
		.binaries = -1,
		.session = -1,
		.lock = -1,
		.is_of_job = !append && job && *job->name,
	};
	if (recording->is_of_job)
		snprintf(recording->staged, sizeof(recording->staged), "job-%s", job->name);
	else if (!append)
		snprintf(recording->staged, sizeof(recording->staged), ".starting-%08x",
			 arc4random());
	ret = open_folders(recording, err);
	if (ret) {
		db_advise_on_folder(ret, err);
		db_recording_end(recording);
	}
	return ret;
}

/* Like rename(). That replaces an empty folder, which is not worth the previous profile. */
static int become_current(const struct db_recording *recording)
{
	if (recording->is_of_job)
		return symlinkat(recording->staged, recording->samples, DB_CURRENT);
	return renameat(recording->samples, recording->staged, recording->samples, DB_CURRENT);
}

static int retire_current(int samples, struct error *err)
{
	int ret = db_session_check_idle(samples, DB_CURRENT, err);

	if (!ret)
		ret = db_session_remove(samples, DB_PREVIOUS, err);
	if (ret)
		return ret;
	/* Another host, which the lock does not reach, may be doing the same. */
	if (renameat(samples, DB_CURRENT, samples, DB_PREVIOUS) && errno != ENOENT &&
	    errno != ENOTEMPTY)
		return error_sys(err, "cannot rename the session " DB_CURRENT);
	return 0;
}

uint64_t db_current_stamp(const char *session_dir)
{
	AUTO_FREE char *path = text_format("%s/" DB_SAMPLES "/" DB_CURRENT, session_dir);
	struct stat status;

	if (!path || stat(path, &status))
		return UINT64_MAX;
	return timespec_ns(status.st_ctim) + status.st_ino;
}

static bool was_overtaken(const struct db_recording *recording)
{
	uint64_t stamp;

	if (!recording->replaces || recording->is_of_job)
		return false;
	stamp = db_current_stamp(recording->session_dir);
	return stamp != UINT64_MAX && stamp != recording->replaces;
}

static int replace_current(const struct db_recording *recording, struct error *err)
{
	AUTO_CLOSE int lock = db_sessions_lock(recording->samples);
	int ret = 0;

	if (lock == -EBUSY) {
		error_format(err, 0, "another command is changing the sessions");
		error_remedy(err, "Try again when it has ended.");
		return -EBUSY;
	}
	if (was_overtaken(recording))
		return error_set(err, EBUSY, "another recording has ended meanwhile");
	while (!ret && become_current(recording)) {
		if (errno == ENOTEMPTY || errno == EEXIST || errno == ENOTDIR)
			ret = retire_current(recording->samples, err);
		else
			ret = error_sys(err, "cannot replace the session " DB_CURRENT);
	}
	return ret;
}

int db_recording_take_own_name(struct db_recording *recording, struct error *err)
{
	time_t now = time(NULL);
	char stamp[32], name[64];
	struct tm utc;

	if (recording->is_of_job)
		return 0;
	strftime(stamp, sizeof(stamp), "%Y%m%dT%H%M%SZ", gmtime_r(&now, &utc));
	snprintf(name, sizeof(name), DB_SIDE_BY_SIDE "%s-%08x", stamp, arc4random());
	if (renameat(recording->samples, recording->staged, recording->samples, name))
		return error_sys(err, "cannot name the session %s", name);
	snprintf(recording->staged, sizeof(recording->staged), "%s", name);
	return 0;
}

static int publish(struct db_recording *recording, bool must_be_current, struct error *err)
{
	int ret = *recording->staged ? replace_current(recording, err) : 0;

	cleanup_close(&recording->lock);
	recording->lock = -1;
	if (ret == -EBUSY && !must_be_current)
		ret = db_recording_take_own_name(recording, err);
	if (!ret) {
		*recording->staged = '\0';
		return 0;
	}
	error_prefix(err, "%s", recording->session_dir);
	if (ret == -EBUSY)
		error_remedy(err, "Wait for it to end, or choose another --session-dir.");
	else
		db_advise_on_folder(ret, err);
	return ret;
}

int db_recording_publish(struct db_recording *recording, struct error *err)
{
	return publish(recording, false, err);
}

static int join(struct db_recording *recording, const char *name, struct error *err)
{
	AUTO_CLOSE int session = open_folder(recording->samples, name, recording->session_dir, err);
	int ret;

	if (session < 0)
		return session;
	ret = file_move_entries(recording->session, session, err);
	if (!ret)
		dup3(session, recording->session, O_CLOEXEC);
	return ret;
}

int db_recording_save(struct db_recording *recording, const char *name, bool may_join,
		      struct error *err)
{
	AUTO_FREE char *where = NULL;
	struct error ignored;
	int ret = 0;

	if (may_join)
		ret = join(recording, name, err);
	else if (renameat(recording->samples, recording->staged, recording->samples, name))
		ret = error_sys(err, "cannot save the session %s", name);
	if (!ret)
		return 0;
	if (ret == -ENOTEMPTY || ret == -EEXIST)
		error_format(
			err, 0,
			"another recording has saved the session %s meanwhile, and only --append adds to one",
			name);
	if (!db_recording_take_own_name(recording, &ignored) &&
	    !db_recording_locate(recording, &where, &ignored))
		error_remedy(err, "The samples are in %s.", where);
	else
		error_remedy(err, "The samples are in %s/" DB_SAMPLES "/%s.",
			     recording->session_dir, recording->staged);
	return ret;
}

static bool has_name(const struct db_recording *recording, const char *name)
{
	AUTO_FREE char *path = text_format("%s/" DB_SAMPLES "/%s", recording->session_dir, name);

	return path && file_is_same(path, FILE_FD_PATH(recording->session));
}

bool db_recording_is_current(const struct db_recording *recording)
{
	return has_name(recording, DB_CURRENT);
}

int db_recording_locate(const struct db_recording *recording, char **where, struct error *err)
{
	AUTO_FREE char *path = realpath(FILE_FD_PATH(recording->session), NULL);

	if (db_recording_is_current(recording))
		*where = strdup(recording->session_dir);
	else if (!path)
		return error_set(err, ENOENT, "the session in %s was deleted as it was being saved",
				 recording->session_dir);
	else if (has_name(recording, basename(path)))
		*where = text_format("%s as session:%s", recording->session_dir, basename(path));
	else
		*where = text_format("session:%s", path);
	return *where ? 0 : error_nomem(err);
}

void db_recording_end(struct db_recording *recording)
{
	if (*recording->staged && !recording->is_of_job)
		unlinkat(recording->samples, recording->staged, AT_REMOVEDIR);
	cleanup_close(&recording->lock);
	cleanup_close(&recording->session);
	cleanup_close(&recording->samples);
	cleanup_close(&recording->binaries);
	recording->lock = recording->session = recording->samples = recording->binaries = -1;
}

int db_session_begin(const char *session_dir, bool append, struct error *err)
{
	struct db_recording recording;
	int ret = db_recording_begin(&recording, session_dir, append, NULL, err);

	if (ret)
		return ret;
	ret = publish(&recording, true, err);
	if (!ret) {
		ret = recording.session;
		recording.session = -1;
	}
	db_recording_end(&recording);
	return ret;
}
