/* Notices a sample file that a session has twice, or has lost. A recording that fills one file goes
 * on in another with the same start, which resumes at the very moment at which the first ended.
 */
#include "libpp/profile/loader.h"

/* A moment of one recording in one session. */
struct moment {
	const char *session;
	const char *host;
	uint64_t rank;
	uint64_t start;
	uint64_t elapsed;
};

/* The moment at which the file of that name meets the one before it, or the one after. */
struct pp_joint {
	struct moment at;
	const char *name;
};

/* Two collectors of one recording do not end in the same nanosecond with as many records. */
static void note_if_copy(struct pp_profile *profile, const struct db_part *records,
			 struct moment end)
{
	const struct {
		struct moment end;
		uint64_t size;
	} key = { .end = end, .size = db_part_id_limit(records) };
	uint32_t index;

	if (!must(intern_add(&profile->loader->sequels.seen, &key, sizeof(key), &index)))
		pp_note_spoiled(
			&profile->notes,
			"%s is a copy of another file of its session, so its samples count twice; delete it",
			db_part_name(records));
}

void pp_sequels_add(struct pp_profile *profile, const struct db_part *records)
{
	struct pp_sequels *sequels = &profile->loader->sequels;
	struct moment moment = { .session = profile->loader->session,
				 .host = pp_string(profile, db_part_meta(records, DB_META_HOST)),
				 .rank = db_part_number(records, DB_META_RANK, DB_ANY),
				 .start = db_part_number(records, DB_META_START, 0),
				 .elapsed = db_part_number(records, DB_META_DURATION, 0) };
	const char *name = pp_string(profile, db_part_name(records));
	uint32_t index;

	if (moment.elapsed)
		note_if_copy(profile, records, moment);
	if (!moment.start)
		return;
	must(intern_add(&sequels->ends, &moment, sizeof(moment), &index));
	if (moment.elapsed && db_part_meta(records, DB_META_CONTINUED))
		must_push(&sequels->continued, (struct pp_joint){ .at = moment, .name = name });
	moment.elapsed = db_part_number(records, DB_META_RESUMED, 0);
	if (!moment.elapsed)
		return;
	must(intern_add(&sequels->resumptions, &moment, sizeof(moment), &index));
	must_push(&sequels->resumed, (struct pp_joint){ .at = moment, .name = name });
}

/* A file that is still being written has no duration, and may be about to end there. */
static bool has_predecessor(const struct pp_sequels *sequels, struct moment resumed)
{
	uint32_t index;

	if (intern_find(&sequels->ends, &resumed, sizeof(resumed), &index))
		return true;
	resumed.elapsed = 0;
	return intern_find(&sequels->ends, &resumed, sizeof(resumed), &index);
}

static bool has_successor(const struct pp_sequels *sequels, struct moment end)
{
	uint32_t index;

	return intern_find(&sequels->resumptions, &end, sizeof(end), &index);
}

void pp_sequels_note_missing(struct pp_profile *profile)
{
	const struct pp_loader *loader = profile->loader;
	const struct pp_sequels *sequels = &loader->sequels;

	vec_for_each(joint, &sequels->resumed)
		if (joint->at.start + joint->at.elapsed > loader->since &&
		    !has_predecessor(sequels, joint->at))
			pp_note_spoiled(
				&profile->notes,
				"%s goes on from a file that the session lacks, so some of its recording's first %.1f s are missing",
				joint->name, (double)joint->at.elapsed / NS_PER_SEC);
	vec_for_each(joint, &sequels->continued)
		if (joint->at.start + joint->at.elapsed < loader->until &&
		    !has_successor(sequels, joint->at))
			pp_note_spoiled(
				&profile->notes,
				"%s goes on in a file that the session lacks, so samples after its recording's first %.1f s are missing",
				joint->name, (double)joint->at.elapsed / NS_PER_SEC);
}

void pp_sequels_free(struct pp_sequels *sequels)
{
	intern_free(&sequels->seen);
	intern_free(&sequels->ends);
	intern_free(&sequels->resumptions);
	vec_free(&sequels->resumed);
	vec_free(&sequels->continued);
}
