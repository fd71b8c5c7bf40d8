/* Huge-page loaders put an anonymous copy in place of a binary's code. If that was done before the
 * recording began, only the neighbouring mappings tell whose code it is.
 */
#ifndef LIBCOLLECT_TASK_MOVED_TEXT_H
#define LIBCOLLECT_TASK_MOVED_TEXT_H

#include "libcollect/record.h"

/* @maps are all the mappings of a live process, in order. Turns each such copy into a mapping of
 * its file. @record gives the process and the time.
 */
void moved_text_restore(const struct record *record, struct record_map *maps, size_t count);

#endif
