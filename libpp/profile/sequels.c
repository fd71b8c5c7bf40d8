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

struct pp_piece {
	struct moment resumed;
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

	if (!must(intern_add(&profile->loader->pieces.seen, &key, sizeof(key), &index)))
		pp_note(&profile->notes,
			"%s is a copy of another file of its session, so its samples count twice; delete it",
			db_part_name(records));
}

void pp_pieces_add(struct pp_profile *profile, const struct db_part *records)
{
	struct pp_pieces *pieces = &profile->loader->pieces;
	struct moment moment = { .session = profile->loader->session,
				 .host = pp_string(profile, db_part_meta(records, DB_META_HOST)),
				 .rank = db_part_number(records, DB_META_RANK, DB_ANY),
				 .start = db_part_number(records, DB_META_START, 0),
				 .elapsed = db_part_number(records, DB_META_DURATION, 0) };
	uint32_t index;

	if (!moment.start)
		return;
	if (moment.elapsed) {
		note_if_copy(profile, records, moment);
		must(intern_add(&pieces->ends, &moment, sizeof(moment), &index));
	}
	moment.elapsed = db_part_number(records, DB_META_RESUMED, 0);
	if (moment.elapsed)
		must_push(&pieces->sequels,
			  (struct pp_piece){ .resumed = moment,
					     .name = pp_string(profile, db_part_name(records)) });
}

void pp_pieces_note_missing(struct pp_profile *profile)
{
	const struct pp_loader *loader = profile->loader;
	uint32_t index;

	vec_for_each(sequel, &loader->pieces.sequels) {
		const struct moment *resumed = &sequel->resumed;

		if (resumed->start + resumed->elapsed > loader->since &&
		    !intern_find(&loader->pieces.ends, resumed, sizeof(*resumed), &index))
			pp_note(&profile->notes,
				"%s goes on from a file that the session lacks, so some of its recording's first %.1f s are missing",
				sequel->name, (double)resumed->elapsed / NS_PER_SEC);
	}
}

void pp_pieces_free(struct pp_pieces *pieces)
{
	intern_free(&pieces->seen);
	intern_free(&pieces->ends);
	vec_free(&pieces->sequels);
}
