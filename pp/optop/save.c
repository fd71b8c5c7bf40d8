/* Saves what has been recorded so far as a session, while the recording goes on. */
#include "libdb/pack/combine.h"
#include "libdb/part.h"
#include "libpp/profile/turnover.h"
#include "libutil/file.h"
#include "libutil/text.h"
#include "pp/optop/top.h"

/* A copy is spoilt if it catches a counter in the middle of a change, which is rare. */
#define MOST_COPIES 5

static int accept_part(const struct db_part *part, void *ctx, struct error *err)
{
	if (db_part_damage(part))
		return error_set(err, EBADMSG, "%s changed while it was being copied",
				 db_part_name(part));
	return 0;
}

static int copy_sessions(const struct top *top, const struct db_recording *target, const char *path,
			 struct error *err)
{
	const struct pp_profile *profile = top->feed.profile;
	bool is_moving_on = top_is_live(top) && !top->is_paused;
	size_t parts = 0;
	int ret;

	vec_for_each(session, &profile->sessions) {
		ret = db_recording_add_folder(target, *session, &parts, err);
		if (ret)
			return ret;
	}
	ret = db_session_for_each_part(target->session, path, 0, accept_part, NULL, err);
	if (ret)
		return ret;
	/* What is still there after the copy was there for it. */
	if (is_moving_on || !pp_turnover_count(profile).gone)
		return 0;
	error_format(err, 0, "what is shown has left its session, for a newer recording");
	error_remedy(err, "It may now be session:" DB_PREVIOUS ", or a rotated one.");
	return -ESTALE;
}

static int open_folder(const char *path, struct error *err)
{
	int ret = file_make_dirs(path, 0777, err);

	if (!ret) {
		int fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

		if (fd >= 0)
			return fd;
		ret = error_sys(err, "cannot open %s", path);
	}
	db_advise_on_folder(ret, err);
	return ret;
}

static int fill(const struct top *top, const char *path, struct error *err)
{
	AUTO_FREE char *binaries_path = must(text_format("%s/" DB_BINARIES, top->save_dir));
	AUTO_CLOSE int binaries = open_folder(binaries_path, err);
	AUTO_CLOSE int session = -1;
	struct db_recording target;
	int ret = -EBADMSG;

	if (binaries < 0)
		return binaries;
	session = open_folder(path, err);
	if (session < 0)
		return session;
	target = (struct db_recording){ .binaries = binaries, .session = session };
	for (int i = 0; i < MOST_COPIES && ret == -EBADMSG; i++)
		ret = copy_sessions(top, &target, path, err);
	return ret;
}

int top_save(const struct top *top, const char *name, struct error *err)
{
	AUTO_FREE char *path = must(text_format("%s/" DB_SAMPLES "/%s", top->save_dir, name));
	struct error ignored;
	int ret;

	if (!*name || strchr(".-", *name) || strpbrk(name, "/,*?[\\ ")) {
		error_format(err, 0, "'%s' cannot be a session's name", name);
		error_remedy(
			err,
			"Use letters, digits, dots and dashes, and begin with a letter or digit.");
		return -EINVAL;
	}
	if (!faccessat(AT_FDCWD, path, F_OK, AT_SYMLINK_NOFOLLOW)) {
		error_format(err, 0, "the session %s exists already", path);
		error_remedy(err, "Choose another name.");
		return -EEXIST;
	}
	ret = fill(top, path, err);
	if (ret)
		file_remove_tree(AT_FDCWD, path, &ignored);
	return ret;
}
