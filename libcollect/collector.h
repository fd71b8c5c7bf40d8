/* A live recording, from counters to a sample file: what operf and oprofiled are fronts on.
 *
 * The collector runs threads of its own, with every signal blocked. One thread at a time may call
 * these functions. It neither forks nor survives a fork. Opening one raises the process's limit on
 * open files and makes it ignore SIGXFSZ, so start any command first.
 */
#ifndef LIBCOLLECT_COLLECTOR_H
#define LIBCOLLECT_COLLECTOR_H

#include "events/event.h"
#include "libdb/coverage.h"
#include "libdb/session.h"

#define COLLECT_DEVICE "/dev/opscope"
#define COLLECT_MAX_DEPTH 4096
#define COLLECT_MAX_LANES 32
#define COLLECT_MAX_FREQUENCY 100000
#define COLLECT_MAX_SLICE_MS 86400000
#define COLLECT_DEFAULT_WAIT_STACK_RATE 2000
#define COLLECT_MAX_WAIT_STACK_RATE 10000000
#define COLLECT_DEFAULT_KEEP_BYTES (2ULL << 30)
#define COLLECT_DEFAULT_HEAP_INTERVAL (512 << 10)
#define COLLECT_MAX_HEAP_INTERVAL (1 << 30)

struct collector;
struct heap_channel;

enum collect_source {
	COLLECT_PERF,
	COLLECT_MODULE, /* the caller has loaded it */
};

/* Whether to record the command lines of processes. Only root gets those of other users. */
enum collect_arguments {
	COLLECT_ARGUMENTS_OF_PIDS, /* if the scope is a list of processes */
	COLLECT_ARGUMENTS_NO,
	COLLECT_ARGUMENTS_YES, /* only their owner may then read the sample files */
};

enum collect_log_level {
	COLLECT_NOTE, /* the user should see it: a limit, a fallback, a first loss */
	COLLECT_DEBUG,
};

/* Called from any of the collector's threads. */
typedef void (*collect_log_fn)(void *ctx, enum collect_log_level level, const char *message);

/* It and what it points to must outlive the collector. */
struct collect_config {
	enum collect_source source;
	struct event_list events;
	uint64_t frequency; /* samples a second, in place of the events' counts; or 0 */

	/* Scope. With no pids and no cgroup it is the whole system. */
	struct id_list pids; /* with their threads and descendants, present and future */
	bool launched; /* pids is the one child that the caller started */
	bool start_on_exec; /* its exec() does collector_start()'s work */
	/* A cgroup that holds only the pids: see scope/enclosure.h. If NULL, one is looked for. */
	const char *enclosure;
	const char *cgroup; /* a folder of the cgroup file system, or a path within that */
	struct id_list cpus; /* empty for all, those that come online later included */
	const char *image_filter; /* comma list of the binaries whose samples to keep, or NULL */
	bool start_paused; /* keep no sample of a process until it calls opscope_resume() */

	enum collect_arguments arguments;
	unsigned int stack_depth; /* frames; 0 for a flat profile */
	bool data_address; /* the module gives no latency or level with it */
	bool off_cpu; /* adds the event "off-cpu"; it needs stacks, and all CPUs */
	unsigned int wait_stack_rate; /* how many waits a second have their stacks recorded */
	bool heap; /* adds the three events of the heap, and then needs no others */
	uint64_t heap_interval; /* bytes between its samples */
	struct heap_channel *heap_channel; /* that the launched command was given */
	unsigned int slice_ms; /* adds the time slice to each key; or 0 */
	bool trace; /* also keeps each sample, wait and region with its time */
	uint64_t trace_bytes; /* the most that each collector's trace keeps; or 0 */
	uint64_t file_bytes; /* for collector_is_full(); or 0 */
	/* How many parts are written at once, each by its own threads; 0 chooses. */
	unsigned int lanes;
	bool is_later_lane; /* set in the copy that each lane but the first gets */
	size_t ring_bytes; /* for each CPU; 0 chooses */
	size_t watermark_bytes; /* how full a ring is when it wakes the collector; 0 chooses */

	int binaries_dir; /* a descriptor of SESSION_DIR/binaries; the caller's to close */
	uint64_t keep_bytes; /* the limit on that folder; 0 keeps no binaries */
	const char *cache_dir; /* where to keep the kernel's names between runs; or NULL */

	/* Written into the session as they are, unless NULL. See DB_META_*. */
	const char *command;
	const char *command_splits;
	const char *separate;
	const char *vmlinux;
	const char *run;
	struct db_job job;

	collect_log_fn log;
	void *log_ctx;
};

static inline bool collect_needs_data_maps(const struct collect_config *config)
{
	return config->data_address || config->off_cpu;
}

static inline bool collect_records_arguments(const struct collect_config *config)
{
	if (config->arguments == COLLECT_ARGUMENTS_OF_PIDS)
		return config->pids.count;
	return config->arguments == COLLECT_ARGUMENTS_YES;
}

/* Since collector_open(), across parts. */
struct collect_stats {
	uint64_t samples; /* stored */
	uint64_t unattributed; /* of those, in no known image */
	uint64_t filtered;
	uint64_t lost[DB_LOSS_END];
	uint64_t part_bytes; /* the size of the parts being written */
	uint64_t names_awaited; /* of generated code. They will reach no part that has ended */
	struct db_coverage coverage; /* as of the last flush */
};

/* Samples a second on a busy CPU; for an event that is not a clock, a guess. */
uint64_t collect_rate(const struct collect_config *config);
/* How many lanes a recording of @cpus online CPUs gets. */
size_t collect_lane_count(const struct collect_config *config, size_t cpus);
/* collector_open() begins with this. */
int collect_config_check(const struct collect_config *config, struct error *err);
/* Sets everything up, paused, with a new part in the session folder @session, which stays the
 * caller's to close. A failure leaves no part behind.
 */
int collector_open(struct collector **out, const struct collect_config *config, int session,
		   struct error *err);
int collector_start(struct collector *collector, struct error *err);
/* Stops the counters, then flushes. */
int collector_pause(struct collector *collector, struct error *err);
/* On return every sample taken so far, and its names, can be read and survives a power cut. */
int collector_flush(struct collector *collector, struct error *err);
/* Ends the part and goes on in a new one in @session. Each sample lands in exactly one of them.
 * After a failure the old part is still in use.
 */
int collector_switch(struct collector *collector, int session, struct error *err);
/* The same within the last part's session. The new one keeps its start, so their times line up. */
int collector_continue(struct collector *collector, int session, struct error *err);
/* Whether, by fresh @stats, the parts have reached file_bytes, and it is time for that. */
bool collector_is_full(const struct collector *collector, const struct collect_stats *stats);
/* Whether someone has deleted a part that is being written. */
bool collector_has_lost_parts(struct collector *collector);
/* Writes such parts out again, whole, in @session. */
int collector_restore(struct collector *collector, int session, struct error *err);
void collector_stats(struct collector *collector, struct collect_stats *stats);
/* Records how the launched command ended: see DB_META_STATUS. */
void collector_note_status(struct collector *collector, int status);
/* Says @note, and keeps it for the reports. */
void collector_add_note(struct collector *collector, const char *note);
/* Stops, stores what is pending and frees. */
void collector_close(struct collector *collector, struct collect_stats *stats);
/* Stops, deletes the parts being written and frees. */
void collector_discard(struct collector *collector);
/* Whether collector_start() was in force at any time since it was opened or switched. */
bool collector_has_sampled(const struct collector *collector);

#endif
