/* The markers of libopscope: pauses and regions. */
#ifndef LIBCOLLECT_TASK_MARKERS_H
#define LIBCOLLECT_TASK_MARKERS_H

#include "libcollect/task/tasks.h"

#define MARKERS_PATH_SIZE 160

/* Whether the mapping of @path is a marker of any kind; and whether it is a ring for them. */
bool markers_is_one(const char *path);
bool markers_is_ring(const char *path);
/* Begins or ends a region. False if the mapping of @path is no marker. */
bool markers_apply(struct thread *thread, const char *path, uint64_t time);
enum process_request markers_request(const char *path);
/* Whether applying it would end the innermost of the thread's regions. */
bool markers_end_region(const struct thread *thread, const char *path);
/* What follows @marker in @path, or NULL if that is of another. */
const char *markers_argument(const char *path, const char *marker);
/* The path that the kernel would give for a short @marker. */
void markers_path(char path[MARKERS_PATH_SIZE], const char *marker);

#endif
