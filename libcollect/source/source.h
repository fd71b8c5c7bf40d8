/* A source of live records: the module's rings, or perf's. The collector serialises all calls. */
#ifndef LIBCOLLECT_SOURCE_SOURCE_H
#define LIBCOLLECT_SOURCE_SOURCE_H

#include "libcollect/account/cpu_time.h"
#include "libcollect/record.h"
#include "libcollect/runtime/wishes.h"

struct source;

struct source_ops {
	/* A source opens with its counters stopped. */
	int (*enable)(struct source *source, bool on, struct error *err);
	/* Empties the rings into @emit, in any order. It runs often, and must not block. */
	void (*drain)(struct source *source, record_fn emit, void *ctx);
	/* Emits the losses and totals that drain() has not. Called at a flush; may be NULL. */
	void (*report_counts)(struct source *source, record_fn emit, void *ctx);
	/* @cpu has come online, and the rings have just been drained. May be NULL. */
	int (*cpu_online)(struct source *source, uint32_t cpu, struct error *err);
	/* Moves its counters to the cgroup that now has the configuration's name. They count from 0
	 * again. The rings have just been drained, with counts. NULL if it cannot, or need not.
	 */
	int (*renew_cgroup)(struct source *source, struct error *err);
	/* Fills in what it knows of perf's part of @time, for @event. May be NULL. */
	void (*count)(struct source *source, uint32_t event, struct cpu_time *time);
	/* Gives counters again to a process that has lost them, if it may. May be NULL. */
	bool (*reattach)(struct source *source, uint32_t pid);
	/* Goes on with a counter for each thread. Needed only where is_enclosed can be set. */
	void (*leave_enclosure)(struct source *source);
	/* Gives later samples of the plan's process their links, if it can. May be NULL. */
	void (*follow)(struct source *source, const struct chain_plan *plan);
	/* The records up to @horizon have been through the pipeline. May be NULL. */
	void (*note_stored)(struct source *source, uint64_t horizon);
	void (*close)(struct source *source);
};

/* The first member of each source's own struct. */
struct source {
	const struct source_ops *ops;
	/* What the kernel granted, for each of the configuration's events. */
	bool precise[EVENT_MAX_SAMPLED];
	bool user_only; /* the kernel was asked for too, but is forbidden */
	bool is_enclosed; /* it samples the configuration's enclosure, and not its pids */
	const char *lacks; /* what else it was refused, as a note for the user; or NULL */
};

struct source_params {
	const struct collect_config *config;
	/* The source adds its descriptors to this epoll set, with EPOLLET and zeroed data. */
	int epoll;
	/* Rings are to be their usual size divided by 2 to this power. A source that cannot lock
	 * that much memory returns -ENOBUFS, and the collector tries again with more.
	 */
	unsigned int shrink;
};

/* Samples the configuration's CPUs and cgroup. The pipeline does the choosing by process. */
int source_module_open(struct source **out, const struct source_params *params, struct error *err);
int source_perf_open(struct source **out, const struct source_params *params, struct error *err);
/* No samples, but the tasks and mappings that either of the above needs. */
int source_tasks_open(struct source **out, const struct source_params *params, struct error *err);
/* Context switches, and what else tells of waits. */
int source_waits_open(struct source **out, const struct source_params *params, struct error *err);
/* The messages of libheap, from the configuration's channel. */
int source_heap_open(struct source **out, const struct source_params *params, struct error *err);

#endif
