/* What /proc says of a process. */
#ifndef LIBUTIL_PROC_H
#define LIBUTIL_PROC_H

#include "libutil/parse.h"

/* The kernel keeps this much of a process's name. */
#define PROC_NAME_LENGTH 15

/* Fields of /proc/PID/stat, numbered as in proc(5). */
enum proc_stat_field {
	PROC_STAT_PARENT = 4,
	PROC_STAT_FLAGS = 9,
	PROC_STAT_SYSTEM_TICKS = 15,
	PROC_STAT_CHILDREN_USER_TICKS = 16,
	PROC_STAT_CHILDREN_SYSTEM_TICKS = 17,
	PROC_STAT_START_TICKS = 22,
	PROC_STAT_STACK_START = 28,
	PROC_STAT_HEAP_START = 47,
};

/* As open(), of /proc/PID/@name. */
int proc_open(uint32_t pid, const char *name, int flags);
/* The whole of /proc/PID/@name, which the caller frees. NULL if it is gone or may not be read.
 * @size may be NULL.
 */
char *proc_read(uint32_t pid, const char *name, size_t *size);
/* Its name, which the caller frees; or NULL. */
char *proc_read_name(uint32_t pid);
/* 0 if it cannot be read. */
uint64_t proc_stat(uint32_t pid, enum proc_stat_field field);
/* The same, from the @text of that file. */
uint64_t proc_stat_field(const char *text, enum proc_stat_field field);
/* From the @text of /proc/PID/cgroup: the path in the hierarchy of @controller, or for "" in that
 * of version 2. NULL if there is no such hierarchy. The caller frees it.
 */
char *proc_cgroup_in(const char *text, const char *controller);
/* From a little before the record of its exit is written. True too once it has gone. */
bool proc_is_exiting(uint32_t pid);
/* False unless all @size bytes at @address may be read. */
bool proc_read_memory(uint32_t pid, uint64_t address, void *bytes, size_t size);
/* A zombie is dead, unless it is the leader of threads that still run. */
bool proc_is_alive(uint32_t pid);
/* The process that has the thread @tid, or 0. */
uint32_t proc_of_thread(uint32_t tid);
/* Adds every process to @pids. */
int proc_list_processes(struct id_list *pids, struct error *err);
/* Fills the empty @family with those of @pids that exist and with their descendants: each once,
 * and parents first. The caller and its own descendants are left out, unless @pids names them.
 */
int proc_list_families(const struct id_list *pids, struct id_list *family, struct error *err);
/* Adds the threads of @pid to @tids; -ESRCH if there is no such process. */
int proc_list_threads(uint32_t pid, struct id_list *tids, struct error *err);

#endif
