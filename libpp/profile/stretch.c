/* A mark is its time, and then an entry for each part in the folder. A part keeps its name when its
 * session is renamed, so that is what an entry goes by.
 */
#include "libpp/profile/stretch.h"

#include <limits.h>

#include "libdb/growth.h"
#include "libdb/writer.h"
#include "libpp/profile/loader.h"
#include "libutil/file.h"
#include "libutil/text.h"

/* A part that is new to the folder, but began so long before the last mark, was copied there. */
#define COPIED_NS (60 * NS_PER_SEC)

/* In the file, its readings follow it. */
struct entry_head {
	char name[NAME_MAX + 1];
	uint64_t is_over; /* all that it will ever hold lies before the mark */
	uint64_t reading_count;
};

struct entry {
	bool is_known; /* to the earlier mark */
	bool is_over;
	bool is_met; /* in this walk */
	struct db_readings readings;
};

struct walk {
	struct pp_profile *profile;
	FILE *mark;
	uint64_t since; /* the earlier mark's time; 0 if there is none, and nothing is loaded */
	struct intern names;
	VEC(struct entry) entries; /* by name */
	size_t parts_read;
	const char *session;
	struct db_part *part;
};

static struct entry *entry_of(struct walk *walk, const char *name)
{
	uint32_t index;

	if (must(intern_add(&walk->names, name, strlen(name) + 1, &index)))
		must_push(&walk->entries, (struct entry){ 0 });
	return &walk->entries.items[index];
}

static int read_mark(struct walk *walk, FILE *in, struct error *err)
{
	struct entry_head head;

	if (fread(&walk->since, sizeof(walk->since), 1, in) != 1)
		return error_set(err, EIO, "cannot read where the last stretch ended");
	while (fread(&head, sizeof(head), 1, in) == 1) {
		struct entry *entry = entry_of(walk, head.name);
		struct db_readings *readings = &entry->readings;

		entry->is_known = true;
		entry->is_over = head.is_over;
		if (!head.reading_count)
			continue;
		must(vec_reserve(readings, head.reading_count));
		readings->count =
			fread(readings->items, sizeof(*readings->items), head.reading_count, in);
	}
	return 0;
}

static void write_entry(FILE *out, const char *name, bool is_over,
			const struct db_readings *readings)
{
	struct entry_head head = { .is_over = is_over,
				   .reading_count = is_over ? 0 : readings->count };

	snprintf(head.name, sizeof(head.name), "%s", name);
	fwrite(&head, sizeof(head), 1, out);
	if (head.reading_count)
		fwrite(readings->items, sizeof(*readings->items), readings->count, out);
}

/* Damage must not end all later stretches. It is noted in this one. */
static int open_part(const char *path, void *ctx, struct error *err)
{
	struct walk *walk = ctx;

	return db_part_open(&walk->part, path, DB_SALVAGE, err);
}

static bool is_foreign(const struct walk *walk, const struct entry *entry)
{
	uint64_t start = db_part_number(walk->part, DB_META_START, walk->since);
	uint64_t resumed = db_part_number(walk->part, DB_META_RESUMED, 0);

	if (db_part_meta(walk->part, DB_META_RUN))
		return true;
	return !entry->is_known && start + resumed + COPIED_NS < walk->since;
}

static int read_growth(struct walk *walk, const struct entry *entry, bool is_over,
		       struct db_readings *readings, struct error *err)
{
	struct pp_profile *profile = walk->profile;
	int ret;

	if (is_over && is_foreign(walk, entry))
		return 0;
	walk->parts_read++;
	ret = db_part_keep_growth(walk->part, &entry->readings, readings, err);
	if (ret || !walk->since)
		return ret;
	profile->loader->kept_dir = pp_load_kept_dir(profile, walk->session);
	return pp_part_load(walk->part, profile, err);
}

static int visit_part(int dir, const char *name, void *ctx, struct error *err)
{
	struct db_readings readings = { 0 };
	struct walk *walk = ctx;
	struct entry *entry;
	bool is_over;
	int ret;

	if (!text_ends_with(name, DB_PART_SUFFIX))
		return 0;
	entry = entry_of(walk, name);
	if (entry->is_met)
		return 0;
	/* This is asked before the part is read, or its last samples could be missed. */
	is_over = entry->is_over || !db_writer_find(dir, name);
	if (entry->is_over || (is_over && !walk->since)) {
		entry->is_met = true;
		write_entry(walk->mark, name, true, &readings);
		return 0;
	}
	ret = db_session_use_file(dir, walk->session, name, open_part, walk, err);
	if (ret == -ENOENT || ret == -EPROTO)
		return 0;
	if (ret)
		return ret;
	entry->is_met = true;
	ret = read_growth(walk, entry, is_over, &readings, err);
	write_entry(walk->mark, name, is_over, &readings);
	vec_free(&readings);
	db_part_free(walk->part);
	return ret;
}

/* Any but the current session may be another user's, or no session at all. */
static int visit_session(int samples, const char *name, void *ctx, struct error *err)
{
	AUTO_CLOSE int dir = openat(samples, name, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	struct walk *walk = ctx;
	int ret;

	if (dir < 0 || *name == '.' || !strcmp(name, DB_CURRENT))
		return 0;
	/* It has sampled the same work again, beside the daemon. */
	if (text_matches(TEXT_GLOBS(DB_SIDE_BY_SIDE_GLOB), name))
		return 0;
	walk->session =
		pp_format(walk->profile, "%s/" DB_SAMPLES "/%s", walk->profile->session_dir, name);
	ret = file_for_each(dir, ".", visit_part, walk, err);
	return ret == -ENOENT || ret == -EACCES ? 0 : ret;
}

static int check_readable(int dir, const char *name, void *ctx, struct error *err)
{
	const struct walk *walk = ctx;

	if (text_ends_with(name, DB_PART_SUFFIX) && faccessat(dir, name, R_OK, AT_EACCESS) &&
	    errno == EACCES)
		return error_sys(err, "cannot read %s/%s", walk->session, name);
	return 0;
}

static int visit_current(struct walk *walk, struct error *err)
{
	AUTO_CLOSE int dir = pp_profile_open_session(walk->profile, 0, err);
	int ret = MIN(dir, 0);

	walk->session = walk->profile->sessions.items[0];
	if (!ret)
		ret = file_for_each(dir, ".", check_readable, walk, err);
	if (!ret)
		ret = file_for_each(dir, ".", visit_part, walk, err);
	if (ret == -EACCES)
		error_remedy(err, "Join the group opscope. What is recorded with --arguments=yes "
				  "is root's alone.");
	return ret;
}

/* A rotation only renames the current session. As that is walked first, none can slip between. */
static int walk_sessions(struct walk *walk, uint64_t now, struct error *err)
{
	struct pp_profile *profile = walk->profile;
	int ret = pp_sessions_find(profile, err);

	if (ret && ret != -ENODATA)
		return ret;
	fwrite(&now, sizeof(now), 1, walk->mark);
	profile->unknown_image = pp_load_image(profile, NULL, 0);
	profile->loader->until = UINT64_MAX;
	if (profile->sessions.count) {
		ret = visit_current(walk, err);
		if (ret && ret != -ENOENT)
			return ret;
	}
	ret = file_for_each(AT_FDCWD, pp_format(profile, "%s/" DB_SAMPLES, profile->session_dir),
			    visit_session, walk, err);
	if (ret && ret != -ENOENT)
		return ret;
	if (!walk->parts_read) {
		error_format(err, 0, "nothing is being recorded in %s", profile->session_dir);
		error_remedy(err, "Start the daemon, as with `systemctl start opscope` or "
				  "`opctl --start`, or name its folder with --session-dir.");
		return -ESRCH;
	}
	if (fflush(walk->mark) || ferror(walk->mark))
		return error_sys(err, "cannot note where the stretch ends");
	return 0;
}

static void end_walk(struct walk *walk)
{
	vec_for_each(entry, &walk->entries)
		vec_free(&entry->readings);
	vec_free(&walk->entries);
	intern_free(&walk->names);
}

int pp_stretch_begin(const struct pp_input *input, FILE *mark, struct error *err)
{
	struct walk walk = { .profile = pp_load_begin(input, &(struct pp_needs){ 0 }),
			     .mark = mark };
	int ret = walk_sessions(&walk, clock_ns(CLOCK_REALTIME), err);

	end_walk(&walk);
	pp_profile_free(walk.profile);
	return ret;
}

static void finish(struct walk *walk, uint64_t now)
{
	struct pp_profile *profile = walk->profile;

	vec_for_each(entry, &walk->entries)
		if (entry->is_known && !entry->is_over && !entry->is_met)
			pp_note(&profile->notes,
				"a session was deleted before its last samples were "
				"read; keep more, with --keep-sessions");
	if (!profile->sessions.count)
		must_push(&profile->sessions, walk->session);
	pp_load_finish(profile);
	profile->start = MIN(MAX(profile->start, walk->since), now);
	profile->origin = profile->start;
	profile->duration = profile->unpaused_duration = now - profile->start;
}

int pp_stretch_load(struct pp_profile **out, const struct pp_input *input,
		    const struct pp_needs *needs, FILE *earlier, FILE *mark, struct error *err)
{
	struct walk walk = { .profile = pp_load_begin(input, needs), .mark = mark };
	uint64_t now = clock_ns(CLOCK_REALTIME);
	int ret = read_mark(&walk, earlier, err);

	if (!ret)
		ret = walk_sessions(&walk, now, err);
	if (ret) {
		pp_profile_free(walk.profile);
	} else {
		finish(&walk, now);
		*out = walk.profile;
	}
	end_walk(&walk);
	return ret;
}
