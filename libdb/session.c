/* Finds a session and reads its parts, while other commands may be renaming it. */
#include "libdb/session.h"

#include <libgen.h>
#include <string.h>
#include <sys/sysmacros.h>

#include "libdb/part.h"
#include "libutil/file.h"
#include "libutil/text.h"

/* A session may be renamed again while it is being sought. */
#define SEARCHES 3

int db_session_identify(int dir, const char *path, struct db_session_id *id)
{
	struct statx status;

	if (statx(dir, path, AT_EMPTY_PATH, STATX_TYPE | STATX_INO | STATX_BTIME, &status))
		return -errno;
	if (!S_ISDIR(status.stx_mode))
		return -ENOTDIR;
	*id = (struct db_session_id){
		.device = makedev(status.stx_dev_major, status.stx_dev_minor),
		.inode = status.stx_ino,
	};
	if (status.stx_mask & STATX_BTIME)
		id->birth_ns = status.stx_btime.tv_sec * NS_PER_SEC + status.stx_btime.tv_nsec;
	return 0;
}

bool db_session_is_same(const struct db_session_id *a, const struct db_session_id *b)
{
	return a->device == b->device && a->inode == b->inode && a->birth_ns == b->birth_ns;
}

/* A descriptor or a negative errno, which is -ENOENT if another session has the name. */
static int open_if_same(int dir, const char *name, const struct db_session_id *wanted)
{
	int fd = openat(dir, name, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	struct db_session_id id = { 0 };

	if (fd < 0)
		return -errno;
	if (!db_session_identify(fd, "", &id) && db_session_is_same(&id, wanted))
		return fd;
	close(fd);
	return -ENOENT;
}

struct search {
	const struct db_session_id *id;
	int found;
};

static int try_entry(int dir, const char *name, void *ctx, struct error *err)
{
	struct search *search = ctx;

	/* A session is hidden before it is deleted. */
	if (search->found < 0 && *name != '.')
		search->found = open_if_same(dir, name, search->id);
	return 0;
}

int db_session_open(const char *path, const struct db_session_id *id, struct error *err)
{
	struct search search = { .id = id, .found = open_if_same(AT_FDCWD, path, id) };
	AUTO_FREE char *copy = NULL;
	const char *parent;

	if (search.found >= 0)
		return search.found;
	if (search.found != -ENOENT) {
		error_format(err, -search.found, "cannot read the folder %s", path);
		if (search.found == -EACCES)
			error_remedy(err,
				     "Run as the user who recorded it, or join the group opscope.");
		return search.found;
	}
	copy = strdup(path);
	if (!copy)
		return error_nomem(err);
	parent = dirname(copy);
	for (int i = 0; i < SEARCHES && search.found < 0; i++)
		file_for_each(AT_FDCWD, parent, try_entry, &search, err);
	if (search.found < 0)
		return error_set(err, ENOENT, "the session %s was deleted while it was being read",
				 path);
	return search.found;
}

int db_session_use_file(int dir, const char *path, const char *name, db_path_fn use, void *ctx,
			struct error *err)
{
	AUTO_FREE char *renamed = NULL;
	int ret = -ENOENT;

	for (int i = 0; i < SEARCHES && path; i++) {
		AUTO_FREE char *file = text_format("%s/%s", path, name);

		if (!file)
			return error_nomem(err);
		ret = use(file, ctx, err);
		if (ret != -ENOENT || faccessat(dir, name, F_OK, 0))
			break;
		free(renamed);
		renamed = realpath(FILE_FD_PATH(dir), NULL);
		path = renamed;
	}
	return ret;
}

struct walk {
	const char *path;
	unsigned int flags;
	db_part_fn visit;
	void *ctx;
	struct db_part *part;
};

static int open_part(const char *path, void *ctx, struct error *err)
{
	struct walk *walk = ctx;

	return db_part_open(&walk->part, path, walk->flags, err);
}

static int visit_entry(int dir, const char *name, void *ctx, struct error *err)
{
	struct walk *walk = ctx;
	int ret;

	if (!text_ends_with(name, DB_PART_SUFFIX))
		return 0;
	ret = db_session_use_file(dir, walk->path, name, open_part, walk, err);
	/* A recording that fails to start takes its part away again. */
	if (ret == -ENOENT || (ret == -EPROTO && (walk->flags & DB_SALVAGE)))
		return 0;
	if (ret)
		return ret;
	ret = walk->visit(walk->part, walk->ctx, err);
	db_part_free(walk->part);
	return ret;
}

int db_session_for_each_part(int dir, const char *path, unsigned int flags, db_part_fn visit,
			     void *ctx, struct error *err)
{
	struct walk walk = { .path = path, .flags = flags, .visit = visit, .ctx = ctx };

	return file_for_each(dir, ".", visit_entry, &walk, err);
}

void db_advise_on_folder(int code, struct error *err)
{
	switch (-code) {
	case ENOSPC:
	case EDQUOT:
		error_remedy(err, "Free some space, or choose another disk with --session-dir.");
		break;
	case EFBIG:
		error_remedy(err,
			     "Raise the limit on file size (ulimit -f), or record less at a time.");
		break;
	case EMFILE:
	case ENFILE:
		error_remedy(err, "Raise the limit on open files (ulimit -n).");
		break;
	case EACCES:
	case EPERM:
		error_remedy(
			err,
			"Check who owns it, or choose a folder that you can write to with --session-dir.");
		break;
	case ENOMEM:
		break;
	default:
		error_remedy(err, "Choose a folder that you can write to with --session-dir.");
	}
}
