/* Describes processes that are already running, as the records that they would have made. */
#ifndef LIBCOLLECT_SNAPSHOT_H
#define LIBCOLLECT_SNAPSHOT_H

#include "libcollect/record.h"
#include "libutil/parse.h"

/* Adds every process to @pids. */
int snapshot_list_processes(struct id_list *pids, struct error *err);
/* Adds the threads of @pid to @tids; -ESRCH if there is no such process. */
int snapshot_list_threads(uint32_t pid, struct id_list *tids, struct error *err);
/* Where the process's heap begins; 0 if it is gone or may not be read. */
uint64_t snapshot_heap_start(uint32_t pid);
/* The records bear the time at which the reading began, so the kernel's own records of any change
 * meanwhile come after them. A process that is gone gives none.
 */
void snapshot_process(uint32_t pid, bool with_data, record_fn emit, void *ctx);

#endif
