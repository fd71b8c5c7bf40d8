/* Folders, locks and access rights in the session folder. */
#include "daemon/folder.h"

#include <acl/libacl.h>
#include <ctype.h>
#include <grp.h>
#include <limits.h>
#include <sys/file.h>

#include "libdb/recording.h"
#include "libutil/file.h"
#include "libutil/parse.h"
#include "libutil/text.h"

/* Anyone may read the pid, and whoever can open a file can lock it: hence two files. */
#define PID_FILE "lock"
#define LAST_WORDS_FILE "opd_last_words"
/* A killed daemon may still be closing its files. */
#define CLAIM_SECONDS 3
#define LOCK_TRIES_PER_SECOND 100
#define MAX_NAME_LENGTH 200

/* Whoever can write to a folder could swap what is in it while root works there. */
static int check_owner(struct folder *folder, int fd, const char *name, struct error *err)
{
	struct stat status;

	if (fstat(fd, &status))
		return error_sys(err, "cannot use the folder %s", name);
	if (status.st_uid != geteuid())
		folder->foreign = true;
	if (!folder->reader || (!status.st_uid && !(status.st_mode & (S_IWGRP | S_IWOTH))))
		return 0;
	error_format(err, 0, "cannot use the folder %s: users other than root can write to it",
		     name);
	error_remedy(err, "Ask root to run `chown -R root %s; chmod -R go-w %s`.", folder->path,
		     folder->path);
	return -EPERM;
}

static int open_folder(struct folder *folder, int parent, const char *name, mode_t mode,
		       struct error *err)
{
	int fd, ret;

	if (mkdirat(parent, name, mode) && errno != EEXIST) {
		ret = error_sys(err, "cannot create the folder %s in %s", name, folder->path);
		db_advise_on_folder(ret, err);
		return ret;
	}
	fd = openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	if (fd < 0) {
		ret = error_sys(err, "cannot open the folder %s in %s", name, folder->path);
		if (ret == -ENOTDIR)
			error_remedy(err, "It must be a real folder, not a link or a file.");
		return ret;
	}
	ret = check_owner(folder, fd, name, err);
	if (ret) {
		close(fd);
		return ret;
	}
	/* The new entry has to outlast a power cut, as the samples beneath it will. */
	fsync(parent);
	return fd;
}

int folder_open(struct folder *folder, const char *path, uid_t reader, struct error *err)
{
	const struct group *group = geteuid() ? NULL : getgrnam(FOLDER_GROUP);
	int ret = file_make_dirs(path, 0755, err);

	*folder = (struct folder){
		.path = path,
		.dir = -1,
		.samples = -1,
		.claim = -1,
		.reader = reader,
		.group = group ? group->gr_gid : FOLDER_NO_GROUP,
	};
	if (ret) {
		db_advise_on_folder(ret, err);
		return ret;
	}
	folder->dir = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (folder->dir < 0)
		return error_sys(err, "cannot open the folder %s", path);
	ret = check_owner(folder, folder->dir, path, err);
	if (ret)
		return ret;
	folder->samples = open_folder(folder, folder->dir, DB_SAMPLES, 0755, err);
	return MIN(folder->samples, 0);
}

int folder_reopen_samples(struct folder *folder, struct error *err)
{
	AUTO_CLOSE int samples = open_folder(folder, folder->dir, DB_SAMPLES, 0755, err);

	if (samples < 0)
		return samples;
	/* Other threads use the descriptor for the log, so it keeps its number. */
	dup3(samples, folder->samples, O_CLOEXEC);
	return 0;
}

bool folder_is_claimed(const struct folder *folder)
{
	struct stat status;

	return !fstat(folder->claim, &status) && status.st_nlink;
}

void folder_close(struct folder *folder)
{
	if (folder_is_claimed(folder))
		unlinkat(folder->dir, PID_FILE, 0);
	cleanup_close(&folder->claim);
	cleanup_close(&folder->samples);
	cleanup_close(&folder->dir);
	folder->claim = folder->samples = folder->dir = -1;
}

static int await_lock(int fd, const char *name, unsigned int seconds, struct error *err)
{
	for (unsigned int i = 0; i < seconds * LOCK_TRIES_PER_SECOND; i++) {
		if (!flock(fd, LOCK_EX | LOCK_NB))
			return 0;
		if (errno != EWOULDBLOCK)
			return error_sys(err, "cannot lock %s", name);
		usleep(1000000 / LOCK_TRIES_PER_SECOND);
	}
	return error_set(err, EBUSY, "another process holds %s", name);
}

int folder_lock_file(int dir, const char *name, unsigned int seconds, struct error *err)
{
	int fd = openat(dir, name, O_RDWR | O_CREAT | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC, 0600);
	int ret;

	if (fd < 0)
		return error_sys(err, "cannot open %s", name);
	ret = await_lock(fd, name, seconds, err);
	if (!ret)
		return fd;
	close(fd);
	return ret;
}

/* 0 without a lock file, -1 if it names no process. */
static long announced_pid(const struct folder *folder)
{
	char path[64];
	long pid;

	if (faccessat(folder->dir, PID_FILE, F_OK, AT_SYMLINK_NOFOLLOW))
		return 0;
	snprintf(path, sizeof(path), "/proc/self/fd/%d/" PID_FILE, folder->dir);
	pid = file_read_long(path, -1);
	return pid > 0 && pid <= MAX_PID ? pid : -1;
}

/* OProfile's daemon knows nothing of FOLDER_CLAIM. */
static bool is_other_daemon(long pid)
{
	char link[40], program[PATH_MAX] = "";

	snprintf(link, sizeof(link), "/proc/%ld/exe", pid);
	return pid != getpid() && pid != getppid() &&
	       readlink(link, program, sizeof(program) - 1) > 0 &&
	       text_ends_with(program, "/oprofiled");
}

int folder_claim(struct folder *folder, long *stale, struct error *err)
{
	int fd = folder_lock_file(folder->dir, FOLDER_CLAIM, CLAIM_SECONDS, err);

	*stale = announced_pid(folder);
	if (fd < 0 && fd != -EBUSY) {
		error_prefix(err, "%s", folder->path);
		return fd;
	}
	if (fd >= 0 && !is_other_daemon(*stale)) {
		folder->claim = fd;
		return 0;
	}
	cleanup_close(&fd);
	error_format(err, 0, "a daemon is already running in %s (pid %ld)", folder->path, *stale);
	error_remedy(err, "End it with `opctl --shutdown`, or choose another --session-dir.");
	return -EBUSY;
}

int folder_announce(const struct folder *folder, struct error *err)
{
	AUTO_CLOSE int fd = -1;

	unlinkat(folder->dir, LAST_WORDS_FILE, 0);
	unlinkat(folder->dir, PID_FILE, 0);
	fd = openat(folder->dir, PID_FILE, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0644);
	if (fd < 0 || dprintf(fd, "%d\n", getpid()) < 0)
		return error_sys(err, "cannot write %s/" PID_FILE, folder->path);
	return 0;
}

static bool add_reader(acl_t *acl, uid_t reader, mode_t rights)
{
	acl_permset_t permissions;
	acl_entry_t entry;

	return !acl_create_entry(acl, &entry) && !acl_set_tag_type(entry, ACL_USER) &&
	       !acl_set_qualifier(entry, &reader) && !acl_get_permset(entry, &permissions) &&
	       !acl_add_perm(permissions, rights) && !acl_calc_mask(acl);
}

/* Also drops the entry of whoever read the last run. */
static int set_reader(const char *link, uid_t reader, mode_t mode, mode_t rights)
{
	acl_t acl = acl_from_mode(mode);
	int ret = 0;

	if (!acl)
		return -errno;
	if ((reader && !add_reader(&acl, reader, rights)) ||
	    acl_set_file(link, ACL_TYPE_ACCESS, acl))
		ret = -errno;
	acl_free(acl);
	return ret;
}

int folder_share(const struct folder *folder, int fd, const char *name, mode_t rights,
		 struct error *err)
{
	bool grouped = folder->group != FOLDER_NO_GROUP;
	mode_t mode = (rights | S_IWOTH) << 6 | (grouped ? rights << 3 : 0);
	/* A socket has only an O_PATH descriptor, which fchmod() refuses. */
	const char *link = FILE_FD_PATH(fd);

	if ((grouped && chown(link, -1, folder->group)) || chmod(link, mode))
		return error_sys(err, "cannot set who may use %s in %s", name, folder->path);
	errno = -set_reader(link, folder->reader, mode, rights);
	/* On a file system with no access lists, the group is the only way in. */
	if (errno && errno != EOPNOTSUPP)
		return error_sys(err, "cannot set the access list of %s in %s", name, folder->path);
	return 0;
}

static int open_shared(struct folder *folder, int parent, const char *name, struct error *err)
{
	int fd = open_folder(folder, parent, name, 0700, err);
	int ret;

	if (fd < 0)
		return fd;
	ret = folder_share(folder, fd, name, S_IROTH | S_IXOTH, err);
	if (!ret)
		return fd;
	close(fd);
	return ret;
}

int folder_open_session(struct folder *folder, const char *name, struct error *err)
{
	return open_shared(folder, folder->samples, name, err);
}

int folder_open_binaries(struct folder *folder, struct error *err)
{
	return open_shared(folder, folder->dir, DB_BINARIES, err);
}

static bool is_reserved(const char *name)
{
	if (text_starts_with(name, DB_ROTATED)) {
		name += strlen(DB_ROTATED);
		name += strspn(name, "0123456789");
		return name[0] == '-' && isdigit((unsigned char)name[1]);
	}
	return !strcmp(name, DB_CURRENT) || text_starts_with(name, FOLDER_LOG);
}

int folder_check_name(const char *name, struct error *err)
{
	/* session:NAMES could not name it with a comma or a leading dot. */
	bool plain = *name && *name != '.' && strlen(name) <= MAX_NAME_LENGTH;

	for (const char *c = name; *c; c++)
		if (*c == '/' || *c == ',' || iscntrl((unsigned char)*c))
			plain = false;
	if (plain && !is_reserved(name))
		return 0;
	error_format(err, 0, "cannot save a session as \"%.*s\": %s", MAX_NAME_LENGTH, name,
		     plain ? "the daemon uses that name" : "it is not a plain name");
	error_remedy(err, "Choose a name of up to %d bytes with no slash, comma or leading dot.",
		     MAX_NAME_LENGTH);
	return -EINVAL;
}

/* In one step where the file system can, so that a report always finds a current session. */
static int exchange_with_new(struct folder *folder, const char *name, struct error *err)
{
	AUTO_CLOSE int fresh = folder_open_session(folder, name, err);
	int samples = folder->samples;
	int ret = MIN(fresh, 0);

	if (!ret && renameat2(samples, DB_CURRENT, samples, name, RENAME_EXCHANGE) &&
	    renameat(samples, DB_CURRENT, samples, name))
		ret = error_sys(err, "cannot rename the current session in %s", folder->path);
	if (ret)
		unlinkat(samples, name, AT_REMOVEDIR);
	return ret;
}

int folder_set_aside(struct folder *folder, const char *name, bool renew, struct error *err)
{
	int ret = db_session_check_idle(folder->samples, DB_CURRENT, err);

	if (ret)
		return ret;
	/* The lock keeps other writers out; not every file system has RENAME_NOREPLACE. */
	if (!faccessat(folder->samples, name, F_OK, AT_SYMLINK_NOFOLLOW)) {
		error_format(err, 0, "the session %s already exists in %s", name, folder->path);
		error_remedy(err, "Choose another name.");
		return -EEXIST;
	}
	if (renew)
		ret = exchange_with_new(folder, name, err);
	else if (renameat(folder->samples, DB_CURRENT, folder->samples, name))
		ret = error_sys(err, "cannot rename the current session in %s", folder->path);
	fsync(folder->samples);
	return ret;
}

void folder_leave_last_words(const struct folder *folder, const char *words)
{
	AUTO_CLOSE int fd = -1;

	unlinkat(folder->dir, LAST_WORDS_FILE, 0);
	fd = openat(folder->dir, LAST_WORDS_FILE, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0644);
	if (fd >= 0)
		file_write_all(fd, words, strlen(words));
}

char *folder_take_last_words(const char *path)
{
	AUTO_CLOSE int dir = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
	struct error ignored;
	char *words = NULL;
	struct stat status;

	if (fstatat(dir, LAST_WORDS_FILE, &status, AT_SYMLINK_NOFOLLOW) || !S_ISREG(status.st_mode))
		return NULL;
	file_read(dir, LAST_WORDS_FILE, sizeof(struct error), &words, NULL, &ignored);
	unlinkat(dir, LAST_WORDS_FILE, 0);
	return words;
}
