/* Copies a profile and the files that its reports need, to a folder or into a pack. */
#ifndef PP_OPARCHIVE_ARCHIVE_H
#define PP_OPARCHIVE_ARCHIVE_H

#include "libpp/profile/source.h"
#include "libpp/query/selection.h"

struct pp_archive_options {
	char *output_dir;
	char *pack;
	int list_files;
	int with_sources;
	struct pp_source_options sources;
};

/* Refuses options that do not go together, before any profile is read. */
int pp_archive_check(const struct pp_archive_options *options, struct error *err);
void pp_archive_add_needs(const struct pp_filter *filter, struct pp_needs *needs);
/* Only --list-files writes to @out. */
int pp_archive(FILE *out, const struct pp_selection *selection,
	       const struct pp_archive_options *options, struct error *err);
void pp_archive_options_free(struct pp_archive_options *options);

/* choice.c: what a specification and --where leave of the sample files. */

struct pp_choice {
	const struct pp_selection *selection;
	bool narrows; /* else each session is copied as it is */
	struct intern names;
	struct intern pairs; /* of a program's name and an image's */
	struct intern counters; /* those that meet --where */
	struct intern kept_images; /* a key for each that those need */
};

/* The caller frees @choice, also after a failure. */
int pp_choice_init(struct pp_choice *choice, const struct pp_selection *selection,
		   struct error *err);
void pp_choice_free(struct pp_choice *choice);
/* False only for a sample file of OProfile's that is not chosen. @path starts in its session. */
bool pp_choice_has_file(const struct pp_choice *choice, const char *path);
/* Writes the chosen samples of the part at @path to a new one in @folder. */
int pp_choice_narrow_part(const struct pp_choice *choice, const char *path, const char *folder,
			  struct error *err);
/* For each part that it has written. */
int pp_choice_note_images(struct pp_choice *choice, const char *narrowed, struct error *err);
/* Once all parts have been noted: whether they need the binary. */
bool pp_choice_has_image(const struct pp_choice *choice, const struct pp_image *image);

/* tree.c: the folder that OProfile's archive: reads. */

/* Removes what an earlier run left of @session at @name in @dir, lest the two be summed. */
int pp_tree_clear_session(const char *dir, const char *name, const char *session,
			  struct error *err);
/* Whether @name in @dir is a file with other bytes than those at @fd. */
bool pp_tree_has_other_file(const char *dir, const char *name, int fd);
/* Copies the file that is open at @fd, called @origin, to @name in @dir. */
int pp_tree_add(const char *dir, int fd, const char *origin, const char *name, struct error *err);

#endif
