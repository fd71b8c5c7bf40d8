/* operf's command line. */
#ifndef CONTROL_OPERF_OPTIONS_H
#define CONTROL_OPERF_OPTIONS_H

#include <popt.h>

#include "libcollect/collector.h"

/* It lasts as long as the program, and so do the strings that popt gave it. */
struct operf_options {
	struct collect_config config;
	const char *session_dir;
	const char *const *command; /* or NULL */
	struct id_list pinned;
	uint64_t delay_ns;
	uint64_t duration_ns; /* 0 for no limit */
	bool append;
	bool system_wide;
	bool verbose;
	bool separate_thread;
	bool separate_cpu;
	poptContext parser;
};

/* Exits after --help, --usage and --version. */
int operf_options_parse(struct operf_options *options, int argc, const char **argv,
			struct error *err);

#endif
