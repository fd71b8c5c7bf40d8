/* Spares a huge profile the frames that only a few samples have. Such a sample gets one frame, whose
 * caller is the innermost that many share, and a gap that lists the locations between the two.
 */
#include "libpp/profile/interpreter.h"
#include "libpp/profile/loader.h"

/* A frame is kept if it has so many counters, or one in THIN_ONE_IN of the samples. With fewer, its
 * copies in gaps take less memory than it would.
 */
#define THICK 8
#define THIN_ONE_IN 10000

static bool allows_gaps(const struct pp_part *part)
{
	const struct pp_profile *profile = part->profile;
	const struct pp_needs *needs = &profile->needs;

	if (!needs->only_graph || !needs->stacks || needs->keys_of_stacks)
		return false;
	/* These add to the sample of a frame that they find again. */
	if (pp_needs_label(needs, "wait") || db_part_next(part->records, DB_BLOCKS, 0))
		return false;
	return !part->reads_trace && db_part_id_limit(part->records) > PP_MANY_FRAMES;
}

static void thicken(uint8_t *thickness, uint64_t more)
{
	*thickness = MIN(*thickness + MIN(more, THICK), THICK);
}

uint8_t *pp_gaps_plan(const struct pp_part *part)
{
	const struct db_part *records = part->records;
	uint64_t total = 0, step;
	uint8_t *thickness;

	if (!allows_gaps(part))
		return NULL;
	db_part_for_each(id, records, DB_SAMPLE)
		total += db_part_get(records, counter, id)->count;
	step = total / THIN_ONE_IN / THICK + 1;
	thickness = must_allocate(uint8_t, db_part_id_limit(records));
	db_part_for_each(id, records, DB_SAMPLE) {
		const struct db_counter *counter = db_part_get(records, counter, id);

		thicken(&thickness[counter->item], MAX(counter->count / step, 1));
	}
	for (db_id id = db_part_id_limit(records) - 1; id; id--)
		if (thickness[id])
			thicken(&thickness[db_part_caller(records, id)], thickness[id]);
	return thickness;
}

/* Where the gaps so far end is where those of the frames without one begin and end. */
static void close_gaps(struct pp_profile *profile, size_t frames, size_t end)
{
	while (profile->gap_ends.count < frames)
		must_push(&profile->gap_ends, end);
}

static void add_to_gap(struct pp_profile *profile, const struct pp_location *location)
{
	uint16_t low = location->index % PP_GAP_LONG;

	if (location->index >= PP_GAP_LONG) {
		must_push(&profile->gap_words, location->index / PP_GAP_LONG);
		low |= PP_GAP_LONG;
	}
	must_push(&profile->gap_words, low);
}

const struct pp_frame *pp_gaps_convert_stack(struct pp_part *part, db_id id)
{
	struct pp_profile *profile = part->profile;
	const struct db_part *records = part->records;
	db_id leaf = pp_frame_leaf(profile, records, id), stem = leaf;
	size_t first = profile->gap_words.count;
	const struct pp_frame *caller, *frame;

	part->thin.count = 0;
	for (; stem && part->thickness[stem] < THICK; stem = db_part_caller(records, stem))
		if (!pp_frame_is_left_out(profile, records, stem))
			must_push(&part->thin, stem);
	if (!stem)
		stem = part->thin.count ? part->thin.items[--part->thin.count] : 0;
	stem = pp_frame_leaf(profile, records, stem);
	if (part->thin.count < 2 || pp_frame_is_left_out(profile, records, stem))
		return pp_convert_stack(part, id);

	caller = pp_convert_stack(part, stem);
	close_gaps(profile, profile->frames.count, first);
	while (--part->thin.count)
		add_to_gap(profile, pp_convert_place(part, part->thin.items[part->thin.count]));
	frame = pp_load_new_frame(profile, caller, pp_convert_place(part, leaf), caller->cut);
	close_gaps(profile, profile->frames.count, profile->gap_words.count);
	return frame;
}
