/* Facts about the machine that is being profiled. */
#ifndef LIBCOLLECT_MACHINE_H
#define LIBCOLLECT_MACHINE_H

#include "libutil/parse.h"

struct db_job;
struct db_writer;

/* The time on the records' clock: CLOCK_MONOTONIC, as it is outside any time namespace. */
uint64_t machine_clock(void);
/* A process's PROC_STAT_START_TICKS on that clock. It is never late, but may be early. */
uint64_t machine_clock_at_boot_ticks(uint64_t ticks);
/* Whether this is the first PID namespace, in which every task has a number. */
bool machine_sees_all_pids(void);
/* @state is "online", "present" or "possible". */
int machine_cpus(const char *state, struct id_list *cpus, struct error *err);
/* Returns a descriptor of the cgroup @name: a folder, or a path within the cgroup file system. */
int machine_open_cgroup(const char *name, struct error *err);
/* Writes the host, kernel and CPU into a part, and the rank if there is a @job. */
void machine_describe(struct db_writer *writer, const struct db_job *job);

/* Returns a descriptor that is readable when a device changes, or -1. */
int machine_watch_cpus(void);
/* Adds the CPUs that have come online since the last call; all, if messages were dropped. */
void machine_new_cpus(int watch, struct id_list *cpus);

#endif
