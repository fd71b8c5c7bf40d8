/* Makes kept copies. Each is written under a temporary name, checked against its identity, and then
 * renamed. So writers that share the folder need no lock, and a crash leaves no half copy under a real
 * name. The folder has its own cache of identities, which spares reports the reading of large copies.
 */
#include "libcollect/store/keeper.h"

#include <linux/fs.h>
#include <sys/ioctl.h>
#include <sys/queue.h>
#include <sys/sendfile.h>
#include <sys/xattr.h>

#include "libcollect/log.h"
#include "libcollect/store/kept_room.h"
#include "libcollect/thread.h"
#include "libimage/cache.h"
#include "libutil/file.h"

struct job {
	STAILQ_ENTRY(job) link;
	int fd;
	struct image_identity identity;
	bool is_public;
	char path[];
};

struct copy {
	char name[IMAGE_COPY_NAME_SIZE];
};

struct keeper {
	int dir;
	struct log log;
	pthread_t thread;
	struct kept_room room; /* the thread's own */

	pthread_mutex_t lock; /* for all that follows */
	pthread_cond_t changed;
	STAILQ_HEAD(, job) jobs; /* the first stays until it is done */
	bool closing;
	VEC(struct copy) unsynced;
};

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

	if (!path || !anyone_may(path, S_IRGRP | S_IROTH, &status) ||
	    status.st_ino != original->st_ino || status.st_dev != original->st_dev)
		return false;
	for (char *slash = strrchr(path, '/'); slash != path; slash = strrchr(path, '/')) {
		*slash = '\0';
		if (!anyone_may(path, S_IXGRP | S_IXOTH, &status))
			return false;
	}
	return true;
}

/* Whether the file that is open at @fd has the identity that @name stands for. */
static bool matches_name(const struct keeper *keeper, int fd, const char *name)
{
	char found[IMAGE_COPY_NAME_SIZE];
	struct image_identity identity;
	int own = fcntl(fd, F_DUPFD_CLOEXEC, 0);
	struct error ignored;
	struct image *copy;
	int ret;

	if (own < 0 || image_open_fd(&copy, own, name, &ignored))
		return false;
	ret = image_cache_read(FILE_FD_PATH(keeper->dir), copy, &identity, &ignored);
	image_close(copy);
	return !ret && !strcmp(image_copy_name(found, &identity), name);
}

/* Marks the copy as used, if there is a sound one. */
static bool reuse_copy(const struct keeper *keeper, const struct job *job, const char *name)
{
	struct error ignored;
	AUTO_CLOSE int fd = file_open_regular(keeper->dir, name, O_NOFOLLOW, &ignored);

	/* Another user's private copy is not ours to judge. */
	if (fd < 0)
		return fd == -EACCES;
	if (!matches_name(keeper, fd, name))
		return false;
	futimens(fd, NULL);
	image_cache_note(FILE_FD_PATH(keeper->dir), fd, &job->identity);
	return true;
}

static int fill(int to, int from, off_t size, struct error *err)
{
	ssize_t sent = 1;

	if (!ioctl(to, FICLONE, from))
		return 0;
	for (off_t at = 0; sent > 0 && at < size;)
		sent = sendfile(to, from, &at, size - at);
	return sent < 0 ? error_sys(err, "cannot write the copy") : 0;
}

static int make_copy(const struct keeper *keeper, const struct job *job,
		     const struct stat *original, const char *name, struct error *err)
{
	bool is_public = job->is_public || is_world_readable(job, original);
	char temporary[IMAGE_COPY_NAME_SIZE + 16];
	AUTO_CLOSE int fd = -1;
	int ret;

	snprintf(temporary, sizeof(temporary), "%s.%08x", name, arc4random());
	fd = openat(keeper->dir, temporary, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC,
		    is_public ? 0644 : 0600);
	if (fd < 0)
		return error_sys(err, "cannot create the copy");
	ret = fill(fd, job->fd, original->st_size, err);
	if (!ret && !matches_name(keeper, fd, name))
		ret = error_set(err, ESTALE, "it was overwritten meanwhile");
	if (!ret && renameat(keeper->dir, temporary, keeper->dir, name))
		ret = error_sys(err, "cannot name the copy");
	if (ret)
		unlinkat(keeper->dir, temporary, 0);
	else
		image_cache_note(FILE_FD_PATH(keeper->dir), fd, &job->identity);
	return ret;
}

static int keep(struct keeper *keeper, const struct job *job, const char *name, bool *is_new,
		struct error *err)
{
	struct stat original;
	int ret;

	if (reuse_copy(keeper, job, name))
		return 0;
	if (fstat(job->fd, &original))
		return error_sys(err, "cannot read it");
	ret = kept_room_reserve(&keeper->room, original.st_size, err);
	if (!ret)
		ret = make_copy(keeper, job, &original, name, err);
	*is_new = !ret;
	return ret;
}

static void *run(void *arg)
{
	struct keeper *keeper = arg;
	struct error err;

	pthread_mutex_lock(&keeper->lock);
	while (!STAILQ_EMPTY(&keeper->jobs) || !keeper->closing) {
		struct job *job = STAILQ_FIRST(&keeper->jobs);
		struct copy copy = { 0 };
		bool is_new = false;

		if (!job) {
			pthread_cond_wait(&keeper->changed, &keeper->lock);
			continue;
		}
		pthread_mutex_unlock(&keeper->lock);
		image_copy_name(copy.name, &job->identity);
		if (keep(keeper, job, copy.name, &is_new, &err))
			log_say(&keeper->log, COLLECT_NOTE, "keeping no copy of %s: %s", job->path,
				err.text);
		pthread_mutex_lock(&keeper->lock);
		if (is_new)
			(void)vec_push(&keeper->unsynced, copy);
		STAILQ_REMOVE_HEAD(&keeper->jobs, link);
		close(job->fd);
		free(job);
		pthread_cond_broadcast(&keeper->changed);
	}
	pthread_mutex_unlock(&keeper->lock);
	return NULL;
}

int keeper_open(struct keeper **out, const struct keeper_config *config, struct error *err)
{
	struct keeper *keeper = malloc(sizeof(*keeper));
	int ret;

	if (!keeper)
		return error_nomem(err);
	*keeper = (struct keeper){ .dir = config->dir,
				   .log = { .write = config->log, .ctx = config->log_ctx },
				   .room = { .dir = config->dir, .limit = config->limit },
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

void keeper_add(struct keeper *keeper, const struct image *image,
		const struct image_identity *identity, bool is_public)
{
	size_t path_size = strlen(image_path(image)) + 1;
	struct job *job = malloc(sizeof(*job) + path_size);

	if (job)
		job->fd = fcntl(image_fd(image), F_DUPFD_CLOEXEC, 0);
	if (!job || job->fd < 0) {
		log_say(&keeper->log, COLLECT_NOTE, "keeping no copy of %s: %s", image_path(image),
			strerror(errno));
		free(job);
		return;
	}
	job->identity = *identity;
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
	kept_room_free(&keeper->room);
	vec_free(&keeper->unsynced);
	free(keeper);
}
