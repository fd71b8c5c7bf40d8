/* To the loader, the growth of a part is just one more part. */
#include "libpp/profile/follow.h"

#include <xxhash.h>

#include "libdb/watch.h"
#include "libdb/writer.h"
#include "libpp/profile/loader.h"
#include "libutil/file.h"
#include "libutil/text.h"

/* A binary that only the recorder can reach is missing until its copy is complete. */
#define MOST_SEARCHES 8
#define SETTLED_SECONDS 2

/* A session's folder, as it was when it was listed. */
struct listing {
	ino_t inode;
	time_t changed_at;
};

struct watched {
	struct db_watch *watch;
	uint64_t key;
	uint64_t bytes; /* of the records that have been read */
	const char *kept_dir;
	struct pp_conversions conversions;
};

struct pp_follower {
	struct pp_profile *profile;
	VEC(struct watched) parts; /* those that may yet grow */
	struct pp_notes lasting_notes; /* without those of losses, whose figures change */
	VEC(uint8_t) searches; /* by image */
	struct listing *listings; /* by session */
	const char *session; /* that is being listed */
	bool skips_ended;
	uint64_t ended_bytes;
	uint64_t last_moment;
};

int pp_follower_open(struct pp_follower **out, const struct pp_input *input,
		     const struct pp_needs *needs, struct error *err)
{
	struct pp_follower *follower = must_allocate(struct pp_follower, 1);
	struct pp_profile *profile = pp_load_begin(input, needs);
	int ret = pp_sessions_find(profile, err);

	follower->profile = profile;
	if (ret) {
		pp_follower_free(follower);
		return ret;
	}
	follower->listings = must_allocate(struct listing, profile->sessions.count);
	profile->unknown_image = pp_load_image(profile, NULL, 0);
	profile->loader->until = UINT64_MAX;
	*out = follower;
	return 0;
}

static void close_part(struct pp_follower *follower, struct watched *part)
{
	follower->ended_bytes += part->bytes;
	db_watch_free(part->watch);
	pp_conversions_free(&part->conversions);
}

void pp_follower_free(struct pp_follower *follower)
{
	if (!follower)
		return;
	vec_for_each(part, &follower->parts)
		close_part(follower, part);
	vec_free(&follower->parts);
	vec_free(&follower->searches);
	free(follower->listings);
	pp_notes_free(&follower->lasting_notes);
	pp_profile_free(follower->profile);
	free(follower);
}

const struct pp_profile *pp_follower_profile(const struct pp_follower *follower)
{
	return follower->profile;
}

static int find_writer(int dir, const char *name, void *ctx, struct error *err)
{
	bool *is_written = ctx;

	if (text_ends_with(name, DB_PART_SUFFIX) && db_writer_find(dir, name))
		*is_written = true;
	return 0;
}

bool pp_follower_is_written(const struct pp_follower *follower)
{
	bool is_written = false;
	struct error ignored;

	vec_for_each(part, &follower->parts)
		if (db_watch_is_written(part->watch))
			return true;
	vec_for_each(session, &follower->profile->sessions)
		file_for_each(AT_FDCWD, *session, find_writer, &is_written, &ignored);
	return is_written;
}

static int read_part(struct pp_profile *profile, struct watched *part, struct error *err)
{
	const struct db_part *news;
	int ret = db_watch_read(part->watch, &news, err);

	/* Its writer describes the recording before it names the events. */
	if (ret || !db_part_next(news, DB_EVENT, 0))
		return ret;
	part->bytes = (uint64_t)db_part_id_limit(news) * DB_UNIT;
	profile->loader->part_key = part->key;
	profile->loader->kept_dir = part->kept_dir;
	profile->loader->conversions = &part->conversions;
	ret = pp_part_load(news, profile, err);
	profile->loader->conversions = NULL;
	return ret;
}

static int read_known_parts(struct pp_follower *follower, struct error *err)
{
	for (size_t i = follower->parts.count; i--;) {
		struct watched *part = &follower->parts.items[i];
		int ret = read_part(follower->profile, part, err);

		if (ret)
			return ret;
		if (db_watch_is_over(part->watch)) {
			close_part(follower, part);
			*part = follower->parts.items[--follower->parts.count];
		}
	}
	return 0;
}

static bool is_recalled(const struct pp_recall *recall, uint64_t part_key)
{
	vec_for_each(news, recall)
		vec_for_each(growth, &news->growth)
			if (growth->part_key == part_key)
				return true;
	return false;
}

static int read_if_new(int dir, const char *name, void *ctx, struct error *err)
{
	struct pp_follower *follower = ctx;
	struct pp_profile *profile = follower->profile;
	struct intern *known = &profile->loader->part_names;
	AUTO_FREE char *path = NULL;
	struct watched part = { .key = XXH3_64bits(name, strlen(name)) };
	uint32_t index;
	int ret;

	if (!text_ends_with(name, DB_PART_SUFFIX) || intern_find(known, name, strlen(name), &index))
		return 0;
	if (follower->skips_ended && !db_writer_find(dir, name) &&
	    !is_recalled(profile->loader->recall, part.key)) {
		must(intern_add(known, name, strlen(name), &index));
		return 0;
	}
	path = must(text_format("%s/%s", follower->session, name));
	ret = db_watch_open(&part.watch, path, profile->input->salvage ? DB_SALVAGE : 0, err);
	if (ret)
		return ret;
	must(intern_add(known, name, strlen(name), &index));
	part.kept_dir = pp_load_kept_dir(profile, follower->session);
	ret = read_part(profile, &part, err);
	if (ret || db_watch_is_over(part.watch))
		close_part(follower, &part);
	else
		must_push(&follower->parts, part);
	return ret;
}

/* Zeroed if it is missing, or has changed so lately that another change might keep its time. */
static struct listing listing_of(const char *session)
{
	struct stat status;

	if (stat(session, &status) || status.st_ctime + SETTLED_SECONDS > time(NULL))
		return (struct listing){ 0 };
	return (struct listing){ .inode = status.st_ino, .changed_at = status.st_ctime };
}

static int read_new_parts(struct pp_follower *follower, struct error *err)
{
	for (size_t i = 0; i < follower->profile->sessions.count; i++) {
		struct listing *last = &follower->listings[i], now;
		int ret;

		follower->session = follower->profile->sessions.items[i];
		now = listing_of(follower->session);
		if (now.inode && now.inode == last->inode && now.changed_at == last->changed_at)
			continue;
		ret = file_for_each(AT_FDCWD, follower->session, read_if_new, follower, err);
		if (!ret)
			*last = now;
		/* It may be in the midst of a rotation. */
		if (ret && ret != -ENOENT)
			return ret;
	}
	return 0;
}

/* Makes @to a copy of @from, without those that have @unwanted in them unless that is NULL. */
static void copy_notes(struct pp_notes *to, const struct pp_notes *from, const char *unwanted)
{
	struct pp_notes copy = { 0 };

	for (size_t i = 0; i < pp_notes_count(from); i++)
		if (!unwanted || !strstr(pp_notes_at(from, i), unwanted))
			pp_note(&copy, "%s", pp_notes_at(from, i));
	pp_notes_free(to);
	*to = copy;
}

static void forget_search(struct pp_profile *profile, struct pp_image *image)
{
	image->state = PP_BINARY_NONE;
	copy_notes(&profile->notes, &profile->notes, image->name);
	vec_for_each(item, &profile->locations) {
		struct pp_location *location = *item;

		if (location->image != image || !location->symbol || location->symbol->is_named)
			continue;
		location->symbol = NULL;
		profile->loader->locations_resolved =
			MIN(profile->loader->locations_resolved, location->index);
	}
}

static void seek_binaries_again(struct pp_follower *follower)
{
	vec_for_each(item, &follower->profile->images) {
		struct pp_image *image = *item;

		if (image->index == follower->searches.count)
			must_push(&follower->searches, 0);
		if (image->binary || image->state == PP_BINARY_NONE || image->is_kernel ||
		    follower->searches.items[image->index] == MOST_SEARCHES)
			continue;
		follower->searches.items[image->index]++;
		forget_search(follower->profile, image);
	}
}

int pp_follower_read(struct pp_follower *follower, struct pp_news *news, struct error *err)
{
	struct pp_profile *profile = follower->profile;
	int ret;

	copy_notes(&profile->notes, &follower->lasting_notes, NULL);
	seek_binaries_again(follower);
	profile->loader->news = news;
	profile->loader->spans.count = profile->loader->unpaused.count = 0;
	ret = read_known_parts(follower, err);
	if (!ret)
		ret = read_new_parts(follower, err);
	profile->loader->news = NULL;
	vec_for_each(span, &profile->loader->spans)
		follower->last_moment = MAX(follower->last_moment, span->last);
	/* Also after a failure, so that what was read is fit for use. */
	pp_load_event_labels(profile);
	pp_symbols_resolve(profile);
	if (profile->needs.keys_of_stacks)
		pp_activities_assign(profile);
	copy_notes(&follower->lasting_notes, &profile->notes, NULL);
	pp_losses_note(profile);
	if (profile->input->progress)
		profile->input->progress(NULL);
	return ret;
}

int pp_follower_catch_up(struct pp_follower *follower, bool only_written,
			 const struct pp_recall *recall, struct error *err)
{
	int ret;

	follower->skips_ended = only_written;
	follower->profile->loader->recall = recall;
	ret = pp_follower_read(follower, NULL, err);
	follower->profile->loader->recall = NULL;
	follower->skips_ended = false;
	return ret;
}

uint64_t pp_follower_ended_bytes(const struct pp_follower *follower)
{
	return follower->ended_bytes;
}

uint64_t pp_follower_last_moment(const struct pp_follower *follower)
{
	return follower->last_moment;
}

void pp_news_free(struct pp_news *news)
{
	vec_free(&news->growth);
	vec_free(&news->samples);
}
