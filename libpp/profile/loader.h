/* Within libpp/profile: the state of a profile that is being loaded, and the steps of loading. */
#ifndef LIBPP_PROFILE_LOADER_H
#define LIBPP_PROFILE_LOADER_H

#include "libdb/part.h"
#include "libdb/session.h"
#include "libpp/profile/follow.h"
#include "libpp/profile/names.h"

/* What the specification says of an image: a bit for each enum pp_tag that names it. */
#define PP_NAMED_BY(tag) (1U << PP_TAG_##tag)

struct pp_frame_index {
	uint32_t *slots; /* a frame's index + 1, or 0 */
	size_t size;
	size_t count; /* of the profile's frames, how many it holds */
};

/* That of SIGTERM, with which a launcher ends the other ranks once one has failed. */
#define PP_STATUS_CANCELLED 143

struct pp_job {
	const char *name;
	VEC(uint8_t) ranks; /* ranks.c's notes */
};

/* What the records of a part have become. A growing part's are kept from one reading to the next. */
struct pp_conversions {
	struct pp_converter *converter;
	VEC(void *) by_id;
	bool may_change; /* they have code whose name or line may be recorded later */
};

/* sequels.c's. */
struct pp_sequels {
	struct intern seen;
	struct intern ends;
	struct intern resumptions;
	VEC(struct pp_joint) resumed; /* of the files that go on from another */
	VEC(struct pp_joint) continued; /* of those that go on in another */
};

struct pp_loader {
	unsigned int recorded_split; /* before --merge */
	uint64_t since, until; /* ns since 1970 */
	bool is_range_undated; /* no part has a date, so those two count from the start of each */
	struct pp_time_span grid; /* steps.c's: the parts that were last read side by side */
	uint64_t last_grid; /* the start of the last that counts among the recordings */
	VEC(struct pp_time_span) spans; /* one for each part */
	VEC(struct pp_time_span) unpaused; /* the same, cut up by their pauses */
	VEC(struct pp_time_span) unsampled; /* what those leave out, in order */
	VEC(struct db_session_id) session_ids; /* one for each of the profile's sessions */
	struct intern part_names; /* of the sample files that were met in them */
	const char *session; /* that is being read */
	const char *kept_dir; /* of that session */
	struct pp_conversions *conversions; /* of the part that is being read, or NULL */
	VEC(struct pp_job) jobs;

	/* For explaining an empty profile. */
	size_t part_count;
	size_t parts_in_range;
	size_t parts_with_samples; /* of those in range */
	size_t parts_with_waits; /* these two of those */
	size_t parts_with_trace;
	uint64_t image_filter; /* hash of that of the last that had samples and told it; or 0 */
	uint64_t samples_seen;
	uint64_t samples_taken; /* of those: not the pieces of waits, or the levels of the heap */
	uint64_t samples_in_range;
	bool has_damaged_trace;
	struct pp_words event_names;
	bool lacks_tasks;
	bool has_cpus;

	struct intern event_keys;
	struct intern repeat_keys;
	struct intern passed_repeat_keys; /* of parts outside the time range */
	VEC(struct pp_repeat) passed_repeats;
	struct pp_sequels sequels;
	size_t trace_pruned_at; /* traced.c's */

	/* images.c's. */
	struct intern image_keys;
	VEC(unsigned int) image_tags;
	struct map last_twins; /* by pp_identity_key(): the latest such image */
	VEC(struct pp_image *) earlier_twins; /* by image: the one before it with its key */

	/* locations.c's. */
	struct intern location_keys;
	VEC(struct pp_location *) all_locations; /* of code and data, by key */
	VEC(struct pp_location *) data;
	VEC(const struct pp_location *) function_locations; /* by symbol: the one for them all */
	struct pp_known_function *known_functions;

	/* samples.c's. */
	VEC(struct pp_frame *) frame_blocks;
	struct pp_frame_index frame_index;
	VEC(const struct pp_frame *) lone_frames; /* by location: with no caller and no cut */
	bool stacks_may_repeat; /* within one part, as frames were left out */
	struct intern cut_keys;
	struct intern runtime_keys;
	struct intern context_keys;
	struct intern label_sets;
	VEC(uint32_t) first_samples; /* by frame: the index + 1 of its first, or 0 */
	struct map sample_index;
	struct map arc_index;
	struct map waker_index;

	/* A follower's, for the part that is being read. */
	uint64_t part_key;
	struct pp_news *news; /* if set, it gets each addition to the profile's samples */
	struct map news_index;
	const struct pp_recall *recall; /* or NULL */

	size_t locations_resolved; /* symbols.c's */
};

static inline bool pp_loader_has_range(const struct pp_loader *loader)
{
	return loader->since || loader->until != UINT64_MAX;
}

/* A part that is being read. */
struct pp_part {
	struct pp_profile *profile;
	const struct db_part *records;
	const char *host; /* the profile's copy */
	uint32_t rank;
	uint32_t repeat;
	uint64_t start; /* ns since 1970, or 0 */
	uint64_t grid_start; /* that of the first part that was recorded beside it */
	uint64_t slice_ns; /* 0 without slices */
	bool is_flat; /* it was recorded without stacks */
	bool has_tick_rows; /* rows of time are wanted, and it has no slices to give them */
	bool reads_ticks; /* its counters of ticks, in place of samples */
	struct db_trace *trace; /* NULL if it has none, or that is of no use */
	uint64_t trace_whole_from; /* see db_trace_whole_from() */
	bool reads_trace; /* in place of its counters */
	/* By id, what a record has become in the profile. For an event that is not chosen, NULL. */
	void **converted;
	struct pp_converter *converter;
	uint8_t *thickness; /* by id, if its stacks get gaps */
	VEC(db_id) thin; /* of the stack that is getting one */
};

/* steps.c. Sets the part's grid_start. It was recorded until @end. */
void pp_steps_join(struct pp_part *part, uint64_t end);
/* The time of the row for the part's slice or tick that begins at @elapsed and lasts @width. */
uint64_t pp_steps_row_time(const struct pp_part *part, uint64_t elapsed, uint64_t width);
uint64_t pp_steps_tick_time(const struct pp_part *part, uint32_t tick);

/* images.c. Finds an image or makes it. Id 0 is the unknown image, and then @part may be NULL. */
const struct pp_image *pp_load_image(struct pp_profile *profile, const struct db_part *part,
				     db_id id);

/* near_image.c. A sentence on a name in the specification that only begins an image's, or NULL. */
const char *pp_near_image(const struct pp_profile *profile);

/* locations.c. Finds a location or makes it. @location gives all but the index and the address, and the symbol only if
 * the session named it.
 */
const struct pp_location *pp_load_location(struct pp_profile *profile,
					   const struct pp_location *location, bool is_data);

/* The same for code, but the first location of a function is also given for its others. */
const struct pp_location *pp_load_function_location(struct pp_profile *profile,
						    const struct pp_location *location);

/* samples.c. These find an object or make it. */
/* For pp_frame.cut. */
uint16_t pp_load_cut(struct pp_profile *profile, enum db_cut cause, const struct pp_image *image);
/* At the first part with stacks: the frames so far are of parts that had none. */
void pp_load_cut_flat_frames(struct pp_profile *profile);
const struct pp_frame *pp_load_frame(struct pp_profile *profile, const struct pp_frame *caller,
				     const struct pp_location *location, uint16_t cut);
/* One that is never found again. */
const struct pp_frame *pp_load_new_frame(struct pp_profile *profile, const struct pp_frame *caller,
					 const struct pp_location *location, uint16_t cut);
/* @runtime's index is 0. */
const struct pp_runtime *pp_load_runtime(struct pp_profile *profile,
					 const struct pp_runtime *runtime);
/* @context's padding and index are zeroed. */
const struct pp_context *pp_load_context(struct pp_profile *profile,
					 const struct pp_context *context);
/* Adds the values of @sample to its twin in @list, which is one of the profile's. */
void pp_load_sample(struct pp_profile *profile, struct pp_samples *list,
		    const struct pp_sample *sample);
/* Likewise for a list that is not the profile's, of which @index knows every sample. */
void pp_load_sample_through(struct map *index, struct pp_samples *list,
			    const struct pp_sample *sample);
/* Frees what only the reading of parts needs. */
void pp_load_samples_end(struct pp_profile *profile);

/* convert.c: a part's records as the profile's objects. */
/* @conversions are zeroed, or those of the part's last reading. */
void pp_convert_begin(struct pp_part *part, struct pp_conversions *conversions);
void pp_conversions_free(struct pp_conversions *conversions);
const struct pp_image *pp_convert_image(struct pp_part *part, db_id id);
/* The location of the frame @id. */
const struct pp_location *pp_convert_place(struct pp_part *part, db_id id);
const struct pp_frame *pp_convert_stack(struct pp_part *part, db_id id);
/* @given has the application, the time, the window and the waker, which do not follow from the
 * record alone; and perhaps an event, in place of the record's.
 */
const struct pp_context *pp_convert_context(struct pp_part *part, db_id id,
					    const struct pp_context *given);

/* gaps.c. For pp_part.thickness; NULL if the part gets no gaps. */
uint8_t *pp_gaps_plan(const struct pp_part *part);
/* As pp_convert_stack(), for a part that does. */
const struct pp_frame *pp_gaps_convert_stack(struct pp_part *part, db_id id);

/* The steps of pp_profile_load(), in their order. Each has a file. */
struct pp_profile *pp_load_begin(const struct pp_input *input, const struct pp_needs *needs);
int pp_sessions_find(struct pp_profile *profile, struct error *err);
int pp_part_load(const struct db_part *records, void *profile, struct error *err);
void pp_counters_load(struct pp_part *part);
/* This takes the next four, and what else follows the last part. */
void pp_load_finish(struct pp_profile *profile);
void pp_symbols_resolve(struct pp_profile *profile);
void pp_activities_assign(struct pp_profile *profile);
void pp_parallel_regions_assign(struct pp_profile *profile);
void pp_losses_note(struct pp_profile *profile);
/* Whether it has no samples only because every block that was sampled has been freed. */
bool pp_is_all_freed(const struct pp_profile *profile);
/* Fills @err and returns -ENODATA. */
int pp_explain_empty(const struct pp_profile *profile, struct error *err);

/* symbols.c. What pp_symbols_resolve() does for one location of code, which may be a copy. */
void pp_symbols_resolve_one(struct pp_profile *profile, struct pp_location *location);

/* repeats.c. Returns the index of the part's. */
uint32_t pp_repeats_add(const struct pp_part *part);
void pp_repeats_add_event(const struct pp_part *part, const struct pp_event *event);
/* A repeat that the time range leaves out still takes its number, once all parts have been met. */
void pp_repeats_pass_over(const struct pp_part *part);
void pp_repeats_finish(struct pp_profile *profile);

/* sequels.c */
void pp_sequels_add(struct pp_profile *profile, const struct db_part *records);
void pp_sequels_note_missing(struct pp_profile *profile);
void pp_sequels_free(struct pp_sequels *sequels);

/* spans.c */

/* Returns how much of the time from @first to @last was outside pauses. */
uint64_t pp_spans_add(const struct pp_part *part, uint64_t first, uint64_t last);
void pp_spans_sum(struct pp_profile *profile);

/* ranks.c */
void pp_ranks_add(struct pp_profile *profile, const struct db_part *part);
void pp_ranks_note(struct pp_profile *profile);

const char *pp_load_kept_dir(const struct pp_profile *profile, const char *session);
void pp_load_event_labels(struct pp_profile *profile);
void pp_load_progress(const struct pp_profile *profile, const char *name);
/* A command line, without its arguments if the input hides them. */
const char *pp_load_command(const struct pp_profile *profile, const char *command);

#endif
