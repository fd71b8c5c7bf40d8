/* Inside libpp: the tables that own a profile's objects, and the steps of loading it.
 * Functions that return a pointer give NULL without memory.
 */
#ifndef LIBPP_PROFILE_STORE_H
#define LIBPP_PROFILE_STORE_H

#include "libdb/part.h"
#include "libdb/session.h"
#include "libpp/profile/profile.h"
#include "libutil/map.h"

/* What the specification says of an image: a bit for each enum pp_tag that names it. */
#define PP_NAMED_BY(tag) (1U << PP_TAG_##tag)

struct pp_frame_index {
	uint32_t *slots; /* a frame's index + 1, or 0 */
	size_t size;
	size_t count; /* of the profile's frames, how many it holds */
};

struct pp_job {
	const char *name;
	VEC(uint8_t) ranks; /* ranks.c's notes */
};

struct pp_store {
	unsigned int flags; /* enum pp_load_flags */
	unsigned int recorded_split; /* the view before --merge */
	uint64_t since, until; /* ns since 1970 */
	VEC(struct pp_range) spans; /* of the parts, likewise */
	VEC(struct db_session_id) session_ids; /* one for each of the profile's sessions */
	const char *kept_dir; /* of the session that is being read */

	/* For explaining an empty profile. */
	size_t part_count;
	size_t parts_in_range;
	uint64_t samples_seen;
	uint64_t samples_in_range;
	struct pp_words event_names;
	bool lacks_tasks;
	bool lacks_cpus;

	struct intern strings;
	struct intern notes;
	struct intern event_keys;
	struct intern image_keys;
	struct intern symbol_keys;
	struct intern location_keys;
	struct intern contexts;
	VEC(unsigned int) image_tags;
	struct map last_twins; /* by pp_identity_key(): the latest such image */
	VEC(struct pp_image *) earlier_twins; /* by image: the one before it with its key */
	VEC(struct pp_location *) all_locations; /* of code and data, by key */
	VEC(struct pp_location *) data;
	VEC(struct pp_frame *) frame_blocks;
	struct pp_frame_index frame_index;
	VEC(uint32_t) first_samples; /* by frame: the index + 1 of its first, or 0 */
	struct map sample_index;
	struct map arc_index;
	struct map peak_index;
	struct map waker_index;
	VEC(struct pp_job) jobs;
	struct map inlined_symbols;
	struct pp_image *unknown_image;
};

/* store.c and store_samples.c. Each of these finds an object or makes it. */
const char *pp_store_string(struct pp_profile *profile, const char *text);
/* @event's strings are the profile's. */
struct pp_event *pp_store_event(struct pp_profile *profile, const struct pp_event *event);
/* Id 0 is the unknown image, and then @part may be NULL. */
struct pp_image *pp_store_image(struct pp_profile *profile, const struct db_part *part, db_id id);
/* @symbol gives all but the index, the shown name and is_selected. */
struct pp_symbol *pp_store_symbol(struct pp_profile *profile, const struct pp_symbol *symbol);
/* @location gives the image, offset and is_return, and the symbol if the session named it. */
struct pp_location *pp_store_location(struct pp_profile *profile,
				      const struct pp_location *location, bool is_data);
const struct pp_frame *pp_store_frame(struct pp_profile *profile, const struct pp_frame *caller,
				      const struct pp_location *location, bool is_cut);
/* @context's padding is zeroed. The result stands for it in pp_store_count(). 0 or -ENOMEM. */
int pp_store_context(struct pp_profile *profile, const struct pp_context *context, uint32_t *index);
int pp_store_count(struct pp_profile *profile, enum db_type type, uint32_t context,
		   const struct pp_frame *frame, struct pp_count count);
/* Frees what only the reading of parts needs. */
void pp_store_seal(struct pp_store *store);
void pp_store_progress(const struct pp_profile *profile, const char *format, ...) PRINTF_LIKE(2, 3);

/* The steps of pp_profile_load(), in their order. Each has a file. */
int pp_sessions_find(struct pp_profile *profile, struct error *err);
int pp_merge_part(const struct db_part *part, void *profile, struct error *err);
int pp_symbols_resolve(struct pp_profile *profile, struct error *err);
int pp_stacks_filter(struct pp_profile *profile, struct error *err);
int pp_activities_assign(struct pp_profile *profile, struct error *err);
int pp_columns_assign(struct pp_profile *profile, struct error *err);
int pp_quality_note(struct pp_profile *profile);
/* Fills @err and returns -ENODATA. */
int pp_quality_explain_empty(const struct pp_profile *profile, struct error *err);

/* ranks.c. 0 or -ENOMEM. */
int pp_ranks_add(struct pp_profile *profile, const struct db_part *part);
int pp_ranks_note(struct pp_profile *profile);

/* A number in a part's facts, or @otherwise. */
uint64_t pp_part_number(const struct db_part *part, const char *key, uint64_t otherwise);

#endif
