/* Applies the pauses and regions that a program announces: see opscope_markers.h. */
#ifndef LIBCOLLECT_TASK_MARKERS_H
#define LIBCOLLECT_TASK_MARKERS_H

#include "libcollect/task/tasks.h"

/* False if @path, of a mapping, is no marker. */
bool markers_apply(struct thread *thread, const char *path);

#endif
