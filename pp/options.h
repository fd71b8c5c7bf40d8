/* The command line that all post-processors share. */
#ifndef PP_OPTIONS_H
#define PP_OPTIONS_H

#include <popt.h>

#include "libpp/query/selection.h"

/* Every program takes --session-dir, --root, --image-path, --salvage, --since, --until, --where,
 * --interpreter-frames, --verbose, --version, --help, --usage and a specification. These choose
 * what else it takes.
 */
enum option_groups {
	OPTIONS_SYMBOLS = 1 << 0, /* --include-symbols, --exclude-symbols, --demangle */
	OPTIONS_DEPENDENT = 1 << 1, /* --exclude-dependent */
	OPTIONS_COLUMNS = 1 << 2, /* --merge, --separate */
	OPTIONS_THRESHOLD = 1 << 3, /* --threshold */
	OPTIONS_DIFFERENCE = 1 << 4, /* { A } { B }, --runs */
	OPTIONS_STACKS = 1 << 5, /* --focus, --ignore, --no-inline */
	OPTIONS_ARGUMENTS = 1 << 6, /* --arguments */
};

/* A program may change these between parsing and loading. */
struct options {
	struct pp_input input;
	struct pp_filter filter;
	struct pp_spec baseline; /* if is_difference */
	bool is_difference;
	double threshold; /* percent */
	bool has_threshold;
	struct pp_words merge_words; /* as typed */
	char *command_line;
	bool version; /* the program prints it and does nothing else */
};

/* @own holds the program's other options, which store their values through their arg pointers.
 * popt answers --help and --usage, and exits. The caller frees @options, also after a failure.
 */
int options_parse(struct options *options, int argc, const char **argv,
		  const struct poptOption *own, unsigned int groups, struct error *err);
void options_free(struct options *options);

/* A number from 0 to @max, with or without a % after it. @what names it in the error. */
int options_parse_percent(const char *text, double max, const char *what, double *percent,
			  struct error *err);

#endif
