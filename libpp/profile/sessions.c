/* Works out which session folders a specification names. */
#include <fnmatch.h>
#include <xxhash.h>

#include "libdb/session.h"
#include "libpp/profile/loader.h"
#include "libutil/file.h"
#include "libutil/text.h"

/* How long to try for a list of sessions that no rotation disturbs. */
#define MOST_LISTINGS 50
#define LISTING_PAUSE_US 10000
/* A missing session may be in the midst of its replacement if its folder changed this lately. */
#define REPLACEMENT_NS (200 * NS_PER_MS)

struct search {
	struct pp_profile *profile;
	const char *parent;
	const char *pattern;
	bool matched;
};

static void add_session(struct pp_profile *profile, const char *path,
			const struct db_session_id *id)
{
	if (pp_spec_names_image(&profile->input->spec, PP_TAG_SESSION_EXCLUDE, path))
		return;
	vec_for_each(known, &profile->loader->session_ids)
		if (db_session_is_same(known, id))
			return;
	must_push(&profile->sessions, path);
	must_push(&profile->loader->session_ids, *id);
}

static int add_if_matching(int dir, const char *name, void *ctx, struct error *err)
{
	struct search *search = ctx;
	struct db_session_id id;
	const char *path;

	if (fnmatch(search->pattern, name, FNM_PERIOD))
		return 0;
	path = pp_format(search->profile, "%s/%s", search->parent, name);
	if (db_session_identify(dir, name, &id))
		return 0;
	search->matched = true;
	add_session(search->profile, path, &id);
	return 0;
}

static int note_name(int dir, const char *name, void *ctx, struct error *err)
{
	struct db_session_id id;

	if (*name != '.' && !db_session_identify(dir, name, &id))
		pp_words_add(ctx, name);
	return 0;
}

/* The name of the only session beside the missing @path, or NULL. The caller frees it. */
static char *only_other_session(const char *path)
{
	AUTO_FREE char *parent = must(strndup(path, basename(path) - path));
	struct pp_words names = { 0 };
	struct error ignored;
	char *only;

	if (text_ends_with(parent, "/" DB_SAMPLES "/"))
		file_for_each(AT_FDCWD, parent, note_name, &names, &ignored);
	only = names.count == 1 ? must(strdup(names.items[0])) : NULL;
	pp_words_free(&names);
	return only;
}

static int no_session(const char *path, int cause, struct error *err)
{
	AUTO_FREE char *other = only_other_session(path);

	error_format(err, cause, "cannot find the session %s", path);
	if (cause == EACCES)
		error_remedy(err, "Run as the user who recorded it, or join the group opscope.");
	else if (other)
		error_remedy(err,
			     "The only one there is session:%s. --session-dir=DIR looks elsewhere.",
			     other);
	else
		error_remedy(err, "Record one with `operf COMMAND`, or say where it is with "
				  "--session-dir=DIR or session:NAME.");
	return -ENODATA;
}

static int add_named(struct pp_profile *profile, const char *name, struct error *err)
{
	const char *path =
		name[0] == '/' || name[0] == '.' ?
			pp_string(profile, name) :
			pp_format(profile, "%s/" DB_SAMPLES "/%s", profile->session_dir, name);
	struct search search = { .profile = profile };
	AUTO_FREE char *parent = NULL;
	struct db_session_id id;
	int cause, ret;

	cause = -db_session_identify(AT_FDCWD, path, &id);
	if (!cause) {
		add_session(profile, path, &id);
		return 0;
	}
	search.pattern = basename(path);
	if (search.pattern == path || !strpbrk(search.pattern, "*?["))
		return no_session(path, cause, err);
	parent = must(strndup(path, search.pattern - path - 1));
	search.parent = parent;
	ret = file_for_each(AT_FDCWD, parent, add_if_matching, &search, err);
	if (!ret && !search.matched)
		return no_session(path, cause, err);
	return ret;
}

static int list_sessions(struct pp_profile *profile, struct error *err)
{
	const struct pp_words *names = &profile->input->spec.values[PP_TAG_SESSION];
	int ret = 0;

	profile->sessions.count = 0;
	profile->loader->session_ids.count = 0;
	if (!names->count)
		return add_named(profile, DB_CURRENT, err);
	for (size_t i = 0; !ret && i < names->count; i++)
		ret = add_named(profile, names->items[i], err);
	return ret;
}

static bool has_just_changed(const struct pp_profile *profile)
{
	const char *samples = pp_format(profile, "%s/" DB_SAMPLES, profile->session_dir);
	struct stat status;

	if (stat(samples, &status))
		return false;
	return clock_ns(CLOCK_REALTIME) - timespec_ns(status.st_mtim) < REPLACEMENT_NS;
}

/* Names are looked up one after another, so a rotation in between could hide a session. Two
 * listings that agree show that there was none.
 */
static int list_until_settled(struct pp_profile *profile, struct error *err)
{
	const struct pp_loader *loader = profile->loader;
	uint64_t last_hash = 0;
	int ret = 0;

	for (int i = 0; i < MOST_LISTINGS; i++) {
		uint64_t hash;

		ret = list_sessions(profile, err);
		if (ret == -ENODATA && has_just_changed(profile)) {
			usleep(LISTING_PAUSE_US);
			continue;
		}
		if (ret)
			return ret;
		hash = XXH3_64bits(loader->session_ids.items,
				   loader->session_ids.count * sizeof(struct db_session_id));
		if (hash == last_hash)
			return 0;
		last_hash = hash;
	}
	if (ret)
		return ret;
	error_format(err, 0, "the sessions in %s change faster than they can be listed",
		     profile->session_dir);
	error_remedy(err, "Name the sessions that you want, or rotate less often.");
	return -EAGAIN;
}

int pp_profile_open_session(const struct pp_profile *profile, size_t index, struct error *err)
{
	return db_session_open(profile->sessions.items[index],
			       &profile->loader->session_ids.items[index], err);
}

static const char *choose_session_dir(struct pp_profile *profile)
{
	const char *archive = pp_spec_archive(&profile->input->spec);
	AUTO_FREE char *local = NULL;

	if (archive)
		return pp_format(profile, "%s" DB_SYSTEM_DIR, archive);
	if (profile->input->session_dir)
		return profile->input->session_dir;
	local = realpath(DB_LOCAL_DIR, NULL);
	return pp_string(profile, local && file_is_folder(local) ? local : DB_SYSTEM_DIR);
}

int pp_sessions_find(struct pp_profile *profile, struct error *err)
{
	const char *archive = pp_spec_archive(&profile->input->spec);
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

		profile->search.archive = pp_string(profile, absolute ?: archive);
	}
	profile->search.root = profile->input->root;
	profile->search.image_path = (const char *const *)profile->input->image_path.items;
	profile->session_dir = choose_session_dir(profile);
	ret = list_until_settled(profile, err);
	if (!ret && !profile->sessions.count)
		return error_set(err, ENODATA, "session-exclude: leaves no session to read");
	return ret;
}
