/* What /proc says of a process. */
#ifndef LIBUTIL_PROC_H
#define LIBUTIL_PROC_H

#include "libutil/parse.h"

/* Fields of /proc/PID/stat, numbered as in proc(5). */
enum proc_stat_field {
	PROC_STAT_PARENT = 4,
	PROC_STAT_START_TICKS = 22,
	PROC_STAT_HEAP_START = 47,
};

/* The whole of /proc/PID/@name, which the caller frees. NULL if it is gone or may not be read.
 * @size may be NULL.
 */
char *proc_read(uint32_t pid, const char *name, size_t *size);
/* 0 if it cannot be read. */
uint64_t proc_stat(uint32_t pid, enum proc_stat_field field);
/* A zombie is dead, unless it is the leader of threads that still run. */
bool proc_is_alive(uint32_t pid);
/* Adds every process to @pids. */
int proc_list_processes(struct id_list *pids, struct error *err);
/* Adds the threads of @pid to @tids; -ESRCH if there is no such process. */
int proc_list_threads(uint32_t pid, struct id_list *tids, struct error *err);

#endif
