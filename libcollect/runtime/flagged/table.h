/* The runtimes whose generated code has names or callers only if they are started with flags. */
#ifndef LIBCOLLECT_RUNTIME_FLAGGED_TABLE_H
#define LIBCOLLECT_RUNTIME_FLAGGED_TABLE_H

#include "libutil/util.h"

#define FLAGGED_MOST_FLAGS 4

enum flag_purpose {
	FLAG_FOR_NAMES = 1 << 0,
	FLAG_FOR_STACKS = 1 << 1,
};

struct flag {
	const char *text; /* as a user gives it */
	/* Globs for the words that turn it on, in which a space stands for each = and comma. NULL if
	 * no process shows that.
	 */
	const char *const *forms;
	unsigned int purposes; /* enum flag_purpose */
	bool is_companion; /* worth giving only with another flag of its purpose */
};

struct flagged {
	const char *name;
	const char *const *binaries; /* globs for the name of a file that holds it */
	const char *const *variables; /* of the environment, that it takes flags from; or NULL */
	struct flag flags[FLAGGED_MOST_FLAGS]; /* in their order; the rest have no text */
};

/* NULL if the file at @path holds none. */
const struct flagged *flagged_find(const char *path);

#endif
