/* The folders of a session, and the names of what they hold. */
#include "libdb/session.h"

#include "libdb/part.h"
#include "libutil/file.h"
#include "libutil/text.h"

struct walk {
	const char *path;
	unsigned int flags;
	db_part_fn visit;
	void *ctx;
};

static int visit_entry(int dir, const char *name, void *ctx, struct error *err)
{
	const struct walk *walk = ctx;
	AUTO_FREE char *path = NULL;
	struct db_part *part;
	int ret;

	if (!text_ends_with(name, DB_PART_SUFFIX))
		return 0;
	path = text_format("%s/%s", walk->path, name);
	if (!path)
		return error_nomem(err);
	ret = db_part_open(&part, path, walk->flags, err);
	/* A reset or a rotation may take a part away after the folder was listed. */
	if (ret == -ENOENT || (ret == -EPROTO && (walk->flags & DB_SALVAGE)))
		return 0;
	if (ret)
		return ret;
	ret = walk->visit(part, walk->ctx, err);
	db_part_free(part);
	return ret;
}

int db_session_for_each_part(const char *path, unsigned int flags, db_part_fn visit, void *ctx,
			     struct error *err)
{
	struct walk walk = { path, flags, visit, ctx };

	return file_for_each(AT_FDCWD, path, visit_entry, &walk, err);
}

static int retire_current(int samples, const char *path, struct error *err)
{
	int ret;

	/* An empty folder, as a failed start leaves, is not worth the previous profile. */
	if (!unlinkat(samples, DB_CURRENT, AT_REMOVEDIR) || errno == ENOENT)
		return 0;
	ret = file_remove_tree(samples, DB_PREVIOUS, err);
	if (ret)
		error_prefix(err, "%s", path);
	else if (renameat(samples, DB_CURRENT, samples, DB_PREVIOUS))
		ret = error_sys(err, "cannot rename %s/" DB_CURRENT, path);
	return ret;
}

static int begin_in(const char *path, bool append, struct error *err)
{
	AUTO_CLOSE int samples = -1;
	int ret = file_make_dirs(path, 0777, err);

	if (ret)
		return ret;
	samples = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (samples < 0)
		return error_sys(err, "cannot open %s", path);
	ret = append ? 0 : retire_current(samples, path, err);
	if (ret)
		return ret;
	if (mkdirat(samples, DB_CURRENT, 0777) && errno != EEXIST)
		return error_sys(err, "cannot create %s/" DB_CURRENT, path);
	ret = openat(samples, DB_CURRENT, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	return ret < 0 ? error_sys(err, "cannot open %s/" DB_CURRENT, path) : ret;
}

int db_session_begin(const char *session_dir, bool append, struct error *err)
{
	AUTO_FREE char *path = text_format("%s/" DB_SAMPLES, session_dir);
	int ret = path ? begin_in(path, append, err) : error_nomem(err);

	if (ret < 0)
		error_remedy(err, "Choose a folder that you can write to with --session-dir.");
	return ret;
}

bool db_kept_name(const struct db_image *image, char name[DB_KEPT_NAME_SIZE])
{
	text_hex(name, image->id, image->id_size);
	return image->identity != DB_IDENTITY_NONE && image->id_size;
}

const struct db_loss_name *db_loss_name(uint32_t cause)
{
	static const struct db_loss_name names[] = {
		[DB_LOSS_RING_FULL] = { "ring_full", "samples lost to a full ring buffer", true },
		[DB_LOSS_BACKLOG] = { "backlog", "samples lost as the collector fell behind",
				      true },
		[DB_LOSS_STORAGE] = { "storage", "samples lost for lack of disk space", true },
		[DB_LOSS_HARDWARE] = { "hardware", "samples discarded by the PMU's driver", true },
		[DB_LOSS_THROTTLED] = { "throttled", "times that the kernel throttled sampling",
					false },
		[DB_LOSS_MAPPINGS] = { "mappings", "records of mappings and tasks lost", false },
		[DB_LOSS_OTHER] = { "other", "samples that OProfile could not attribute", true },
		[DB_LOSS_END] = { "unknown", "losses of a kind that this release does not know",
				  false },
	};

	return &names[MIN(cause, DB_LOSS_END)];
}
