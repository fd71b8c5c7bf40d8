/* The source files that a profile's lines name: where they are now, and their text. */
#ifndef LIBPP_CODE_SOURCE_H
#define LIBPP_CODE_SOURCE_H

#include <stdio.h>

#include "libpp/profile/profile.h"
#include "libutil/map.h"

/* Comma lists, as popt collects them. Each may be NULL. */
struct pp_source_options {
	char **search_dirs;
	char **base_dirs;
};

struct pp_source {
	uint32_t index;
	const char *path; /* as first recorded */
	const char *found; /* without links; NULL if it is missing */
	uint64_t mtime;
	bool is_loaded;
	char *text;
	VEC(size_t) line_starts; /* and one more, for the end */
};

struct pp_sources {
	struct pp_profile *profile;
	struct pp_words search_dirs;
	struct pp_words base_dirs;
	VEC(struct pp_source *) files;
	struct map by_recorded_path;
	struct map by_found_path;
};

/* Frees what popt collected for a POPT_ARG_ARGV option. */
void pp_lists_free(char **lists);
/* Adds the items of each of those comma lists. 0 or -ENOMEM. */
int pp_lists_split(struct pp_words *words, char *const *lists);

/* The caller frees @sources, also after a failure. */
int pp_sources_init(struct pp_sources *sources, struct pp_profile *profile,
		    const struct pp_source_options *options, struct error *err);
void pp_sources_free(struct pp_sources *sources);

/* The file that @image's debug information calls @path. Paths that lead to one file give one
 * result. NULL without memory.
 */
struct pp_source *pp_source_find(struct pp_sources *sources, const struct pp_image *image,
				 const char *path);
/* Reads the text, once. A file that is missing or unreadable is a note, and has no lines. 0 or
 * -ENOMEM.
 */
int pp_source_load(struct pp_sources *sources, struct pp_source *source);
size_t pp_source_line_count(const struct pp_source *source);
/* Line @number, from 1, without its end. Tabs stay; other control characters are escaped. */
void pp_source_put_line(FILE *out, const struct pp_source *source, size_t number);

/* @path as a relative one without "." or "..", which the caller frees. NULL without memory. */
char *pp_source_copy_name(const char *path);

#endif
