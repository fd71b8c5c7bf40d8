/* Unpacks a pack, which anyone may have made.
 *
 * Members go first into a new, private folder. Only regular files with plain relative names are
 * created there, so no path in it can lead outside. Once all is read, they are moved into place.
 */
#include <archive.h>
#include <archive_entry.h>
#include <string.h>
#include <sys/statvfs.h>

#include "libdb/pack/frames.h"
#include "libdb/pack/kept.h"
#include "libdb/pack/pack.h"
#include "libdb/recording.h"
#include "libdb/staging.h"
#include "libutil/file.h"
#include "libutil/intern.h"
#include "libutil/text.h"

#define READ_BLOCK 65536
#define MAX_FOLDER_DEPTH 256
/* How much tar may pad its stream after the last member. */
#define MAX_PADDING (16 << 20)

struct unpacking {
	struct archive *tar;
	int fd;
	const char *staging;
	bool append;
	bool has_samples;
	uint64_t bytes;
	uint64_t files;
	struct intern binaries; /* their names beneath DB_BINARIES, each with its NUL */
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

	for (const char *at = strchr(name, '/'); at; at = strchr(at + 1, '/'))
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
	job->files++;
	if (size > DB_PACK_MAX_BYTES - job->bytes || job->files > DB_PACK_MAX_FILES)
		return error_set(err, EFBIG, "it holds over %llu GB or %d files",
				 DB_PACK_MAX_BYTES >> 30, DB_PACK_MAX_FILES);
	if (!statvfs(job->staging, &disk) && disk.f_blocks && size / disk.f_frsize > disk.f_bavail)
		return error_set(err, ENOSPC, "the disk has no room for its member %s", name);
	/* Their names are the same in every recording, so they would clash. */
	if (job->append && text_starts_with(name, DB_PACK_SESSION "/{"))
		return error_set(err, EEXIST, "OProfile's sample files cannot be appended");
	job->bytes += size;
	if (text_starts_with(name, DB_PACK_SESSION "/"))
		job->has_samples = true;
	else if (!intern_string(&job->binaries, name + strlen(DB_BINARIES "/")))
		return error_nomem(err);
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
	for (;;) {
		struct archive_entry *entry;
		int ret, state = archive_read_next_header(job->tar, &entry);

		if (state == ARCHIVE_EOF)
			break;
		if (state != ARCHIVE_OK)
			return read_failure(job->tar, err);
		ret = check_member(job, entry, err);
		if (!ret)
			ret = extract_member(job, entry, err);
		if (ret)
			return ret;
	}
	if (!job->has_samples)
		return error_set(err, EBADMSG, "it holds no session");
	return db_frames_check(job->fd, archive_filter_bytes(job->tar, 0) + MAX_PADDING, err);
}

static int set_apart(const char *staging, int from, const char *name, struct error *err)
{
	AUTO_FREE char *path =
		text_format("%s/" DB_PACK_SESSION "/" DB_BINARIES "/%s", staging, name);
	AUTO_CLOSE int placeholder = -1;

	if (!path)
		return error_nomem(err);
	placeholder = file_create(path, O_TRUNC, 0600, err);
	if (placeholder < 0)
		return placeholder;
	if (renameat(from, name, AT_FDCWD, path))
		return error_sys(err, "cannot store %s", name);
	return 0;
}

static int open_folder(const char *dir, const char *name)
{
	AUTO_FREE char *path = text_format("%s/%s", dir, name);

	return path ? open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC) : -1;
}

/* Leaves among the staged binaries only those that are to be shared. */
static int sort_binaries(const struct unpacking *job, const char *session_dir, struct error *err)
{
	AUTO_CLOSE int from = open_folder(job->staging, DB_BINARIES);
	AUTO_CLOSE int binaries = open_folder(session_dir, DB_BINARIES);
	AUTO_CLOSE int session = job->append ? open_folder(session_dir, DB_PACK_SESSION) : -1;
	const struct db_kept_target target = { .binaries = binaries,
					       .session = session,
					       .has_parts = session >= 0 };

	for (uint32_t i = 0; binaries >= 0 && i < intern_count(&job->binaries); i++) {
		const char *name = intern_key(&job->binaries, i);
		enum db_kept_fate fate;
		int ret = db_kept_decide(from, name, &target, &fate, err);

		if (!ret && fate == DB_KEPT_APART)
			ret = set_apart(job->staging, from, name, err);
		if (ret)
			return ret;
		if (fate == DB_KEPT_DROP)
			unlinkat(from, name, 0);
	}
	return 0;
}

/* When a file takes the place of one that is there already. */
enum replacing {
	NEVER,
	IF_LATER, /* for sources: reports warn of one that is later than a build, but not of an earlier */
	ALWAYS,
};

struct target {
	int dir;
	enum replacing replaces;
};

static int rename_entry(int from, const char *name, int to, struct error *err)
{
	return renameat(from, name, to, name) ? error_sys(err, "cannot store %s", name) : 0;
}

/* Moves @name into the struct target at @ctx. Folders are merged. */
static int move_entry(int from, const char *name, void *ctx, struct error *err)
{
	const struct target *target = ctx;
	enum replacing replaces = target->replaces;
	int to = target->dir;
	AUTO_CLOSE int inner = -1;
	struct stat arriving, present;

	if (fstatat(to, name, &present, AT_SYMLINK_NOFOLLOW))
		return rename_entry(from, name, to, err);
	if (fstatat(from, name, &arriving, 0))
		return error_sys(err, "cannot store %s", name);
	if (!S_ISDIR(arriving.st_mode)) {
		if (replaces == ALWAYS ||
		    (replaces == IF_LATER && arriving.st_mtime > present.st_mtime))
			return rename_entry(from, name, to, err);
		return 0;
	}
	if (replaces == NEVER && !strcmp(name, DB_SOURCE_COPIES))
		replaces = IF_LATER;
	inner = openat(to, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	if (inner < 0)
		return error_sys(err, "cannot add to the folder %s", name);
	return file_for_each(from, name, move_entry,
			     &(struct target){ .dir = inner, .replaces = replaces }, err);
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
		ret = move_entry(from, DB_BINARIES,
				 &(struct target){ .dir = top, .replaces = ALWAYS }, err);
	if (ret)
		return ret;
	session = db_session_begin(session_dir, job->append, err);
	if (session < 0)
		return session;
	return file_for_each(from, DB_PACK_SESSION, move_entry, &(struct target){ .dir = session },
			     err);
}

static int unpack_through_staging(struct unpacking *job, const char *session_dir, struct error *err)
{
	struct db_staging staging;
	int ret = db_staging_create(&staging, session_dir, err);

	if (ret)
		return ret;
	job->staging = staging.path;
	ret = extract_all(job, err);
	if (ret == -EBADMSG)
		error_remedy(err, "Copy the pack again, or make it anew with oparchive --pack.");
	if (!ret)
		ret = sort_binaries(job, session_dir, err);
	if (!ret)
		ret = move_into_place(job, session_dir, err);
	db_staging_remove(&staging);
	return ret;
}

int db_unpack(const char *path, const char *session_dir, bool append, struct error *err)
{
	AUTO_CLOSE int fd = file_open_regular(AT_FDCWD, path, 0, err);
	struct unpacking job = { .fd = fd, .append = append };
	int ret;

	if (fd < 0)
		return fd;
	job.tar = archive_read_new();
	ret = open_pack(job.tar, fd, err);
	if (!ret)
		ret = unpack_through_staging(&job, session_dir, err);
	archive_read_free(job.tar);
	intern_free(&job.binaries);
	if (ret)
		error_prefix(err, "cannot unpack %s", path);
	return ret;
}
