/* Groups samples for the views that need more of a group than its counts. */
#ifndef LIBPP_QUERY_TALLY_H
#define LIBPP_QUERY_TALLY_H

#include "libpp/query/keys.h"

/* Set the first three fields and zero the rest. Each group is a zeroed block of @size bytes that
 * begins with a `const struct pp_sample *`: the first that was added to it.
 */
struct pp_tally {
	struct pp_profile *profile;
	unsigned int keys; /* PP_BY() bits */
	size_t size;
	struct intern seen;
	VEC(void *) groups; /* in order of first sight; sort them only after the last is added */
};

/* The group of @sample, among those that have the same @within. NULL without memory. */
void *pp_tally_group(struct pp_tally *tally, const struct pp_sample *sample, const void *within);
void pp_tally_free(struct pp_tally *tally);

/* A field for each key, and their cells for @sample; with NULL, empty cells. */
void pp_table_add_keys(struct pp_table *table, const struct pp_key_list *keys);
void pp_table_add_key_cells(struct pp_table *table, const struct pp_key_list *keys,
			    struct pp_profile *profile, const struct pp_sample *sample);
void pp_table_add_fields(struct pp_table *table, const struct pp_field *fields, size_t count);
/* @text is NULL if there was no memory for it. */
void pp_table_add_text(struct pp_table *table, const char *text);

#endif
