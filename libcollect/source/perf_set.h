/* A set of perf events opened over a recording's scope, with one ring for each CPU. It is the
 * common part of the perf sources.
 */
#ifndef LIBCOLLECT_SOURCE_PERF_SET_H
#define LIBCOLLECT_SOURCE_PERF_SET_H

#include "libcollect/source/perf_ring.h"
#include "libcollect/source/source.h"
#include "libutil/map.h"

/* One event, as one PMU counts it. */
struct perf_kind {
	struct perf_event_attr attr;
	const char *name;
	uint32_t event;
	const struct event_encoding *encoding; /* NULL unless it is of a sampled event */
};

struct perf_counter {
	int fd;
	int leader; /* which only keeps it company, and starts and stops both; or -1 */
	uint32_t kind;
	bool is_enclosed;
};

struct perf_cpu {
	uint32_t number;
	struct perf_ring ring;
	VEC(struct perf_counter) counters;
	uint64_t losses_announced; /* by records in the ring */
	uint64_t losses_emitted;
	bool was_full; /* the ring, or nearly so, since the losses were last reported */
};

struct perf_set {
	/* The source fills in these. */
	struct source source;
	struct source_params params;
	size_t ring_bytes;
	bool follows_tasks; /* the configuration's pids; otherwise whole CPUs */
	bool is_narrowed; /* by the configuration's CPU list and cgroup */
	/* Also open counters on the configuration's enclosure, and use them while they suffice. Those
	 * that follow the tasks are then stopped, and are inherited all the same.
	 */
	bool tries_enclosure;

	VEC(struct perf_kind) kinds; /* as the kernel accepted them */
	VEC(struct perf_cpu) cpus;
	struct map kind_by_id; /* filled only if the records carry an identifier */
	int cgroup; /* the configuration's, or its enclosure; or -1 */
	bool enabled;
	unsigned int reattached;
};

/* What a counter has seen so far. */
struct perf_reading {
	uint64_t value;
	uint64_t enabled_ns;
	uint64_t running_ns;
	uint64_t lost; /* 0 before Linux 6.0 */
};

/* A ring of @usual bytes, shrunk as @params ask; 0 if that is less than a page. */
size_t perf_set_ring_size(const struct source_params *params, size_t usual);
/* A failure closes the set. */
int perf_set_open(struct perf_set *set, const struct perf_kind *kinds, size_t count,
		  struct error *err);
/* Whose record it is, or NULL. With several kinds, each needs PERF_SAMPLE_IDENTIFIER. */
const struct perf_kind *perf_set_kind_of(const struct perf_set *set,
					 const struct perf_event_header *header);
struct perf_reading perf_counter_read(const struct perf_counter *counter);
/* Raises @cpu's count of dropped records to at least @total, and emits the increase. */
void perf_cpu_emit_losses(struct perf_cpu *cpu, uint64_t total, struct record_count as,
			  record_fn emit, void *ctx);
/* Likewise for a record in its ring that tells of @count more. */
void perf_cpu_announce_losses(struct perf_cpu *cpu, uint64_t count, struct record_count as,
			      record_fn emit, void *ctx);
/* Likewise for each CPU, by its counters. A ring tells of a loss only with its next record. */
void perf_set_emit_losses(struct perf_set *set, struct record_count as, record_fn emit, void *ctx);

/* These are source_ops, for a set that is the first member of a block from malloc(). */
int perf_set_enable(struct source *source, bool on, struct error *err);
int perf_set_cpu_online(struct source *source, uint32_t cpu, struct error *err);
int perf_set_renew_cgroup(struct source *source, struct error *err);
bool perf_set_reattach(struct source *source, uint32_t pid);
void perf_set_leave_enclosure(struct source *source);
void perf_set_close(struct source *source);

#endif
