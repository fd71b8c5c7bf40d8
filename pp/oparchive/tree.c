/* Writes the files of an archive into a folder. */
#include <limits.h>
#include <sys/sendfile.h>

#include "libdb/recording.h"
#include "pp/oparchive/archive.h"
#include "libutil/file.h"
#include "libutil/text.h"

/* Whether @path is the folder @top, or lies beneath it. */
static bool is_within(const char *path, const char *top)
{
	AUTO_FREE char *real = realpath(path, NULL);

	for (char *slash = real ? strrchr(real, '/') : NULL; slash; slash = strrchr(real, '/')) {
		if (file_is_same(real, top))
			return true;
		*slash = '\0';
	}
	return false;
}

int pp_tree_clear_session(const char *dir, const char *name, const char *session, struct error *err)
{
	AUTO_FREE char *path = must(text_format("%s/%s", dir, name));
	int ret;

	if (is_within(session, path)) {
		error_format(err, 0, "cannot archive %s onto itself", session);
		error_remedy(err, "Choose another --output-directory.");
		return -EEXIST;
	}
	ret = db_session_check_idle(AT_FDCWD, path, err);
	if (ret)
		return ret;
	return file_remove_tree(AT_FDCWD, path, err);
}

bool pp_tree_has_other_file(const char *dir, const char *name, int fd)
{
	AUTO_FREE char *path = must(text_format("%s/%s", dir, name));
	struct error ignored;
	AUTO_CLOSE int present = file_open_regular(AT_FDCWD, path, 0, &ignored);

	return present >= 0 && !file_has_same_bytes(present, fd);
}

/* What is at @path stays until its successor is whole. */
static int copy(int from, const struct stat *status, const char *path, struct error *err)
{
	AUTO_FREE char *unfinished =
		must(text_format("%.*s.%08x" DB_UNFINISHED_SUFFIX, (int)(basename(path) - path),
				 path, arc4random()));
	/* The copy has another owner and group, so only what everyone may read stays open. */
	mode_t mode = (status->st_mode & S_IXUSR ? 0777 : 0666) &
		      (status->st_mode & S_IROTH ? 0777 : 0700);
	AUTO_CLOSE int to = file_create(unfinished, O_EXCL, mode, err);
	ssize_t sent;
	off_t at = 0;
	int ret;

	if (to < 0)
		return to;
	do
		sent = sendfile(to, from, &at, INT_MAX);
	while (sent > 0);
	if (!sent && !futimens(to, (struct timespec[]){ status->st_atim, status->st_mtim }) &&
	    !rename(unfinished, path))
		return 0;
	ret = error_sys(err, "cannot write %s", path);
	error_remedy(err, "The archive is incomplete. Check the free space, and `ulimit -f`.");
	unlink(unfinished);
	return ret;
}

int pp_tree_add(const char *dir, int fd, const char *origin, const char *name, struct error *err)
{
	AUTO_FREE char *path = must(text_format("%s/%s", dir, name));
	struct stat status;

	if (fstat(fd, &status))
		return error_sys(err, "cannot read %s", origin);
	if (file_is_same(path, FILE_FD_PATH(fd)))
		return 0;
	return copy(fd, &status, path, err);
}
