/* Within a lane: keeps the counters on the recording's processes as far as the kernel allows, and
 * has the pipeline hold its samples against the kernel's own count of their CPU time.
 */
#ifndef LIBCOLLECT_SCOPE_FOLLOWER_H
#define LIBCOLLECT_SCOPE_FOLLOWER_H

#include "libcollect/pipeline.h"
#include "libcollect/source/drain.h"

/* The lane fills in the first five fields, and zeroes the rest. */
struct follower {
	const struct collect_config *config;
	struct drain *drain;
	struct pipeline *pipeline;
	/* Takes the records of a process that must be read from /proc again. */
	record_fn emit;
	void *ctx;

	uint32_t event;
	bool is_sampling;
	bool has_noted_detached;
	uint64_t cgroup_inode; /* of the recording's cgroup, once sampling has begun */
	bool has_lost_cgroup;
	uint64_t cgroup_seen_at;
	bool has_reading; /* that the pipeline has not had yet */
	struct cpu_time last;
	struct cpu_time growth;
	uint64_t read_at;
	uint64_t interval;
};

/* Once the counters of @event have started. */
void follower_start(struct follower *follower, uint32_t event);
/* Before they stop. It takes the last reading, which the next flush accounts for. */
void follower_stop(struct follower *follower);
/* Notes the processes that could not be attached to. */
void follower_note_barred(struct follower *follower, const struct id_list *pids);

/* Whether it is time for a reading, so that a crash does not take the warning with it. */
bool follower_is_due(const struct follower *follower);
/* Reads the kernel's time. The next round must take every sample so far. */
void follower_read(struct follower *follower);
/* After each round, whose records reached up to @now. */
void follower_end_round(struct follower *follower, uint64_t now);
/* Before @pids are read from /proc. Those that a detached process began get counters of their own. */
void follower_adopt_strays(struct follower *follower, const struct id_list *pids);
/* After the round that follows follower_read(). */
void follower_account(struct follower *follower);

#endif
