/* The source files that a profile's lines name: where they are now, and their text. */
#ifndef LIBPP_PROFILE_SOURCE_H
#define LIBPP_PROFILE_SOURCE_H

#include "libpp/profile/names.h"

/* Comma lists, as popt collects them. Each may be NULL. */
struct pp_source_options {
	char **search_dirs;
	char **base_dirs;
};

struct pp_source {
	uint32_t index;
	const char *path; /* as first recorded */
	const char *found; /* without links; NULL if it is missing */
	const struct pp_image *first_image; /* that named it */
	uint64_t mtime;
	const char *warning; /* that it was edited; or NULL */
	bool is_loaded;
	char *text;
	VEC(size_t) line_starts; /* and one more, for the end */
};

struct pp_sources {
	const struct pp_profile *profile;
	struct pp_notes *notes;
	struct pp_words search_dirs;
	struct pp_words base_dirs;
	VEC(struct pp_source *) files;
	struct map by_recorded_path;
	struct map by_found_path;
	size_t missing_count; /* of those that were to be loaded */
};

int pp_source_options_check(const struct pp_source_options *options, struct error *err);
void pp_source_options_free(struct pp_source_options *options);

/* What is missing or was edited goes to @notes. */
void pp_sources_init(struct pp_sources *sources, const struct pp_profile *profile,
		     const struct pp_source_options *options, struct pp_notes *notes);
void pp_sources_free(struct pp_sources *sources);

/* Whether the file that was found is an archive's copy. */
bool pp_source_is_copy(const struct pp_sources *sources, const struct pp_source *source);
/* The file that @image calls @path. Paths that lead to one file give one result. */
struct pp_source *pp_source_find(struct pp_sources *sources, const struct pp_image *image,
				 const char *path);
/* Reads the text, once. A file that is missing or unreadable is a note, and has no lines. */
void pp_source_load(struct pp_sources *sources, struct pp_source *source);
size_t pp_source_line_count(const struct pp_source *source);
/* Line @number, from 1, without its end. Tabs stay; other control characters are escaped. */
void pp_source_put_line(FILE *out, const struct pp_source *source, size_t number);

/* @path as a relative one without "." or "..", which the caller frees. */
char *pp_source_copy_name(const char *path);

#endif
