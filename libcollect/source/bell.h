/* Wakes the drain at the first record of a task, so that it need not look for one. */
#ifndef LIBCOLLECT_SOURCE_BELL_H
#define LIBCOLLECT_SOURCE_BELL_H

#include "libcollect/source/source.h"

struct bell;

/* A muffled bell for the records of @tasks, which is from source_tasks_open(). NULL if it would take
 * too much, or the kernel refuses.
 */
struct bell *bell_open(const struct source *tasks);
/* Whether every record since the last call would have woken the drain, and none has come. From
 * then on the next one will.
 */
bool bell_listen(struct bell *bell);
void bell_muffle(struct bell *bell);
/* @cpu has come online. False if the bell is of no more use. */
bool bell_cover_cpu(struct bell *bell, uint32_t cpu);
/* Accepts NULL. */
void bell_close(struct bell *bell);

#endif
