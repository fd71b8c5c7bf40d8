/* From records in order of time to counts in a sample file. One thread at a time may use it. */
#ifndef LIBCOLLECT_PIPELINE_H
#define LIBCOLLECT_PIPELINE_H

#include "libcollect/account/account.h"
#include "libcollect/runtime/wishes.h"
#include "libcollect/wait/peek.h"

struct db_writer;
struct keeper;
struct pipeline;
struct tasks;

struct pipeline_event {
	const char *name;
	const char *description;
	const char *mask_description; /* or NULL */
	struct db_event record; /* but for its strings */
};

/* From pipeline_config.heap_event on. */
enum heap_event {
	HEAP_EVENT_ALLOCATED,
	HEAP_EVENT_LIVE,
	HEAP_EVENT_PEAK,
	HEAP_EVENTS
};

/* It and what it points to must outlive the pipeline. */
struct pipeline_config {
	const struct pipeline_event *events;
	size_t event_count;
	/* The records are from this machine, now, so /proc knows their processes. Otherwise a file
	 * is opened only if its build ID was recorded, and the kernel's maps come as records.
	 */
	bool live;
	const struct id_list *only_pids; /* with their later children; NULL keeps all */
	uint32_t held_pid; /* a process whose samples count only from its exec() on; or 0 */
	bool notes_exits; /* for pipeline_take_exited() */
	struct account_config account; /* for pipeline_account() */
	const char *image_filter;
	bool start_paused;
	bool has_waits; /* the last event is theirs */
	bool begins_blind; /* no switch is recorded until a RECORD_WATCHING says so */
	bool has_heap; /* such a pipeline keeps to its first writer */
	uint32_t heap_event;
	bool in_cgroup; /* switches come from fewer tasks than the records of tasks do */
	unsigned int stack_depth;
	unsigned int slice_ms;
	bool has_trace;
	/* Another pipeline traces the regions and new processes, which each sees at slightly other times. */
	bool omits_spans;
	uint64_t trace_bytes; /* the most that it keeps; or 0 */
	struct keeper *keeper; /* or NULL */
	const char *cache_dir; /* for the kernel's names; or NULL */
	collect_log_fn log;
	void *log_ctx;
};

int pipeline_open(struct pipeline **out, const struct pipeline_config *config, struct error *err);
/* Counts into @writer from now on, which stays the caller's. Its ticks and slices start at @start,
 * on the records' clock. With the last writer's start, it continues that one's session. After a failure the last writer is still in use.
 */
int pipeline_attach(struct pipeline *pipeline, struct db_writer *writer, uint64_t start,
		    struct error *err);
/* A record_fn. It cannot fail: what it cannot attribute or store, it counts. */
void pipeline_feed(void *pipeline, const struct record *record);
/* Tells the user of a limit of the recording, now and in every report. */
void pipeline_add_note(struct pipeline *pipeline, const char *note);
/* Once the launched command has ended: notes the processes that it has left behind. */
void pipeline_note_survivors(struct pipeline *pipeline);
/* Ends a round of records: commits them, and forgets what is long dead. */
void pipeline_end_round(struct pipeline *pipeline);
/* Stores everything that was waiting for a later record. Call it before leaving a writer. */
void pipeline_flush(struct pipeline *pipeline);
/* The sampling of all processes stops or starts at @time, which the records may not have reached. */
void pipeline_note_stopped(struct pipeline *pipeline, uint64_t time);
void pipeline_note_started(struct pipeline *pipeline, uint64_t time);
/* Stores a pause in a part that began at @start, unless it is very short. */
void pipeline_write_pause(struct db_writer *writer, uint64_t start, uint64_t from, uint64_t until);
/* If all its processes have paused themselves, stores that they had until @until. */
void pipeline_store_pause(struct pipeline *pipeline, uint64_t until);
/* With only_pids, for when forks may have gone unseen: asks /proc who descends from those. */
void pipeline_select_descendants(struct pipeline *pipeline);
/* Moves into @pids, an empty list, the live processes that need a RECORD_SNAPSHOT. */
void pipeline_take_unknown(struct pipeline *pipeline, struct id_list *pids);
/* Likewise, the threads that need a RECORD_PEEK. */
void pipeline_take_waiting(struct pipeline *pipeline, struct peek_requests *requests);
/* Likewise, what runtimes have asked of the sources. */
void pipeline_take_wishes(struct pipeline *pipeline, struct runtime_wishes *wishes);
/* Likewise, the processes whose last thread has exited. */
void pipeline_take_exited(struct pipeline *pipeline, struct id_list *pids);
/* Notes that a process, now called @name, has run without counters since an exec(). */
void pipeline_note_detached(struct pipeline *pipeline, uint32_t pid, const char *name);
/* Says how the records that follow were sampled. */
void pipeline_set_counters(struct pipeline *pipeline, enum account_counters counters);
/* Whether a process that it knows may have some. */
bool pipeline_has_generated_code(const struct pipeline *pipeline);
/* Whether any sample so far was of a process with a language's runtime. */
bool pipeline_has_met_runtime(const struct pipeline *pipeline);
/* Whether anything has happened that may have left CPU time unsampled. */
bool pipeline_needs_account(const struct pipeline *pipeline);
/* Holds the samples so far against the kernel's time, of which @growth is new, and stores both. */
void pipeline_account(struct pipeline *pipeline, const struct cpu_time *growth);
struct tasks *pipeline_tasks(struct pipeline *pipeline);
const struct collect_stats *pipeline_stats(const struct pipeline *pipeline);
/* Accepts NULL. */
void pipeline_close(struct pipeline *pipeline);

#endif
