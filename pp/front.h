/* What the post-processors do in the same way. */
#ifndef PP_FRONT_H
#define PP_FRONT_H

#include "pp/options.h"

/* A program that reads one profile. */
struct front {
	const struct poptOption *own_options;
	unsigned int groups; /* enum option_groups */
	struct pp_needs needs;
	/* Checks the options before anything is read, and may add to the needs. May be NULL. */
	int (*prepare)(struct options *options, struct pp_needs *needs, struct error *err);
	int (*write)(const struct options *options, const struct pp_selection *selection,
		     struct error *err);
	/* In place of write, if there is no profile and the user asked for none in particular. It
	 * may return -ENODATA and leave @err, which says what is missing. May be NULL.
	 */
	int (*write_without_profile)(const struct options *options, struct error *err);
	/* If it is set and true, the program has nothing to load. May be NULL. */
	bool (*answers_at_once)(void);
	/* What it then does. */
	int (*answer)(struct options *options, struct error *err);
};

/* The whole of main(). */
int front_main(const struct front *front, int argc, const char **argv);
/* For struct pp_input: shows the activity on stderr, if that is a terminal and work is slow. */
void front_show_progress(const char *activity);
/* Whether @note is of use beside a view that keeps apart what @shown does. */
bool front_note_concerns(const char *note, const struct pp_needs *shown);
/* Prints those notes to stderr; with no @shown, all. */
void front_print_notes_on(const struct pp_selection *selection, const struct pp_needs *shown);
/* For a terminal, those that concern what was loaded; for a pipe, all. Accepts NULL. */
void front_print_notes(const struct pp_selection *selection);

#endif
