/* A copy is made under a hidden name, checked against its identity, and then renamed. So writers
 * that share the folder need no lock, and a crash leaves no half copy under a real name.
 */
#include "libcollect/store/keeper.h"

#include <limits.h>
#include <linux/fs.h>
#include <sys/ioctl.h>
#include <sys/queue.h>
#include <sys/sendfile.h>
#include <sys/statvfs.h>
#include <sys/xattr.h>

#include "libcollect/log.h"
#include "libcollect/thread.h"
#include "libutil/file.h"
#include "libutil/text.h"

/* Samples matter more than copies, so these leave that much of the disk free. */
#define DISK_RESERVE (32 << 20)
#define NAME_SIZE (2 * IMAGE_ID_MAX_SIZE + 16)

struct job {
	STAILQ_ENTRY(job) link;
	int fd;
	struct image_id id;
	bool is_public;
	char path[];
};

struct copy {
	char name[NAME_SIZE];
	uint64_t size;
	uint64_t used;
};

struct keeper {
	int dir;
	uint64_t limit;
	struct log log;
	pthread_t thread;

	pthread_mutex_t lock; /* for all that follows */
	pthread_cond_t changed;
	STAILQ_HEAD(, job) jobs; /* the first stays until it is done */
	bool closing;
	VEC(struct copy) unsynced;
};

typedef VEC(struct copy) copy_list;

static bool anyone_may(const char *path, mode_t rights, struct stat *status)
{
	return !lstat(path, status) && (status->st_mode & rights) == rights &&
	       lgetxattr(path, "system.posix_acl_access", NULL, 0) < 0;
}

/* Whether every user can read this very file through its path. */
static bool is_world_readable(const struct job *job, const struct stat *original)
{
	AUTO_FREE char *path = realpath(job->path, NULL);
	struct stat status;
	char *slash;

	if (!path || !anyone_may(path, S_IRGRP | S_IROTH, &status) ||
	    status.st_ino != original->st_ino || status.st_dev != original->st_dev)
		return false;
	while ((slash = strrchr(path, '/')) && slash != path) {
		*slash = '\0';
		if (!anyone_may(path, S_IXGRP | S_IXOTH, &status))
			return false;
	}
	return true;
}

static int list_copy(int dir, const char *name, void *ctx, struct error *err)
{
	struct copy copy = { 0 };
	struct stat status;

	if (strlen(name) >= sizeof(copy.name) ||
	    strspn(name, "0123456789abcdef") < strcspn(name, ".") ||
	    fstatat(dir, name, &status, AT_SYMLINK_NOFOLLOW) || !S_ISREG(status.st_mode))
		return 0;
	memcpy(copy.name, name, strlen(name));
	copy.size = status.st_size;
	copy.used = status.st_mtim.tv_sec * NS_PER_SEC + status.st_mtim.tv_nsec;
	return vec_push((copy_list *)ctx, copy) ? error_nomem(err) : 0;
}

static int compare_newest_first(const void *a, const void *b)
{
	return COMPARE(((const struct copy *)b)->used, ((const struct copy *)a)->used);
}

static int make_room(const struct keeper *keeper, uint64_t size, struct error *err)
{
	copy_list copies = { 0 };
	uint64_t total = size;
	struct statvfs disk;
	int ret;

	if (size > keeper->limit)
		return error_set(err, EFBIG, "it is larger than the limit of --keep-binaries");
	ret = file_for_each(keeper->dir, ".", list_copy, &copies, err);
	vec_sort(&copies, compare_newest_first);
	vec_for_each(copy, &copies)
		if ((total += copy->size) > keeper->limit)
			unlinkat(keeper->dir, copy->name, 0);
	vec_free(&copies);
	if (!ret && !fstatvfs(keeper->dir, &disk) && disk.f_blocks &&
	    (uint64_t)disk.f_bavail * disk.f_frsize < size + DISK_RESERVE)
		return error_set(err, ENOSPC, "the disk is nearly full");
	return ret;
}

/* Takes @to. */
static int fill(int to, const struct job *job, off_t size, struct error *err)
{
	ssize_t sent = ioctl(to, FICLONE, job->fd) ? 1 : 0;
	struct image *copy;
	int ret;

	for (off_t at = 0; sent > 0 && at < size;)
		sent = sendfile(to, job->fd, &at, size - at);
	if (sent < 0) {
		ret = error_sys(err, "cannot write the copy");
		close(to);
		return ret;
	}
	ret = image_open_fd(&copy, to, job->path, err);
	if (ret)
		return ret;
	if (lseek(to, 0, SEEK_END) != size || !image_has_id(copy, &job->id))
		ret = error_set(err, ESTALE, "it was overwritten meanwhile");
	image_close(copy);
	return ret;
}

/* 1 if it made a copy, 0 if there was one. */
static int keep(const struct keeper *keeper, const struct job *job, const char *name,
		struct error *err)
{
	struct stat original, kept;
	char hidden[NAME_SIZE + 16];
	int fd, ret;

	if (fstat(job->fd, &original))
		return error_sys(err, "cannot read it");
	/* A stripped file has the build ID of the whole one, which is the better to keep. */
	if (!fstatat(keeper->dir, name, &kept, AT_SYMLINK_NOFOLLOW) &&
	    kept.st_size >= original.st_size) {
		utimensat(keeper->dir, name, NULL, AT_SYMLINK_NOFOLLOW);
		return 0;
	}
	ret = make_room(keeper, original.st_size, err);
	if (ret)
		return ret;
	snprintf(hidden, sizeof(hidden), "%s.%08x", name, arc4random());
	fd = openat(keeper->dir, hidden, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC,
		    job->is_public || is_world_readable(job, &original) ? 0644 : 0600);
	if (fd < 0)
		return error_sys(err, "cannot create the copy");
	ret = fill(fd, job, original.st_size, err);
	if (!ret && renameat(keeper->dir, hidden, keeper->dir, name))
		ret = error_sys(err, "cannot name the copy");
	if (ret)
		unlinkat(keeper->dir, hidden, 0);
	return ret ?: 1;
}

static void *run(void *arg)
{
	struct keeper *keeper = arg;
	struct error err;

	pthread_mutex_lock(&keeper->lock);
	while (!STAILQ_EMPTY(&keeper->jobs) || !keeper->closing) {
		struct job *job = STAILQ_FIRST(&keeper->jobs);
		struct copy copy = { 0 };
		int ret;

		if (!job) {
			pthread_cond_wait(&keeper->changed, &keeper->lock);
			continue;
		}
		pthread_mutex_unlock(&keeper->lock);
		ret = keep(keeper, job, text_hex(copy.name, job->id.bytes, job->id.size), &err);
		if (ret < 0)
			log_say(&keeper->log, COLLECT_NOTE, "keeping no copy of %s: %s", job->path,
				err.text);
		pthread_mutex_lock(&keeper->lock);
		if (ret > 0)
			(void)vec_push(&keeper->unsynced, copy);
		STAILQ_REMOVE_HEAD(&keeper->jobs, link);
		close(job->fd);
		free(job);
		pthread_cond_broadcast(&keeper->changed);
	}
	pthread_mutex_unlock(&keeper->lock);
	return NULL;
}

int keeper_open(struct keeper **out, int dir, uint64_t limit, collect_log_fn log, void *log_ctx,
		struct error *err)
{
	struct keeper *keeper = malloc(sizeof(*keeper));
	int ret;

	if (!keeper)
		return error_nomem(err);
	*keeper = (struct keeper){ .dir = dir,
				   .limit = limit,
				   .log = { log, log_ctx },
				   .lock = PTHREAD_MUTEX_INITIALIZER,
				   .changed = PTHREAD_COND_INITIALIZER };
	STAILQ_INIT(&keeper->jobs);
	ret = thread_start(&keeper->thread, "keep", run, keeper, err);
	if (ret)
		free(keeper);
	else
		*out = keeper;
	return ret;
}

void keeper_add(struct keeper *keeper, const struct image *image, const struct image_id *id,
		bool is_public)
{
	size_t path_size = strlen(image_path(image)) + 1;
	struct job *job = malloc(sizeof(*job) + path_size);

	if (!job || (job->fd = fcntl(image_fd(image), F_DUPFD_CLOEXEC, 0)) < 0) {
		log_say(&keeper->log, COLLECT_NOTE, "keeping no copy of %s: %s", image_path(image),
			strerror(errno));
		free(job);
		return;
	}
	job->id = *id;
	job->is_public = is_public;
	memcpy(job->path, image_path(image), path_size);
	pthread_mutex_lock(&keeper->lock);
	STAILQ_INSERT_TAIL(&keeper->jobs, job, link);
	pthread_cond_broadcast(&keeper->changed);
	pthread_mutex_unlock(&keeper->lock);
}

static void sync_entry(int dir, const char *name)
{
	AUTO_CLOSE int fd = openat(dir, name, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);

	if (fd >= 0)
		fsync(fd);
}

void keeper_sync(struct keeper *keeper)
{
	pthread_mutex_lock(&keeper->lock);
	while (!STAILQ_EMPTY(&keeper->jobs))
		pthread_cond_wait(&keeper->changed, &keeper->lock);
	vec_for_each(copy, &keeper->unsynced)
		sync_entry(keeper->dir, copy->name);
	if (keeper->unsynced.count)
		sync_entry(keeper->dir, ".");
	vec_free(&keeper->unsynced);
	pthread_mutex_unlock(&keeper->lock);
}

void keeper_close(struct keeper *keeper)
{
	if (!keeper)
		return;
	pthread_mutex_lock(&keeper->lock);
	keeper->closing = true;
	pthread_cond_broadcast(&keeper->changed);
	pthread_mutex_unlock(&keeper->lock);
	pthread_join(keeper->thread, NULL);
	vec_free(&keeper->unsynced);
	free(keeper);
}
