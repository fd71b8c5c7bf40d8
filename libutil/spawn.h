/* Runs another program to its end. */
#ifndef LIBUTIL_SPAWN_H
#define LIBUTIL_SPAWN_H

#include <sys/types.h>

#include "libutil/error.h"

#define SPAWN_NOT_FOUND 127

/* @argv[0] is sought on PATH. The three descriptors become its standard streams; -1 stands for
 * /dev/null. *@status is as from waitpid().
 */
int spawn_wait(const char *const *argv, const int streams[3], int *status, struct error *err);
/* Its two halves. */
int spawn_start(const char *const *argv, const int streams[3], pid_t *pid, struct error *err);
int spawn_finish(pid_t pid, const char *name, int *status, struct error *err);
/* All that was written to @fd, a memfd, with a NUL after it. The caller frees *@text. */
int spawn_read_back(int fd, char **text, size_t *size, struct error *err);
/* What a program that need not be there prints, whatever its status; or NULL if it cannot be run.
 * The caller frees it.
 */
char *spawn_output(const char *const *argv, int *status);

#endif
