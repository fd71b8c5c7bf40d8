/* Profiles in other tools' formats. */
#ifndef LIBPP_EXPORT_EXPORT_H
#define LIBPP_EXPORT_EXPORT_H

#include "libpp/query/keys.h"

struct pp_export {
	struct pp_profile *profile;
	struct pp_key_list keys; /* kept apart, as labels or as frames above the stacks */
	FILE *out;
	const char *folder; /* in place of out, for a format that is a folder */
};

struct pp_export_format {
	const char *name;
	int (*write)(const struct pp_export *export, struct error *err);
	unsigned int flags; /* enum pp_load_flags */
	enum {
		PP_EXPORT_TEXT,
		PP_EXPORT_BINARY,
		PP_EXPORT_FOLDER
	} medium;
	bool takes_keys;
};

/* The value of --to, which may be NULL. */
int pp_export_format_find(const char *name, const struct pp_export_format **format,
			  struct error *err);

/* For a format that holds one event: the first that counts work rather than waiting. It notes the
 * choice if there was one. NULL without memory.
 */
const struct pp_column *pp_export_one_event(struct pp_profile *profile);

int pp_export_folded(const struct pp_export *export, struct error *err);
int pp_export_pprof(const struct pp_export *export, struct error *err);
int pp_export_speedscope(const struct pp_export *export, struct error *err);
int pp_export_callgrind(const struct pp_export *export, struct error *err);
int pp_export_oprofile(const struct pp_export *export, struct error *err);

#endif
