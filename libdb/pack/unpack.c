/* Unpacks a pack, which anyone may have made.
 *
 * Members go first into a new, private folder. Only regular files with plain relative names are
 * created there, so no path in it can lead outside. Once all is read, they are moved into place.
 */
#include <archive.h>
#include <archive_entry.h>
#include <string.h>
#include <sys/statvfs.h>

#include "libdb/pack/pack.h"
#include "libdb/recording.h"
#include "libutil/file.h"
#include "libutil/text.h"

#define READ_BLOCK 65536
#define MAX_FOLDER_DEPTH 256

struct unpacking {
	struct archive *tar;
	const char *staging;
	bool append;
	bool has_samples;
	uint64_t bytes;
	uint64_t files;
};

static int read_failure(struct archive *tar, struct error *err)
{
	return error_set(err, EBADMSG, "it is damaged or cut short (%s)",
			 archive_error_string(tar) ?: "no more is known");
}

/* Reads the first member. -EPROTO if the file is no pack, -ENOTSUP if it is of a later kind. */
static int open_pack(struct archive *tar, int fd, struct error *err)
{
	struct archive_entry *entry;
	const char *name = NULL;

	if (!tar)
		return error_nomem(err);
	archive_read_support_filter_zstd(tar);
	archive_read_support_format_tar(tar);
	if (!archive_read_open_fd(tar, fd, READ_BLOCK) && !archive_read_next_header(tar, &entry))
		name = archive_entry_pathname(entry);
	if (!name || !text_starts_with(name, DB_PACK_MARK))
		return error_set(err, EPROTO, "it is not a file that oparchive --pack wrote");
	if (strcmp(name, DB_PACK_MARK DB_PACK_VERSION)) {
		error_format(err, 0, "a later release of opscope wrote it");
		error_remedy(err, "Upgrade opscope.");
		return -ENOTSUP;
	}
	return 0;
}

bool db_is_pack(const char *path)
{
	struct error ignored;
	AUTO_CLOSE int fd = file_open_regular(AT_FDCWD, path, 0, &ignored);
	struct archive *tar;
	int ret;

	if (fd < 0)
		return false;
	tar = archive_read_new();
	ret = open_pack(tar, fd, &ignored);
	archive_read_free(tar);
	return !ret || ret == -ENOTSUP;
}

static bool is_allowed_name(const char *name)
{
	size_t depth = 0;

	for (const char *at = name; (at = strchr(at, '/')); at++)
		depth++;
	return (text_starts_with(name, DB_PACK_SESSION "/") ||
		text_starts_with(name, DB_BINARIES "/")) &&
	       depth <= MAX_FOLDER_DEPTH && file_path_is_plain(name);
}

static int check_member(struct unpacking *job, struct archive_entry *entry, struct error *err)
{
	const char *name = archive_entry_pathname(entry) ?: "";
	uint64_t size = archive_entry_size(entry);
	struct statvfs disk;

	if (archive_entry_filetype(entry) != AE_IFREG || archive_entry_hardlink(entry))
		return error_set(err, EBADMSG, "its member %s is not a regular file", name);
	if (!is_allowed_name(name))
		return error_set(err, EBADMSG, "its member %s lies outside the session", name);
	if (size > DB_PACK_MAX_BYTES - job->bytes || ++job->files > DB_PACK_MAX_FILES)
		return error_set(err, EFBIG, "it holds over %llu GB or %d files",
				 DB_PACK_MAX_BYTES >> 30, DB_PACK_MAX_FILES);
	if (!statvfs(job->staging, &disk) && disk.f_blocks && size / disk.f_frsize > disk.f_bavail)
		return error_set(err, ENOSPC, "the disk has no room for its member %s", name);
	/* Their names are the same in every recording, so they would clash. */
	if (job->append && text_starts_with(name, DB_PACK_SESSION "/{"))
		return error_set(err, EEXIST, "OProfile's sample files cannot be appended");
	job->bytes += size;
	job->has_samples |= text_starts_with(name, DB_PACK_SESSION "/");
	return 0;
}

static int extract_member(const struct unpacking *job, struct archive_entry *entry,
			  struct error *err)
{
	const char *name = archive_entry_pathname(entry);
	struct timespec mtime = { .tv_sec = archive_entry_mtime(entry) };
	AUTO_FREE char *path = text_format("%s/%s", job->staging, name);
	AUTO_CLOSE int fd = -1;

	if (!path)
		return error_nomem(err);
	fd = file_create(path, O_EXCL, archive_entry_perm(entry) & S_IROTH ? 0666 : 0600, err);
	if (fd < 0)
		return fd;
	if (archive_read_data_into_fd(job->tar, fd))
		return error_set(err, EBADMSG, "cannot extract %s: %s", name,
				 archive_error_string(job->tar) ?: "it is damaged");
	/* It is all that identifies a binary that OProfile sampled. */
	if (futimens(fd, (struct timespec[]){ mtime, mtime }))
		return error_sys(err, "cannot set the time of %s", name);
	return 0;
}

static int extract_all(struct unpacking *job, struct error *err)
{
	struct archive_entry *entry;
	int state;

	while ((state = archive_read_next_header(job->tar, &entry)) == ARCHIVE_OK) {
		int ret = check_member(job, entry, err) ?: extract_member(job, entry, err);

		if (ret)
			return ret;
	}
	if (state != ARCHIVE_EOF)
		return read_failure(job->tar, err);
	return job->has_samples ? 0 : error_set(err, EBADMSG, "it holds no session");
}

/* Moves @name into the folder *@ctx. Folders are merged; a file that is there already stays. */
static int move_entry(int from, const char *name, void *ctx, struct error *err)
{
	int to = *(int *)ctx;
	AUTO_CLOSE int inner = -1;
	struct stat status;

	if (fstatat(to, name, &status, AT_SYMLINK_NOFOLLOW))
		return renameat(from, name, to, name) ? error_sys(err, "cannot store %s", name) : 0;
	if (fstatat(from, name, &status, 0) || !S_ISDIR(status.st_mode))
		return 0;
	inner = openat(to, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	if (inner < 0)
		return error_sys(err, "cannot add to the folder %s", name);
	return file_for_each(from, name, move_entry, &inner, err);
}

static int move_into_place(const struct unpacking *job, const char *session_dir, struct error *err)
{
	AUTO_CLOSE int from = open(job->staging, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	AUTO_CLOSE int top = open(session_dir, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	AUTO_CLOSE int session = -1;
	int ret = 0;

	if (from < 0 || top < 0)
		return error_sys(err, "cannot open %s", session_dir);
	if (!faccessat(from, DB_BINARIES, F_OK, 0))
		ret = move_entry(from, DB_BINARIES, &top, err);
	if (ret)
		return ret;
	session = db_session_begin(session_dir, job->append, err);
	if (session < 0)
		return session;
	return file_for_each(from, DB_PACK_SESSION, move_entry, &session, err);
}

static int unpack_through_staging(struct unpacking *job, const char *session_dir, struct error *err)
{
	AUTO_FREE char *staging = text_format("%s/.unpacking-XXXXXX", session_dir);
	int ret = staging ? file_make_dirs(session_dir, 0777, err) : error_nomem(err);
	struct error ignored;

	if (ret)
		return ret;
	if (!mkdtemp(staging))
		return error_sys(err, "cannot write in %s", session_dir);
	job->staging = staging;
	ret = extract_all(job, err) ?: move_into_place(job, session_dir, err);
	file_remove_tree(AT_FDCWD, staging, &ignored);
	return ret;
}

int db_unpack(const char *path, const char *session_dir, bool append, struct error *err)
{
	AUTO_CLOSE int fd = file_open_regular(AT_FDCWD, path, 0, err);
	struct unpacking job = { .append = append };
	int ret;

	if (fd < 0)
		return fd;
	job.tar = archive_read_new();
	ret = open_pack(job.tar, fd, err) ?: unpack_through_staging(&job, session_dir, err);
	archive_read_free(job.tar);
	if (ret)
		error_prefix(err, "cannot unpack %s", path);
	return ret;
}
