/* Describes processes that are already running, as the records that they would have made. */
#ifndef LIBCOLLECT_SOURCE_SNAPSHOT_H
#define LIBCOLLECT_SOURCE_SNAPSHOT_H

#include "libcollect/record.h"
#include "libutil/parse.h"

/* The records bear the time at which the reading began, so the kernel's own records of any change
 * meanwhile come after them. A process that is gone gives none.
 */
void snapshot_process(uint32_t pid, bool with_data, record_fn emit, void *ctx);

#endif
