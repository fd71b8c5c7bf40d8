/* operf's command line. */
#ifndef CONTROL_OPERF_OPTIONS_H
#define CONTROL_OPERF_OPTIONS_H

#include "libcollect/settings/settings.h"

/* It lasts as long as the program, and so do the strings that popt gave it. */
struct operf_options {
	struct settings settings;
	const char *session_dir;
	const char *const *command; /* or NULL */
	struct id_list pinned;
	const char *save; /* or NULL */
	uint64_t repeat; /* or 0 */
	uint64_t run; /* with repeat: which one this process records, from 1 */
	bool append;
	bool system_wide;
	bool verbose;
	poptContext parser;
};

/* Exits after --help, --usage and --version. */
int operf_options_parse(struct operf_options *options, int argc, const char **argv,
			struct error *err);

#endif
