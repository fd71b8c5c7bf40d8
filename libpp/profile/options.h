/* The command line that all post-processors share. */
#ifndef LIBPP_PROFILE_OPTIONS_H
#define LIBPP_PROFILE_OPTIONS_H

#include <popt.h>

#include "libpp/profile/moment.h"
#include "libpp/profile/spec.h"
#include "libsym/demangle.h"

/* Every program takes --session-dir, --root, --image-path, --salvage, --since, --until, --verbose,
 * --version, --help, --usage and a specification. These choose what else it takes.
 */
enum pp_option_groups {
	PP_OPTIONS_SYMBOLS = 1 << 0, /* --include-symbols, --exclude-symbols, --demangle */
	PP_OPTIONS_DEPENDENT = 1 << 1, /* --exclude-dependent */
	PP_OPTIONS_COLUMNS = 1 << 2, /* --merge, --separate */
	PP_OPTIONS_THRESHOLD = 1 << 3, /* --threshold */
	PP_OPTIONS_DIFFERENCE = 1 << 4, /* { A } { B } */
	PP_OPTIONS_STACKS = 1 << 5, /* --focus, --ignore, --no-inline */
};

/* What a view keeps apart. */
enum pp_split {
	PP_SPLIT_LIBRARY = 1 << 0, /* a library's samples, by the application that ran it */
	PP_SPLIT_KERNEL = 1 << 1, /* the kernel's, likewise */
	PP_SPLIT_PROCESS = 1 << 2,
	PP_SPLIT_THREAD = 1 << 3,
	PP_SPLIT_CPU = 1 << 4,
	PP_SPLIT_UNIT_MASK = 1 << 5,
};

/* A program may change these between parsing and loading. */
struct pp_options {
	struct pp_spec spec;
	struct pp_spec baseline; /* if is_difference */
	bool is_difference;
	char *command_line;

	char *session_dir; /* NULL unless given; so is root */
	char *root;
	struct pp_words image_path;
	bool salvage;
	bool verbose;
	struct pp_moment since;
	struct pp_moment until;

	struct pp_words include_symbols;
	struct pp_words exclude_symbols;
	enum sym_demangle demangle;
	bool exclude_dependent;
	struct pp_words merge_words; /* as typed */
	unsigned int merge; /* enum pp_split */
	unsigned int separate; /* enum pp_split, if has_separate: in place of the session's view */
	bool has_separate;
	double threshold; /* percent */
	bool has_threshold;
	struct pp_words focus;
	struct pp_words ignore;
	bool no_inline;

	/* Called now and then during long work, and with NULL when that ends. May be NULL. */
	void (*progress)(const char *activity);
	/* --version was given: the program prints it and does nothing else. */
	bool version;
};

/* @own holds the program's other options, which store their values through their arg pointers.
 * popt answers --help and --usage, and exits. The caller frees @options, also after a failure.
 */
int pp_options_parse(struct pp_options *options, int argc, const char **argv,
		     const struct poptOption *own, unsigned int groups, struct error *err);
void pp_options_free(struct pp_options *options);

/* A number from 0 to @max, with or without a % after it. @what names it in the error. */
int pp_percent_parse(const char *text, double max, const char *what, double *percent,
		     struct error *err);
/* Adds the enum pp_split bits of a list such as "library,cpu" to *@split. */
int pp_split_parse(const char *list, unsigned int *split, struct error *err);

#endif
