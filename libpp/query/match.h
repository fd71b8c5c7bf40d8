/* Names that survive a rebuild, by which two runs' code is matched. */
#ifndef LIBPP_QUERY_MATCH_H
#define LIBPP_QUERY_MATCH_H

#include "libpp/query/rivals.h"

struct pp_matcher;

/* How images that only one run has are matched. */
enum pp_image_match {
	PP_MATCH_WHOLE_IMAGES, /* each stands alone, but for a renamed program */
	PP_MATCH_IMAGES_LOOSELY, /* all are one, which leaves it to another key to tell them apart */
};

/* For a selection and its baseline, or else for one against itself. */
struct pp_matcher *pp_matcher_create(const struct pp_selection *selection);
/* Accepts NULL. */
void pp_matcher_free(struct pp_matcher *matcher);

/* These give equal pointers for what is the same in both runs. A function is known by two of them:
 * one for its image, and one for itself.
 */
const char *pp_match_home(struct pp_matcher *matcher, const struct pp_symbol *symbol);
const char *pp_match_function(struct pp_matcher *matcher, const struct pp_symbol *symbol);
struct pp_value pp_match_value(struct pp_matcher *matcher, const struct pp_key *key,
			       struct pp_value value, enum pp_image_match images);

/* What tells @image from its rivals. Copies of a program in temporary folders are none. */
const char *pp_match_holder(struct pp_matcher *matcher, const struct pp_image *image);
/* Says so if rival images share a row, as they must to pair with the other run's. */
void pp_match_note_rivals(const struct pp_selection *selection, const struct pp_rivals *rivals);

#endif
