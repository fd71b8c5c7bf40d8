/* The keys that samples are grouped by: their names and their values. */
#ifndef LIBPP_QUERY_KEYS_H
#define LIBPP_QUERY_KEYS_H

#include "libpp/query/rows.h"
#include "libpp/query/table.h"

/* Equal for two samples that belong together. The text is the profile's copy, or NULL. */
struct pp_key_value {
	const char *text;
	uint64_t number;
};

/* Keys in the order of their columns. */
struct pp_key_list {
	enum pp_key items[PP_KEY_END];
	size_t count;
	unsigned int set; /* the same as PP_BY() bits */
};

/* Appends @key, unless it is there. */
void pp_key_list_add(struct pp_key_list *list, enum pp_key key);
/* Appends the keys of a comma list, and those that they mean nothing without. */
int pp_key_list_parse(struct pp_key_list *list, const char *names, struct error *err);
/* The enum pp_load_flags that these keys need. */
unsigned int pp_key_list_flags(const struct pp_key_list *list);

struct pp_field pp_key_field(enum pp_key key);
/* These return 0 or -ENOMEM. A cell's text lives as long as @profile. */
int pp_key_value(enum pp_key key, struct pp_profile *profile, const struct pp_sample *sample,
		 struct pp_key_value *value);
int pp_key_cell(enum pp_key key, struct pp_profile *profile, const struct pp_sample *sample,
		struct pp_cell *cell);
/* The value as text, for any key. NULL without memory. */
const char *pp_key_text(enum pp_key key, struct pp_profile *profile,
			const struct pp_sample *sample);

#endif
