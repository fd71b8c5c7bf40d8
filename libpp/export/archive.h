/* Copies a profile and the files that its reports need, to a folder or into a pack. */
#ifndef LIBPP_EXPORT_ARCHIVE_H
#define LIBPP_EXPORT_ARCHIVE_H

#include "libpp/code/source.h"

#define PP_ARCHIVE_LOAD_FLAGS \
	(PP_LOAD_SYMBOLS | PP_LOAD_STACKS | PP_LOAD_DATA | PP_LOAD_WAITS | PP_LOAD_EVENT_COLUMNS)

struct pp_archive_options {
	char *output_dir;
	char *pack;
	char *arguments; /* yes or no; NULL for yes */
	int list_files;
	int with_sources;
	struct pp_source_options sources;
};

/* Refuses options that do not go together, before any profile is read. */
int pp_archive_check(const struct pp_archive_options *options, struct error *err);
/* Only --list-files writes to @out. */
int pp_archive(FILE *out, struct pp_profile *profile, const struct pp_archive_options *options,
	       struct error *err);
void pp_archive_options_free(struct pp_archive_options *options);

/* archive_choice.c: what a specification leaves of the sample files. */

struct pp_choice {
	const struct pp_spec *spec;
	bool narrows; /* else all of each session is chosen */
	bool hides_arguments;
	struct intern names;
	struct intern pairs; /* of a program's name and an image's */
};

/* 0 or -ENOMEM. The caller frees @choice, also after a failure. */
int pp_choice_init(struct pp_choice *choice, const struct pp_profile *profile);
void pp_choice_free(struct pp_choice *choice);
/* False only for a sample file of OProfile's that is not chosen. @path starts in its session. */
bool pp_choice_has_file(const struct pp_choice *choice, const char *path);
/* Writes the chosen samples of the part at @path to a new one in @folder. */
int pp_choice_narrow_part(const struct pp_choice *choice, const char *path, bool salvage,
			  const char *folder, struct error *err);

/* archive_tree.c: the folder that OProfile's archive: reads. */

/* Removes what an earlier run left of @session at @name in @dir, lest the two be summed. */
int pp_tree_clear_session(const char *dir, const char *name, const char *session,
			  struct error *err);
/* Copies the file that is open at @fd, called @origin, to @name in @dir. */
int pp_tree_add(const char *dir, int fd, const char *origin, const char *name, struct error *err);

#endif
