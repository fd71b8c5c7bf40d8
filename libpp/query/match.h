/* Names that survive a rebuild, by which two runs' code is matched. */
#ifndef LIBPP_QUERY_MATCH_H
#define LIBPP_QUERY_MATCH_H

#include "libpp/query/selection.h"

struct pp_matcher;

/* For a selection and its baseline, or else for one against itself. */
struct pp_matcher *pp_matcher_create(const struct pp_selection *selection);
/* Accepts NULL. */
void pp_matcher_free(struct pp_matcher *matcher);

/* These give equal pointers for what is the same in both runs. */
const char *pp_match_image(struct pp_matcher *matcher, const struct pp_image *image);
/* Its image is not part of the result. */
const char *pp_match_function(struct pp_matcher *matcher, const struct pp_symbol *symbol);
/* @has_code_key says that a function, a file or a line is among the keys beside @key. */
struct pp_value pp_match_value(struct pp_matcher *matcher, const struct pp_key *key,
			       struct pp_value value, bool has_code_key);

#endif
