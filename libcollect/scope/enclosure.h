/* An enclosure is a cgroup that holds the profiled processes and no others. Counters that the
 * kernel confines to it belong to CPUs, so their periods outlast any thread, however brief.
 *
 * A cgroup's name here is its path in cgroup v2, as /proc/PID/cgroup gives it.
 */
#ifndef LIBCOLLECT_SCOPE_ENCLOSURE_H
#define LIBCOLLECT_SCOPE_ENCLOSURE_H

#include "libcollect/collector.h"

/* One that was made for a recording. */
struct enclosure {
	char *name; /* NULL if there is none */
	int dir; /* for CLONE_INTO_CGROUP; or -1 */
	int guard; /* when this closes, a process of ours removes the cgroup */
};

#define ENCLOSURE_NONE ((struct enclosure){ .dir = -1, .guard = -1 })

/* Makes an empty one beneath the caller's own cgroup, with no controller or limit of its own. It
 * makes none without root, or where a program in it would no longer see its limits. It forks, so
 * call it before starting a thread. The cgroup goes even if the caller is killed.
 */
void enclosure_make(struct enclosure *enclosure);
/* Likewise beneath the cgroup of the configuration's running processes, which it moves into it. It
 * makes none if they are in several cgroups, or have theirs to themselves.
 */
void enclosure_make_around(struct enclosure *enclosure, const struct collect_config *config);
/* Processes that are still in it return to the cgroup above. If it has cgroups beneath it, that
 * is put off until those have gone or the processes have ended.
 */
void enclosure_remove(struct enclosure *enclosure);

/* The cgroup that @pids have to themselves, as a service does, or NULL. The caller frees it. */
char *enclosure_find(const struct id_list *pids);
/* Returns a descriptor of the cgroup's directory, or -1. */
int enclosure_open(const char *name);
/* Adds the processes in any cgroup that is open at @dir, and beneath it. The caller frees @pids. */
bool enclosure_list_processes(int dir, struct id_list *pids);
/* Whether @pid is alive, and neither in the cgroup nor beneath it. */
bool enclosure_was_left(const char *name, uint32_t pid);
/* Takes any that enclosure_make() made out of a cgroup's @name. */
void enclosure_hide(char *name);

#endif
