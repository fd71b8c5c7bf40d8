/* Catches an option that has lost a value, or has taken the next word for one. For programs only. */
#ifndef LIBUTIL_VALUES_H
#define LIBUTIL_VALUES_H

#include <popt.h>

#include "libutil/error.h"

/* The name of a value that is another program's flags, and so may look like one of ours. */
#define VALUES_OF_FLAGS "ARGS"

/* Fails if an option that needs a value is followed by another long option of @table, as when a
 * shell variable was empty. @argv holds no other program's words.
 */
int values_check_given(int argc, const char **argv, const struct poptOption *table,
		       struct error *err);
/* Prints a note for each option that keeps only its last value, and is given more than one. */
void values_note_repeats(int argc, const char **argv, const struct poptOption *table);
/* For the value of --verbose that @parser has just read, or NULL. Prints a note if that was a word
 * of its own, and none of OProfile's topics.
 */
void values_note_topics(poptContext parser, const char *value);

#endif
