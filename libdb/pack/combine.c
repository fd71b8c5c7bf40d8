/* Merges sessions. Parts have names of their own, so that is copying them and their kept binaries. */
#include "libdb/pack/combine.h"

#include <string.h>
#include <sys/sendfile.h>

#include "libdb/pack/kept.h"
#include "libdb/pack/pack.h"
#include "libdb/trace.h"
#include "libutil/file.h"
#include "libutil/text.h"

#define CHUNK (1 << 30)

struct merging {
	const struct db_recording *recording;
	size_t parts_before; /* in the session that is added to, or at least some of them */
	size_t parts_seen;
	size_t parts_new;
	int own_binaries; /* those of the session that is added, which hide its folder's; or -1 */
};

static int copy_file(int from, const char *name, int to, struct error *err)
{
	AUTO_FREE char *hidden = text_format("%s.%08x", name, arc4random());
	AUTO_CLOSE int in = file_open_regular(from, name, 0, err);
	AUTO_CLOSE int out = -1;
	struct stat status;
	ssize_t sent;
	int ret;

	if (in < 0)
		return in;
	if (!hidden)
		return error_nomem(err);
	if (fstat(in, &status))
		return error_sys(err, "cannot read %s", name);
	out = openat(to, hidden, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
		     status.st_mode & S_IROTH ? 0644 : 0600);
	if (out < 0)
		return error_sys(err, "cannot copy %s", name);
	do {
		sent = sendfile(out, in, NULL, CHUNK);
	} while (sent > 0);
	if (!sent && !futimens(out, (struct timespec[]){ status.st_atim, status.st_mtim }) &&
	    !renameat(to, hidden, to, name))
		return 0;
	ret = error_sys(err, "cannot copy %s", name);
	unlinkat(to, hidden, 0);
	return ret;
}

/* Copies @name into the folder whose descriptor is at @ctx. Folders are merged, and of two files the
 * later stays.
 */
static int copy_tree(int from, const char *name, void *ctx, struct error *err)
{
	int to = *(const int *)ctx;
	AUTO_CLOSE int inner = -1;
	struct stat arriving, present;

	if (fstatat(from, name, &arriving, AT_SYMLINK_NOFOLLOW))
		return error_sys(err, "cannot read %s", name);
	if (S_ISREG(arriving.st_mode)) {
		if (!fstatat(to, name, &present, 0) && present.st_mtime >= arriving.st_mtime)
			return 0;
		return copy_file(from, name, to, err);
	}
	if (!S_ISDIR(arriving.st_mode))
		return 0;
	mkdirat(to, name, 0777);
	inner = openat(to, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	if (inner < 0)
		return error_sys(err, "cannot add to the folder %s", name);
	return file_for_each(from, name, copy_tree, &inner, err);
}

static int count_part(int dir, const char *name, void *ctx, struct error *err)
{
	struct merging *merging = ctx;

	if (text_ends_with(name, DB_PART_SUFFIX))
		merging->parts_before++;
	return 0;
}

/* One that is there already is copied too: it may have grown since. */
static int copy_part(int dir, const char *name, void *ctx, struct error *err)
{
	struct merging *merging = ctx;
	int session = merging->recording->session;

	if (!strcmp(name, DB_SOURCE_COPIES))
		return copy_tree(dir, name, &session, err);
	if (text_ends_with(name, DB_TRACE_SUFFIX))
		return copy_file(dir, name, session, err);
	if (!text_ends_with(name, DB_PART_SUFFIX))
		return 0;
	merging->parts_seen++;
	if (faccessat(session, name, F_OK, 0))
		merging->parts_new++;
	return copy_file(dir, name, session, err);
}

static int copy_apart(int from, const char *name, int session, struct error *err)
{
	AUTO_CLOSE int own = -1;

	mkdirat(session, DB_BINARIES, 0777);
	own = openat(session, DB_BINARIES, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	if (own < 0)
		return error_sys(err, "cannot copy %s", name);
	return copy_file(from, name, own, err);
}

static int copy_binary(int dir, const char *name, void *ctx, struct error *err)
{
	const struct merging *merging = ctx;
	const struct db_kept_target target = { .binaries = merging->recording->binaries,
					       .session = merging->recording->session,
					       .has_parts = merging->parts_before };
	enum db_kept_fate fate;
	int ret;

	if (!strcmp(name, ".debug"))
		return copy_tree(dir, name, (void *)&target.binaries, err);
	if (strchr(name, '.') || !faccessat(merging->own_binaries, name, F_OK, 0))
		return 0;
	ret = db_kept_decide(dir, name, &target, &fate, err);
	if (ret || fate == DB_KEPT_DROP)
		return ret;
	if (fate == DB_KEPT_APART)
		return copy_apart(dir, name, target.session, err);
	return copy_file(dir, name, target.binaries, err);
}

static int copy_binaries(struct merging *merging, const char *session, const char *shared,
			 struct error *err)
{
	AUTO_FREE char *own_path = text_format("%s/" DB_BINARIES, session);
	AUTO_CLOSE int own = -1;

	if (!own_path)
		return error_nomem(err);
	own = open(own_path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (own >= 0) {
		int ret = file_for_each(own, ".", copy_binary, merging, err);

		if (ret)
			return ret;
	}
	if (access(shared, F_OK))
		return 0;
	merging->own_binaries = own;
	return file_for_each(AT_FDCWD, shared, copy_binary, merging, err);
}

int db_recording_add_folder(const struct db_recording *recording, const char *from, size_t *parts,
			    struct error *err)
{
	struct merging merging = { .recording = recording, .own_binaries = -1 };
	AUTO_FREE char *current = text_format("%s/" DB_SAMPLES "/" DB_CURRENT, from);
	bool is_session = current && access(current, F_OK);
	const char *session = is_session ? from : current;
	AUTO_FREE char *binaries =
		text_format("%s%s/" DB_BINARIES, from, is_session ? "/../.." : "");
	int ret;

	if (!current || !binaries)
		return error_nomem(err);
	merging.parts_before = *parts;
	ret = *parts ? 0 : file_for_each(recording->session, ".", count_part, &merging, err);
	/* The binaries come first, since they may be refused. */
	if (!ret)
		ret = copy_binaries(&merging, session, binaries, err);
	if (!ret)
		ret = file_for_each(AT_FDCWD, session, copy_part, &merging, err);
	if (ret)
		return ret;
	if (!merging.parts_seen) {
		error_format(err, 0, "%s holds no sample files", from);
		error_remedy(err, "Name the folder that was given as --session-dir, or one session "
				  "under its samples/.");
		return -ENODATA;
	}
	*parts += merging.parts_new;
	return 0;
}
