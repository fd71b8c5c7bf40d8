/* What the post-processors print in the same way. */
#ifndef PP_FRONT_H
#define PP_FRONT_H

#include "libpp/profile/profile.h"

/* The whole of main() for a program with the options @own and the shared @groups. */
int front_main(int argc, const char **argv, const struct poptOption *own, unsigned int groups,
	       int (*run)(struct pp_options *options, struct error *err));
/* For struct pp_options: shows the activity on stderr, if that is a terminal and work is slow. */
void front_show_progress(const char *activity);
/* Prints the profile's notes to stderr. Accepts NULL. */
void front_print_notes(struct pp_profile *profile);
/* Makes @path the standard output, unless it is NULL or "-". */
int front_redirect_output(const char *path, struct error *err);

#endif
