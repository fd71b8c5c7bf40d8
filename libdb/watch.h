/* Reads a part again and again while it is being written, and gives only what is new. */
#ifndef LIBDB_WATCH_H
#define LIBDB_WATCH_H

#include "libdb/part.h"

struct db_watch;

/* @flags are db_part_open()'s. The watch stays with the file, whatever becomes of its name. */
int db_watch_open(struct db_watch **out, const char *path, unsigned int flags, struct error *err);
/* Accepts NULL. */
void db_watch_free(struct db_watch *watch);

/* *@news has every record but the counters. Of those it has the ones that have grown since the last
 * call, each with just its growth. Peaks and carries of waits, which are no sums, come only once.
 * It lives until the next call.
 */
int db_watch_read(struct db_watch *watch, const struct db_part **news, struct error *err);
/* Whether a process is still writing to it. */
bool db_watch_is_written(const struct db_watch *watch);
/* Whether it has been read since its writer ended, and so has nothing more to give. */
bool db_watch_is_over(const struct db_watch *watch);

#endif
