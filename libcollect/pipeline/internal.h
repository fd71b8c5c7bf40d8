/* The pipeline's state, and what its files ask of each other. */
#ifndef LIBCOLLECT_PIPELINE_INTERNAL_H
#define LIBCOLLECT_PIPELINE_INTERNAL_H

#include "libcollect/heap/heap.h"
#include "libcollect/log.h"
#include "libcollect/pipeline.h"
#include "libcollect/task/image_filter.h"
#include "libcollect/wait/waits.h"

/* A sample taken in exec(), before the record that tells which program is being loaded. */
struct early_sample {
	uint32_t pid;
	uint32_t tid;
	struct binary *image;
	struct stored_sample sample;
};

struct pipeline {
	const struct pipeline_config *config;
	struct log log;
	struct tasks tasks;
	struct binary_set binaries;
	struct store store;
	struct collect_stats stats;
	uint64_t now; /* the latest record's time */
	uint64_t stopped_at; /* with the next: the last time when nothing was sampled */
	uint64_t started_at;
	bool keeps_part_of_a_program; /* the image filter names a library of it */
	bool has_had_requests; /* to pause or to resume */
	bool is_all_paused; /* its processes, by their own calls or by --start-paused */
	uint64_t paused_since; /* and that has not been stored */
	uint32_t unpaused_pid; /* the last that was found, which spares most exits a search */
	uint64_t regions_looked_at;
	struct image_filter filter;
	VEC(struct early_sample) early;
	struct id_list unknown;
	struct id_list exited;
	struct account account;
	struct waits waits;
	struct heap heap;
	struct stack stack;
};

/* samples.c */
void pipeline_take_sample(struct pipeline *pipeline, const struct record *record);
void pipeline_count_loss(struct pipeline *pipeline, const struct record_count *loss);
/* Those of @process, or of all if that is NULL. */
void pipeline_count_early_samples(struct pipeline *pipeline, const struct process *process);
void pipeline_request_snapshot(struct pipeline *pipeline, struct process *process);
bool pipeline_is_selected(const struct pipeline *pipeline, const struct process *process);
bool pipeline_is_paused(const struct pipeline *pipeline, const struct process *process);
bool pipeline_wants_process(struct pipeline *pipeline, const struct process *process);
/* The filters of the heap and of waits. @ctx is the pipeline. */
bool pipeline_wants_allocation(void *ctx, const struct process *process, struct binary *image);
/* When @process was last recorded: 0 for never, and UINT64_MAX while it is. */
uint64_t pipeline_wanted_until(void *ctx, const struct process *process);

/* pauses.c */
uint64_t pipeline_paused_ns(void *ctx, const struct process *process, uint64_t time);
void pipeline_take_request(struct pipeline *pipeline, struct process *process,
			   enum process_request request, uint64_t time);
/* A region that ends now is traced only if it began before this. */
uint64_t pipeline_regions_wanted_until(struct pipeline *pipeline, const struct process *process);
/* After a loss of the records among which markers come. */
void pipeline_doubt_pauses(struct pipeline *pipeline);
/* After a process has paused or resumed, or has come or gone. */
void pipeline_follow_pauses(struct pipeline *pipeline);

/* records.c */
/* Before a process ends or is replaced. */
void pipeline_finish_process(struct pipeline *pipeline, struct process *process);
void pipeline_account_for_thread(struct pipeline *pipeline, struct thread *thread);

#endif
