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

static int open_folder(int parent, const char *name, const char *session_dir, struct error *err)
{
	int fd = mkdirat(parent, name, 0777) && errno != EEXIST ?
			 -1 :
			 openat(parent, name, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	return fd < 0 ? error_sys(err, "cannot create the folder %s in %s", name, session_dir) : fd;
}

static int open_folders(struct db_recording *recording, const char *session_dir, struct error *err)
{
	int ret = file_make_dirs(session_dir, 0777, err);
	AUTO_CLOSE int top = ret ? -1 : open(session_dir, O_PATH | O_DIRECTORY | O_CLOEXEC);
	bool is_joining;

	if (top < 0)
		return ret ?: error_sys(err, "cannot open %s", session_dir);
	recording->binaries = open_folder(top, DB_BINARIES, session_dir, err);
	if (recording->binaries < 0)
		return recording->binaries;
	recording->samples = open_folder(top, DB_SAMPLES, session_dir, err);
	if (recording->samples < 0)
		return recording->samples;
	is_joining = recording->is_of_job && mkdirat(recording->samples, recording->staged, 0777);
	recording->session =
		open_folder(recording->samples, *recording->staged ? recording->staged : DB_CURRENT,
			    session_dir, err);
	if (is_joining)
		*recording->staged = '\0';
	return MIN(recording->session, 0);
}

int db_recording_begin(struct db_recording *recording, const char *session_dir, bool append,
		       const struct db_job *job, struct error *err)
{
	int ret;

	*recording = (struct db_recording){ .samples = -1, .binaries = -1, .session = -1 };
	recording->is_of_job = !append && job && *job->name;
	if (recording->is_of_job)
		snprintf(recording->staged, sizeof(recording->staged), "job-%s", job->name);
	else if (!append)
		snprintf(recording->staged, sizeof(recording->staged), ".starting-%08x",
			 arc4random());
	ret = open_folders(recording, session_dir, err);
	if (ret) {
		error_remedy(err, "Choose a folder that you can write to with --session-dir.");
		db_recording_end(recording);
	}
	return ret;
}

int db_recording_publish(struct db_recording *recording, struct error *err)
{
	int samples = recording->samples;

	/* Renaming replaces an empty folder, which is not worth the previous profile. */
	while (*recording->staged &&
	       (recording->is_of_job ? symlinkat(recording->staged, samples, DB_CURRENT) :
				       renameat(samples, recording->staged, samples, DB_CURRENT))) {
		int ret = errno == ENOTEMPTY || errno == EEXIST || errno == ENOTDIR ?
				  file_remove_tree(samples, DB_PREVIOUS, err) :
				  error_sys(err, "cannot replace the session " DB_CURRENT);

		/* Another recording may be doing the same. */
		if (!ret && renameat(samples, DB_CURRENT, samples, DB_PREVIOUS) &&
		    errno != ENOENT && errno != ENOTEMPTY)
			ret = error_sys(err, "cannot rename the session " DB_CURRENT);
		if (ret) {
			error_remedy(
				err,
				"Check who owns it, or choose another folder with --session-dir.");
			return ret;
		}
	}
	*recording->staged = '\0';
	return 0;
}

void db_recording_end(struct db_recording *recording)
{
	if (*recording->staged && !recording->is_of_job)
		unlinkat(recording->samples, recording->staged, AT_REMOVEDIR);
	cleanup_close(&recording->session);
	cleanup_close(&recording->samples);
	cleanup_close(&recording->binaries);
}

int db_session_begin(const char *session_dir, bool append, struct error *err)
{
	struct db_recording recording;
	int ret = db_recording_begin(&recording, session_dir, append, NULL, err);

	if (ret)
		return ret;
	ret = db_recording_publish(&recording, err);
	if (!ret) {
		ret = recording.session;
		recording.session = -1;
	}
	db_recording_end(&recording);
	return ret;
}

const struct db_loss_name *db_loss_name(uint32_t cause)
{
	static const struct db_loss_name names[] = {
		[DB_LOSS_RING_FULL] = { "ring_full", "samples lost to a full ring buffer", true },
		[DB_LOSS_BACKLOG] = { "backlog", "samples lost as the collector fell behind",
				      true },
		[DB_LOSS_STORAGE] = { "storage", "samples lost for lack of disk space", true },
		[DB_LOSS_HARDWARE] = { "hardware", "samples missed by the event's driver", true },
		[DB_LOSS_THROTTLED] = { "throttled", "times that the kernel throttled sampling",
					false },
		[DB_LOSS_MAPPINGS] = { "mappings", "records of mappings and tasks lost", false },
		[DB_LOSS_OTHER] = { "other", "samples that OProfile could not attribute", true },
		[DB_LOSS_SWITCHES] = { "switches", "records of context switches lost", false },
		[DB_LOSS_END] = { "unknown", "losses of a kind that this release does not know",
				  false },
	};

	return &names[MIN(cause, DB_LOSS_END)];
}
