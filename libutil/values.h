/* Catches an option that lacks its value, and so has taken the next word for one. */
#ifndef LIBUTIL_VALUES_H
#define LIBUTIL_VALUES_H

#include <popt.h>

#include "libutil/error.h"

/* Fails if an option that needs a value is followed by another long option of @table, as when a
 * shell variable was empty. @argv holds no other program's words.
 */
int values_check_given(int argc, const char **argv, const struct poptOption *table,
		       struct error *err);
/* For the value of --verbose that @parser has just read, or NULL. OProfile's topics all mean the
 * same here, and so does any text after "=".
 */
int values_check_topics(poptContext parser, const char *value, struct error *err);

#endif
