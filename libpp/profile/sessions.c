/* Works out which session folders a specification names. */
#include <fnmatch.h>

#include "libdb/session.h"
#include "libpp/profile/store.h"
#include "libutil/file.h"

struct search {
	struct pp_profile *profile;
	const char *parent;
	const char *pattern;
	bool matched;
};

static int add_session(struct pp_profile *profile, const char *path, struct error *err)
{
	if (pp_spec_names_image(profile->spec, PP_TAG_SESSION_EXCLUDE, path))
		return 0;
	vec_for_each(known, &profile->sessions)
		if (file_is_same(*known, path))
			return 0;
	return vec_push(&profile->sessions, path) ? error_nomem(err) : 0;
}

static int add_if_matching(int dir, const char *name, void *ctx, struct error *err)
{
	struct search *search = ctx;
	const char *path;

	if (fnmatch(search->pattern, name, FNM_PERIOD))
		return 0;
	path = pp_profile_string(search->profile, "%s/%s", search->parent, name);
	if (!path)
		return error_nomem(err);
	if (!file_is_folder(path))
		return 0;
	search->matched = true;
	return add_session(search->profile, path, err);
}

static int no_session(const char *path, int cause, struct error *err)
{
	error_format(err, cause, "cannot find the session %s", path);
	if (cause == EACCES)
		error_remedy(err, "Run as the user who recorded it, or join the group opscope.");
	else
		error_remedy(err, "Record one with `operf COMMAND`, or say where it is with "
				  "--session-dir=DIR or session:NAME.");
	return -ENODATA;
}

static int add_named(struct pp_profile *profile, const char *name, struct error *err)
{
	const char *path = name[0] == '/' || name[0] == '.' ?
				   pp_store_string(profile, name) :
				   pp_profile_string(profile, "%s/" DB_SAMPLES "/%s",
						     profile->session_dir, name);
	struct search search = { .profile = profile };
	AUTO_FREE char *parent = NULL;
	int cause, ret;

	if (!path)
		return error_nomem(err);
	errno = ENOTDIR;
	if (file_is_folder(path))
		return add_session(profile, path, err);
	cause = errno;
	search.pattern = basename(path);
	if (search.pattern == path || !strpbrk(search.pattern, "*?["))
		return no_session(path, cause, err);
	search.parent = parent = strndup(path, search.pattern - path - 1);
	if (!parent)
		return error_nomem(err);
	ret = file_for_each(AT_FDCWD, parent, add_if_matching, &search, err);
	return ret || search.matched ? ret : no_session(path, cause, err);
}

static const char *choose_session_dir(struct pp_profile *profile)
{
	const char *archive = pp_spec_archive(profile->spec);
	AUTO_FREE char *local = NULL;

	if (archive)
		return pp_profile_string(profile, "%s" DB_SYSTEM_DIR, archive);
	if (profile->options->session_dir)
		return profile->options->session_dir;
	local = realpath(DB_LOCAL_DIR, NULL);
	return pp_store_string(profile, local && file_is_folder(local) ? local : DB_SYSTEM_DIR);
}

int pp_sessions_find(struct pp_profile *profile, struct error *err)
{
	const struct pp_words *names = &profile->spec->values[PP_TAG_SESSION];
	const char *archive = pp_spec_archive(profile->spec);
	int ret;

	if (archive && !file_is_folder(archive)) {
		error_format(err, 0, "the archive %s is not a folder", archive);
		error_remedy(err, "Name one that oparchive wrote. `opimport -d DIR FILE` opens a "
				  "packed session.");
		return -ENODATA;
	}
	/* Reports show where each binary was found, in full. */
	if (archive) {
		AUTO_FREE char *absolute = realpath(archive, NULL);

		profile->search.archive = pp_store_string(profile, absolute ?: archive);
	}
	profile->search.root = profile->options->root;
	profile->search.image_path = (const char *const *)profile->options->image_path.items;
	profile->session_dir = choose_session_dir(profile);
	if (!profile->session_dir || (archive && !profile->search.archive))
		return error_nomem(err);
	ret = names->count ? 0 : add_named(profile, DB_CURRENT, err);
	for (size_t i = 0; !ret && i < names->count; i++)
		ret = add_named(profile, names->items[i], err);
	if (!ret && !profile->sessions.count)
		return error_set(err, ENODATA, "session-exclude: leaves no session to read");
	return ret;
}
