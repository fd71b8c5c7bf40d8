/* The life of a writer's file: it is created, synced, restored, and at last sealed or discarded. */
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

#include "libdb/session.h"
#include "libdb/writer_internal.h"
#include "libutil/file.h"

#define FIRST_CAPACITY 1024
/* A smaller file stays plain: it would gain little, and salvage finer that way. */
#define SEAL_FROM_UNITS 1024

int db_writer_create_beside(const struct db_writer *writer, const char *suffix)
{
	char name[NAME_MAX + 1];
	struct stat status;
	int fd;

	snprintf(name, sizeof(name), "%s%s", writer->name, suffix);
	if (fstat(writer->fd, &status))
		return -errno;
	fd = openat(writer->dir, name, O_WRONLY | O_APPEND | O_CREAT | O_EXCL | O_CLOEXEC,
		    status.st_mode & 0666);
	return fd < 0 ? -errno : fd;
}

void db_writer_remove_beside(const struct db_writer *writer, const char *suffix)
{
	char name[NAME_MAX + 1];

	snprintf(name, sizeof(name), "%s%s", writer->name, suffix);
	unlinkat(writer->dir, name, 0);
}

int db_writer_sync(struct db_writer *writer, struct error *err)
{
	db_writer_commit(writer);
	if (fdatasync(writer->fd) || (!writer->durable && fsync(writer->dir) && errno != EINVAL))
		return error_sys(err, "cannot write the sample file %s to disk", writer->name);
	/* This may reach the disk later: the copy there already has the committed length. */
	writer->durable = writer->committed;
	db_writer_publish(writer, writer->capacity);
	return 0;
}

static void close_file(const struct db_writer *writer)
{
	if (writer->base)
		munmap(writer->base, db_writer_file_size(writer->capacity));
	cleanup_close(&writer->fd);
	cleanup_close(&writer->dir);
}

static void release(struct db_writer *writer)
{
	close_file(writer);
	free(writer);
}

static struct db_writer *allocate(void)
{
	struct db_writer *writer = calloc(1, sizeof(*writer));

	if (writer) {
		writer->dir = writer->fd = -1;
		writer->used = writer->committed = DB_FIRST_ID;
	}
	return writer;
}

int db_writer_create_in_memory(struct db_writer **out, struct error *err)
{
	*out = allocate();
	if (*out && !db_writer_resize(*out, FIRST_CAPACITY))
		return 0;
	free(*out);
	*out = NULL;
	return error_nomem(err);
}

/* In order of time; the random end keeps apart writers that share the folder, with no lock. */
static void choose_name(char *name, size_t size)
{
	uint64_t now = clock_ns(CLOCK_REALTIME);
	time_t seconds = now / NS_PER_SEC;
	struct tm utc;
	size_t length = strftime(name, size, "%Y%m%dT%H%M%S", gmtime_r(&seconds, &utc));

	snprintf(name + length, size - length, ".%03u-%08x" DB_PART_SUFFIX,
		 (unsigned int)(now % NS_PER_SEC / NS_PER_MS), arc4random());
}

pid_t db_writer_find(int dir, const char *name)
{
	struct flock lock = { .l_type = F_RDLCK, .l_start = DB_LOCK_OFFSET };
	struct error ignored;
	AUTO_CLOSE int fd = file_open_regular(dir, name, O_NOFOLLOW, &ignored);

	if (fd < 0 || fcntl(fd, F_OFD_GETLK, &lock) || lock.l_type == F_UNLCK)
		return 0;
	return MAX(lock.l_start - DB_LOCK_OFFSET, 0);
}

/* Opens writer->dir and, under the name @hidden, writer->fd. */
static int create_file(struct db_writer *writer, int dir, const char *hidden, struct error *err)
{
	struct flock lock = { .l_type = F_WRLCK, .l_start = DB_LOCK_OFFSET + getpid(), .l_len = 1 };
	int ret;

	writer->dir = openat(dir, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (writer->dir >= 0)
		writer->fd =
			openat(dir, hidden, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, writer->mode);
	if (writer->fd < 0) {
		ret = error_sys(err, "cannot create the sample file %s", writer->name);
		db_advise_on_folder(ret, err);
		return ret;
	}
	/* A file system with no locks must not prevent recording. */
	fcntl(writer->fd, F_OFD_SETLK, &lock);
	return 0;
}

/* Gives @writer, which has only its name, a file. That starts as a copy of @original unless that
 * is NULL. Frees @writer on failure.
 */
static int open_part(struct db_writer *writer, int dir, const struct db_writer *original,
		     struct error *err)
{
	char hidden[sizeof(writer->name) + 8];
	int ret;

	/* Readers must not find it before it has a header. */
	snprintf(hidden, sizeof(hidden), "%s.new", writer->name);
	ret = create_file(writer, dir, hidden, err);
	if (ret)
		goto release_writer;
	writer->failure = db_writer_resize(writer, original ? original->capacity : FIRST_CAPACITY);
	if (!writer->failure && original) {
		memcpy(writer->base, original->base, db_writer_file_size(original->capacity));
		writer->used = original->used;
		writer->committed = original->committed;
		writer->meta_serial = original->meta_serial;
		db_writer_publish(writer, writer->capacity);
	}
	if (!writer->failure && renameat(dir, hidden, dir, writer->name))
		writer->failure = -errno;
	ret = db_writer_error(writer, err);
	if (!ret)
		return 0;

	unlinkat(dir, hidden, 0);
release_writer:
	release(writer);
	return ret;
}

static int create(struct db_writer **out, int dir, mode_t mode, struct error *err)
{
	struct db_writer *writer = allocate();
	int ret;

	if (!writer)
		return error_nomem(err);
	choose_name(writer->name, sizeof(writer->name));
	writer->mode = mode;
	ret = open_part(writer, dir, NULL, err);
	if (!ret)
		*out = writer;
	return ret;
}

int db_writer_create(struct db_writer **out, int dir, struct error *err)
{
	return create(out, dir, 0666, err);
}

int db_writer_create_private(struct db_writer **out, int dir, struct error *err)
{
	return create(out, dir, 0600, err);
}

bool db_writer_is_watched(const struct db_writer *writer)
{
	struct flock lock = { .l_type = F_WRLCK, .l_start = DB_WATCH_OFFSET, .l_len = 1 };

	return !fcntl(writer->fd, F_OFD_GETLK, &lock) && lock.l_type != F_UNLCK;
}

bool db_writer_is_lost(const struct db_writer *writer)
{
	struct stat own, named;

	if (fstat(writer->fd, &own))
		return false;
	/* NFS gives an open file another name in place of deleting it. */
	if (fstatat(writer->dir, writer->name, &named, AT_SYMLINK_NOFOLLOW))
		return errno == ENOENT;
	return own.st_ino != named.st_ino;
}

int db_writer_restore(struct db_writer *writer, int dir, struct error *err)
{
	struct db_writer *copy = allocate();
	int ret;

	if (!copy)
		return error_nomem(err);
	memcpy(copy->name, writer->name, sizeof(copy->name));
	copy->mode = writer->mode;
	ret = open_part(copy, dir, writer, err);
	if (ret)
		return ret;
	close_file(writer);
	*writer = *copy;
	free(copy);
	return 0;
}

static bool write_sealed(const struct db_writer *writer, int fd)
{
	struct db_header header[DB_FIRST_ID] = {
		{ .form = DB_FORM_GROUPED, .committed = writer->used, .durable = writer->used }
	};

	db_header_finish(&header[0]);
	header[1] = header[0];
	/* What a sync made safe must be as safe in the file that replaces it. */
	return !file_write_all(fd, header, sizeof(header)) &&
	       !db_seal_write(fd, writer->base, writer->used) &&
	       !(writer->durable && fdatasync(fd));
}

static bool seal(const struct db_writer *writer)
{
	char hidden[sizeof(writer->name) + 8];
	AUTO_CLOSE int fd = -1;
	struct stat status;

	snprintf(hidden, sizeof(hidden), "%s.new", writer->name);
	/* The part may be private, so nobody else can open this before it has the same mode. */
	fd = openat(writer->dir, hidden, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	if (fd < 0)
		return false;
	/* A part that was deleted meanwhile stays deleted. */
	if (write_sealed(writer, fd) && !fstat(writer->fd, &status) && status.st_nlink &&
	    !fchmod(fd, status.st_mode & 0777) &&
	    !renameat(writer->dir, hidden, writer->dir, writer->name))
		return true;
	unlinkat(writer->dir, hidden, 0);
	return false;
}

static void drop_table(struct db_writer *writer)
{
	writer->durable = writer->used;
	db_writer_publish(writer, 0);
	/* Should this fail, the file is merely longer than it need be. */
	(void)!ftruncate(writer->fd, (off_t)writer->used * DB_UNIT);
}

void db_writer_close(struct db_writer *writer)
{
	struct error ignored;

	if (!writer)
		return;
	db_writer_commit(writer);
	if (writer->fd >= 0 && (writer->used < SEAL_FROM_UNITS || !seal(writer))) {
		if (writer->durable)
			db_writer_sync(writer, &ignored);
		drop_table(writer);
	}
	release(writer);
}

void db_writer_discard(struct db_writer *writer)
{
	if (!writer)
		return;
	if (writer->fd >= 0)
		unlinkat(writer->dir, writer->name, 0);
	release(writer);
}

int db_writer_to_part(struct db_writer *writer, const char *name, struct db_part **out,
		      struct error *err)
{
	uint32_t count = writer->used;
	void *units = writer->failure ? NULL : malloc((size_t)count * DB_UNIT);

	if (units)
		memcpy(units, writer->base, (size_t)count * DB_UNIT);
	release(writer);
	return units ? db_part_adopt(out, units, count, name, err) : error_nomem(err);
}
