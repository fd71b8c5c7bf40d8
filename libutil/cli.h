/* What every program prints in the same way. For programs only: libraries do not print. */
#ifndef LIBUTIL_CLI_H
#define LIBUTIL_CLI_H

#include <popt.h>
#include <stdio.h>

#include "libutil/error.h"

/* Prints "PROGRAM: text" and the remedy to stderr. Returns EXIT_FAILURE. */
int cli_fail(const struct error *err);
/* Prints "PROGRAM: text" to stderr, with control characters escaped. */
void cli_note(const char *format, ...) PRINTF_LIKE(1, 2);
void cli_print_version(void);
/* Describes @code, a negative result of poptGetNextOpt(). Returns -EINVAL. */
int cli_bad_option(poptContext options, int code, struct error *err);
/* Makes a write past `ulimit -f` fail, where it would kill. Programs that are run do not inherit it. */
void cli_survive_size_limit(void);
/* Whether the signal was inherited as ignored. If it were then blocked or caught, it would count again. */
bool cli_is_ignored(int signal_number);
/* Whether SIGHUP was. */
bool cli_is_under_nohup(void);
/* stdout or stderr if @path, such as /dev/fd/1, stands for that; or NULL. To open its file again
 * would empty it.
 */
FILE *cli_named_stream(const char *path);
/* Sends stdout to the file @path, unless that is NULL or "-". It refuses to replace a program. */
int cli_redirect_output(const char *path, struct error *err);
/* Ends main(): prints @err if @ret is nonzero, and fails if stdout could not be written. */
int cli_exit_status(int ret, struct error *err);

#endif
