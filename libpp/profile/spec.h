/* Profile specifications: the words that choose which samples a post-processor reads. */
#ifndef LIBPP_PROFILE_SPEC_H
#define LIBPP_PROFILE_SPEC_H

#include "libpp/profile/words.h"
#include "libutil/error.h"

enum pp_tag {
	PP_TAG_ARCHIVE,
	PP_TAG_SESSION,
	PP_TAG_SESSION_EXCLUDE,
	PP_TAG_IMAGE,
	PP_TAG_LIB_IMAGE,
	PP_TAG_IMAGE_EXCLUDE,
	PP_TAG_EVENT,
	PP_TAG_COUNT,
	PP_TAG_UNIT_MASK,
	PP_TAG_CPU,
	PP_TAG_TGID,
	PP_TAG_TID,
	PP_TAG_HOST,
	PP_TAG_RANK,
	PP_TAG_PATH, /* the words that have no tag */
	PP_TAG_END
};

struct pp_range {
	uint64_t first;
	uint64_t last;
};

/* A zeroed struct chooses all of the default session. */
struct pp_spec {
	struct pp_words words; /* as typed */
	struct pp_words values[PP_TAG_END];
	VEC(struct pp_range) numbers[PP_TAG_END]; /* the values of the tags that take numbers */
};

/* Parses @words, which a NULL ends. With "{ A } { B }" among them, A goes to @baseline, B to @spec
 * and *@is_difference is set. The caller frees both, also after a failure.
 */
int pp_spec_parse(struct pp_spec *spec, struct pp_spec *baseline, bool *is_difference,
		  const char *const *words, struct error *err);
void pp_spec_free(struct pp_spec *spec);

/* NULL if there is none. */
const char *pp_spec_archive(const struct pp_spec *spec);
/* Whether it has no word but session:. */
bool pp_spec_names_only_sessions(const struct pp_spec *spec);
/* Whether it may leave out a part of an event's samples in a session. */
bool pp_spec_splits_events(const struct pp_spec *spec);
/* These are true when @tag was not given. */
bool pp_spec_allows_number(const struct pp_spec *spec, enum pp_tag tag, uint64_t number);
bool pp_spec_allows_name(const struct pp_spec *spec, enum pp_tag tag, const char *name);
/* Whether a value of @tag is @path, its base name or a glob for either. */
bool pp_spec_names_image(const struct pp_spec *spec, enum pp_tag tag, const char *path);
/* How strongly it points at the image @path: 0 if no word names it. Naming a program also chooses
 * its libraries' samples, so the samples alone do not tell.
 */
int pp_spec_image_rank(const struct pp_spec *spec, const char *path);

#endif
