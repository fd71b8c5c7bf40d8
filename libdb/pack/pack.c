/* Writes a pack. */
#include "libdb/pack/pack.h"

#include <archive.h>
#include <archive_entry.h>
#include <string.h>

#include "libdb/pack/frames.h"
#include "libutil/file.h"
#include "libutil/text.h"

#define CHUNK 65536

struct db_pack {
	struct archive *tar;
	struct archive_entry *entry;
	ZSTD_CCtx *stream;
	char *path;
	char *draft; /* NULL once it has been renamed */
	int fd;
	bool is_private;
	uint64_t bytes;
	uint64_t files;
};

static int write_failure(const struct db_pack *pack, struct error *err)
{
	int cause = archive_errno(pack->tar);

	return error_set(err, cause > 0 ? cause : EIO, "cannot write %s: %s", pack->path,
			 archive_error_string(pack->tar));
}

static la_ssize_t write_block(struct archive *tar, void *ctx, const void *data, size_t size)
{
	const struct db_pack *pack = ctx;
	int ret = db_frames_write(pack->stream, pack->fd, data, size, false);

	if (ret) {
		archive_set_error(tar, -ret, "%s", strerror(-ret));
		return -1;
	}
	return size;
}

static int begin_member(struct db_pack *pack, const char *name, const struct stat *status,
			struct error *err)
{
	archive_entry_clear(pack->entry);
	archive_entry_copy_pathname(pack->entry, name);
	archive_entry_set_mode(pack->entry, S_IFREG | (status->st_mode & S_IROTH ? 0644 : 0600));
	archive_entry_set_size(pack->entry, status->st_size);
	archive_entry_set_mtime(pack->entry, status->st_mtime, 0);
	return archive_write_header(pack->tar, pack->entry) ? write_failure(pack, err) : 0;
}

static int set_up(struct db_pack *pack, const char *path, struct error *err)
{
	struct stat status;

	/* Renaming over a device or a link would replace it. */
	if (!strcmp(path, "-") || (!lstat(path, &status) && !S_ISREG(status.st_mode))) {
		error_format(err, 0, "cannot write %s: it is not a regular file", path);
		error_remedy(err, "Name a new file: a pack goes through no link, pipe or device.");
		return -EEXIST;
	}
	if (file_check_replaceable(path, err))
		return -EEXIST;
	pack->tar = archive_write_new();
	pack->entry = archive_entry_new();
	pack->stream = db_frames_begin();
	pack->path = strdup(path);
	pack->draft = text_format("%s.XXXXXX", path);
	if (!pack->tar || !pack->entry || !pack->stream || !pack->path || !pack->draft)
		return error_nomem(err);
	pack->fd = mkostemp(pack->draft, O_CLOEXEC);
	if (pack->fd < 0)
		return error_sys(err, "cannot create %s", path);
	/* GNU tar's names are bytes, as paths are; pax would want them in a known encoding. */
	if (archive_write_set_format_gnutar(pack->tar) ||
	    archive_write_open(pack->tar, pack, NULL, write_block, NULL))
		return write_failure(pack, err);
	return begin_member(pack, DB_PACK_MARK DB_PACK_VERSION,
			    &(struct stat){ .st_mode = S_IROTH }, err);
}

int db_pack_create(struct db_pack **out, const char *path, struct error *err)
{
	struct db_pack *pack = calloc(1, sizeof(*pack));
	int ret;

	if (!pack)
		return error_nomem(err);
	pack->fd = -1;
	ret = set_up(pack, path, err);
	if (ret)
		db_pack_free(pack);
	else
		*out = pack;
	return ret;
}

static int copy_member(struct db_pack *pack, int fd, const char *origin, off_t size,
		       struct error *err)
{
	char chunk[CHUNK];

	for (off_t done = 0; done < size;) {
		ssize_t got = pread(fd, chunk, MIN(size - done, CHUNK), done);

		if (got < 0)
			return error_sys(err, "cannot read %s", origin);
		if (!got)
			return error_set(err, EIO, "%s shrank while it was being read", origin);
		if (archive_write_data(pack->tar, chunk, got) != got)
			return write_failure(pack, err);
		done += got;
	}
	return 0;
}

int db_pack_add(struct db_pack *pack, int fd, const char *origin, const char *name,
		struct error *err)
{
	struct stat status;
	int ret;

	if (fstat(fd, &status))
		return error_sys(err, "cannot read %s", origin);
	pack->bytes += status.st_size;
	pack->files++;
	if (pack->bytes > DB_PACK_MAX_BYTES || pack->files > DB_PACK_MAX_FILES) {
		error_format(err, 0, "cannot add %s: a pack holds at most %llu GB and %d files",
			     origin, DB_PACK_MAX_BYTES >> 30, DB_PACK_MAX_FILES);
		error_remedy(err, "Choose fewer images, or use --output-directory.");
		return -EFBIG;
	}
	if (!(status.st_mode & S_IROTH))
		pack->is_private = true;
	ret = begin_member(pack, name, &status, err);
	if (ret)
		return ret;
	return copy_member(pack, fd, origin, status.st_size, err);
}

int db_pack_finish(struct db_pack *pack, struct error *err)
{
	mode_t mask = umask(0);
	int ret;

	umask(mask);
	if (archive_write_close(pack->tar))
		return write_failure(pack, err);
	ret = db_frames_write(pack->stream, pack->fd, NULL, 0, true);
	if (ret)
		return error_set(err, -ret, "cannot write %s: %s", pack->path, strerror(-ret));
	if (fchmod(pack->fd, (pack->is_private ? 0600 : 0666) & ~mask) ||
	    rename(pack->draft, pack->path))
		return error_sys(err, "cannot write %s", pack->path);
	free(pack->draft);
	pack->draft = NULL;
	return 0;
}

void db_pack_free(struct db_pack *pack)
{
	if (!pack)
		return;
	archive_write_free(pack->tar);
	archive_entry_free(pack->entry);
	ZSTD_freeCCtx(pack->stream);
	if (pack->fd >= 0) {
		close(pack->fd);
		if (pack->draft)
			unlink(pack->draft);
	}
	free(pack->draft);
	free(pack->path);
	free(pack);
}
