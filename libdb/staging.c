/* Makes an import's folder, and sweeps away those of imports that were killed. */
#include "libdb/staging.h"

#include <sys/file.h>

#include "libutil/file.h"
#include "libutil/text.h"

#define PREFIX ".import-"
/* A newer folder may be one whose import has yet to lock it. */
#define LEAST_AGE_SECONDS 60

static int remove_if_abandoned(int parent, const char *name, void *ctx, struct error *err)
{
	AUTO_CLOSE int dir = -1;
	struct stat status;

	if (!text_starts_with(name, PREFIX))
		return 0;
	dir = openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	if (dir < 0 || fstat(dir, &status) || status.st_mtime + LEAST_AGE_SECONDS > time(NULL))
		return 0;
	if (!flock(dir, LOCK_EX | LOCK_NB))
		file_remove_tree(parent, name, err);
	return 0;
}

int db_staging_create(struct db_staging *staging, const char *session_dir, struct error *err)
{
	AUTO_FREE char *path = text_format("%s/" PREFIX "XXXXXX", session_dir);
	struct error ignored;
	int ret;

	if (!path)
		return error_nomem(err);
	ret = file_make_dirs(session_dir, 0777, err);
	if (ret)
		return ret;
	file_for_each(AT_FDCWD, session_dir, remove_if_abandoned, NULL, &ignored);
	if (!mkdtemp(path))
		return error_sys(err, "cannot write in %s", session_dir);
	staging->dir = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (staging->dir < 0) {
		ret = error_sys(err, "cannot open %s", path);
		rmdir(path);
		return ret;
	}
	/* Where there are no locks, no other import gets one either. */
	flock(staging->dir, LOCK_SH);
	staging->path = path;
	path = NULL;
	return 0;
}

void db_staging_remove(struct db_staging *staging)
{
	struct error ignored;

	file_remove_tree(AT_FDCWD, staging->path, &ignored);
	close(staging->dir);
	free(staging->path);
}
