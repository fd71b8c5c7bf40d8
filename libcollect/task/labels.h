/* The labels of one process, kept up to date from readings of /proc. A zeroed struct has none.
 *
 * No record tells when a process rewrites its command line or moves to another cgroup. So a reading
 * is applied before the samples that lead up to it, and those between two readings that differ get
 * only what the two have in common.
 */
#ifndef LIBCOLLECT_TASK_LABELS_H
#define LIBCOLLECT_TASK_LABELS_H

#include "libcollect/record.h"

#define LABELS_NAME_SIZE 16
#define LABELS_CONTAINER_SIZE 80

struct labels {
	/* What its samples get now; NULL or "" if unknown. */
	char *command;
	char *cgroup;
	char parent[LABELS_NAME_SIZE];

	char *last_command; /* as it was last read */
	char *last_cgroup;
	char *steady_words; /* of a command line that changes faster than it is read; or NULL */
	char *earlier_command; /* what it was before it last changed; or NULL */
	uint64_t changed_at;
	uint64_t first_read_at; /* 0 before the first reading */
	uint64_t read_at;
	uint64_t read_after; /* how soon the next reading is worth its cost */
};

/* Returns whether what its samples get has changed. */
bool labels_apply(struct labels *labels, const struct record_labels *reading, uint64_t time);
/* For a sample that names its own cgroup; @cgroup may be NULL. Returns the same. */
bool labels_set_cgroup(struct labels *labels, const char *cgroup);
/* All but the parent, which an exec() does not change. It also frees. */
void labels_forget(struct labels *labels);
/* The container that a cgroup's path names: the short form of its ID, or its name. */
bool labels_container(const char *cgroup, char name[LABELS_CONTAINER_SIZE]);

#endif
