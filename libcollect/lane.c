/* Joins the drain to the pipeline. A worker thread moves records from one to the other; a caller
 * that needs them moved now takes the worker's lock and does it itself.
 */
#include "libcollect/lane.h"

#include <inttypes.h>

#include "libcollect/source/drain.h"
#include "libcollect/heap/heap.h"
#include "libcollect/log.h"
#include "libcollect/machine.h"
#include "libcollect/pipeline.h"
#include "libcollect/scope/family.h"
#include "libcollect/scope/follower.h"
#include "libcollect/source/label_reader.h"
#include "libcollect/source/marker_rings.h"
#include "libcollect/source/snapshot.h"
#include "libcollect/thread.h"
#include "libdb/writer.h"
#include "libutil/proc.h"
#include "libutil/text.h"

#define USER_ONLY \
	"only user code was profiled: kernel.perf_event_paranoid is 2, and the kernel needs 1 or root"
#define GUESSED_PERIODS \
	"at a frequency, the kernel only estimates the periods of %s, so with few samples its total and shares can be far off; give it a count"
#define NO_ADDRESSES \
	"%s gives no data addresses here. They come from mem-loads on Intel and POWER, from ibs_op// on AMD, and from page-faults anywhere"

struct lane {
	const struct collect_config *config;
	struct log log;
	struct drain *drain;
	struct pipeline_event events[EVENT_MAX_SAMPLED + HEAP_EVENTS + 1];
	VEC(char *) event_notes;
	struct pipeline_config pipeline_config;
	struct id_list family; /* the processes that it began with, if it has pids */
	struct id_list barred; /* their descendants that could not be attached to */
	pthread_t worker; /* runs from the first part on */

	pthread_mutex_t lock; /* for all that follows */
	struct pipeline *pipeline;
	struct follower follower;
	struct label_reader label_reader;
	struct marker_rings marker_rings;
	struct db_writer *writer;
	uint64_t part_start;
	uint64_t paused_at; /* 0 while it samples */
	bool has_command_ended;
	uint64_t horizon;
	bool has_changing_title; /* a process at work in the last round */
	struct batch batch;
	struct batch held;
};

static void hold(void *ctx, const struct record *record)
{
	struct lane *lane = ctx;

	marker_rings_take_up(&lane->marker_rings, record);
	/* Without memory the process stays unknown, and so do its samples. */
	batch_add(&lane->held, record);
}

static void take_snapshots(struct lane *lane, const struct id_list *pids)
{
	vec_for_each(pid, pids)
		snapshot_process(*pid, collect_needs_data_maps(lane->config), hold, lane);
}

/* The caller holds the lock. */
static void run_round(struct lane *lane, bool flush)
{
	struct peek_requests waiting;
	struct runtime_wishes wishes;
	struct id_list unknown;
	uint64_t since = lane->horizon;
	bool accounts = flush || follower_is_due(&lane->follower);

	if (accounts)
		follower_read(&lane->follower);
	lane->horizon = drain_take(lane->drain, &lane->batch, accounts);
	lane->has_changing_title =
		label_reader_run(&lane->label_reader, &lane->batch, &lane->held, since);
	marker_rings_read(&lane->marker_rings, &lane->batch, &lane->held);
	if (batch_release(&lane->batch, &lane->held, lane->horizon, pipeline_feed,
			  lane->pipeline)) {
		log_say(&lane->log, COLLECT_NOTE,
			"out of memory: some records were dropped uncounted");
		pipeline_feed(lane->pipeline,
			      &(struct record){ .type = RECORD_GAP, .time = lane->horizon });
	}
	drain_note_stored(lane->drain, lane->horizon);
	if (lane->config->off_cpu || lane->config->heap || lane->config->trace)
		pipeline_feed(lane->pipeline,
			      &(struct record){ .type = RECORD_CLOCK, .time = lane->horizon });
	follower_end_round(&lane->follower, lane->horizon);
	if (accounts)
		follower_account(&lane->follower);
	if (flush) {
		pipeline_store_pause(lane->pipeline, lane->horizon);
		pipeline_flush(lane->pipeline);
	} else {
		pipeline_end_round(lane->pipeline);
	}
	pipeline_take_unknown(lane->pipeline, &unknown);
	follower_adopt_strays(&lane->follower, &unknown);
	take_snapshots(lane, &unknown);
	vec_free(&unknown);
	pipeline_take_waiting(lane->pipeline, &waiting);
	peek_threads(&waiting, lane->config->cgroup, hold, lane);
	vec_free(&waiting);
	pipeline_take_wishes(lane->pipeline, &wishes);
	drain_grant(lane->drain, &wishes);
	vec_free(&wishes.chains);
}

/* A runtime shows at its process's first sample. One that we saw start has had that by now. */
static bool may_read_processes(const struct lane *lane)
{
	return lane->config->stack_depth &&
	       (!lane->config->launched || pipeline_has_met_runtime(lane->pipeline));
}

static enum pace_patience patience_of(const struct lane *lane)
{
	if (lane->held.entries.count || lane->marker_rings.all.count)
		return PACE_PROMPT;
	/* A title or a perf map does not say when it changed. */
	if (may_read_processes(lane) || lane->has_changing_title ||
	    pipeline_has_generated_code(lane->pipeline) || db_writer_is_watched(lane->writer))
		return PACE_PATIENT_IF_IDLE;
	return PACE_PATIENT;
}

static void *work(void *arg)
{
	enum pace_patience patience = PACE_PROMPT;
	struct lane *lane = arg;

	while (drain_wait(lane->drain, patience)) {
		pthread_mutex_lock(&lane->lock);
		run_round(lane, false);
		patience = patience_of(lane);
		pthread_mutex_unlock(&lane->lock);
	}
	return NULL;
}

static void describe_recording(const struct lane *lane, struct db_writer *writer, uint64_t start)
{
	const struct collect_config *config = lane->config;
	const struct db_fact facts[] = {
		{ .key = DB_META_VERSION, .value = OPSCOPE_VERSION },
		{ .key = DB_META_SOURCE,
		  .value = config->source == COLLECT_MODULE ? "module" : "perf" },
		{ .key = DB_META_COMMAND, .value = config->command },
		{ .key = DB_META_COMMAND_SPLITS, .value = config->command_splits },
		{ .key = DB_META_DELAYED,
		  .value = config->launched && !config->start_on_exec ? "1" : NULL },
		{ .key = DB_META_SEPARATE, .value = config->separate },
		{ .key = DB_META_IMAGE_FILTER, .value = config->image_filter ?: "all" },
		{ .key = DB_META_VMLINUX, .value = config->vmlinux },
		{ .key = DB_META_RUN, .value = config->run },
		{ .key = DB_META_NOTE,
		  .value = drain_sample_source(lane->drain)->user_only ? USER_ONLY : NULL },
		{ .key = DB_META_NOTE, .value = drain_lacks(lane->drain) },
	};

	machine_describe(writer, &config->job);
	db_writer_facts(writer, facts, ARRAY_SIZE(facts));
	vec_for_each(note, &lane->event_notes)
		db_writer_meta(writer, DB_META_NOTE, "%s", *note);
	db_writer_meta(writer, DB_META_START, "%" PRIu64, start);
	if (config->launched)
		db_writer_meta(writer, DB_META_LAUNCHED_PID, "%u", *config->pids.items);
}

static void store_pause(const struct lane *lane, uint64_t until)
{
	if (lane->writer && lane->paused_at)
		pipeline_write_pause(lane->writer, lane->part_start, lane->paused_at, until);
}

/* The records up to the horizon have been stored. */
static void end_part(struct lane *lane)
{
	store_pause(lane, lane->horizon);
	if (lane->writer)
		db_writer_meta(lane->writer, DB_META_DURATION, "%" PRIu64,
			       lane->horizon - lane->part_start);
	db_writer_close(lane->writer);
}

static uint32_t event_flags(const struct lane *lane, size_t index)
{
	const struct source *source = drain_sample_source(lane->drain);
	const struct event *event = &lane->config->events.items[index];
	uint32_t flags = 0;

	if (event->kernel && !source->user_only)
		flags |= DB_EVENT_KERNEL;
	if (event->user)
		flags |= DB_EVENT_USER;
	if (lane->config->frequency)
		flags |= DB_EVENT_FREQUENCY;
	if (event->is_clock)
		flags |= DB_EVENT_NANOSECONDS;
	if (event->is_hardware && !source->precise[index])
		flags |= DB_EVENT_SKID;
	return flags;
}

/* Takes @note, which is NULL if memory ran out. */
static void add_event_note(struct lane *lane, char *note)
{
	if (!note)
		return;
	log_say(&lane->log, COLLECT_NOTE, "%s", note);
	if (vec_push(&lane->event_notes, note))
		free(note);
}

/* The event of waits comes after these. */
static size_t count_events_but_waits(const struct collect_config *config)
{
	return config->events.count + (config->heap ? HEAP_EVENTS : 0);
}

static void describe_events(struct lane *lane)
{
	const struct source *source = drain_sample_source(lane->drain);
	const struct collect_config *config = lane->config;

	for (size_t i = 0; i < config->events.count; i++) {
		const struct event *event = &config->events.items[i];

		lane->events[i] = (struct pipeline_event){
			.name = event->name,
			.description = event->description,
			.mask_description = event->mask_description,
			.record = { .count = config->frequency ?: event->count,
				    .unit_mask = event->unit_mask,
				    .config = event->encodings.items->config,
				    .pmu_type = event->encodings.items->type,
				    .flags = event_flags(lane, i) },
		};
		if (event->note)
			add_event_note(lane, strdup(event->note));
		if (event_is_schedulers(event) && !(lane->events[i].record.flags & DB_EVENT_KERNEL))
			add_event_note(lane, text_format(EVENT_UNSEEN_IN_USER_SPACE, event->name));
		if (config->frequency && !event->is_clock && !event->is_hardware)
			add_event_note(lane, text_format(GUESSED_PERIODS, event->name));
		if (config->data_address && !event_gives_addresses(event, source->precise[i]))
			add_event_note(lane, text_format(NO_ADDRESSES, event->name));
	}
	if (config->heap)
		heap_describe_events(&lane->events[config->events.count], config->heap_interval);
	lane->events[count_events_but_waits(config)] = (struct pipeline_event){
		.name = "off-cpu",
		.description = "Time spent off the CPU",
		.record = { .count = 1,
			    .flags = DB_EVENT_KERNEL | DB_EVENT_USER | DB_EVENT_NANOSECONDS |
				     DB_EVENT_WAITS },
	};
	if (drain_lacks(lane->drain))
		log_say(&lane->log, COLLECT_NOTE, "%s", drain_lacks(lane->drain));
	if (source->user_only)
		log_say(&lane->log, COLLECT_NOTE, USER_ONLY);
}

/* perf's events follow the processes themselves, but others may join a cgroup that we did not make. */
static bool samples_others_too(const struct collect_config *config)
{
	if (config->source == COLLECT_MODULE)
		return config->pids.count;
	return config->enclosure && !config->launched;
}

static int open_pipeline(struct lane *lane, struct keeper *keeper, struct error *err)
{
	const struct collect_config *config = lane->config;
	struct pipeline_config *settings = &lane->pipeline_config;

	describe_events(lane);
	*settings = (struct pipeline_config){
		.events = lane->events,
		.event_count = count_events_but_waits(config) + (config->off_cpu ? 1 : 0),
		.has_waits = config->off_cpu,
		.begins_blind = !config->start_on_exec,
		.has_heap = config->heap,
		.heap_event = config->events.count,
		.in_cgroup = config->cgroup,
		.live = true,
		.only_pids = samples_others_too(config) ? &lane->family : NULL,
		.held_pid = config->start_on_exec ? config->pids.items[0] : 0,
		.notes_exits = config->source == COLLECT_PERF && config->pids.count,
		.account = account_configure(config, drain_sample_source(lane->drain)->user_only),
		.image_filter = config->image_filter,
		.start_paused = config->start_paused,
		.stack_depth = config->stack_depth,
		.slice_ms = config->slice_ms,
		.has_trace = config->trace,
		.omits_spans = config->is_later_lane,
		.trace_bytes = config->trace_bytes,
		.keeper = keeper,
		.cache_dir = config->cache_dir,
		.log = config->log,
		.log_ctx = config->log_ctx,
	};
	return pipeline_open(&lane->pipeline, settings, err);
}

/* The record of tasks is running already, so nothing that changes after a snapshot is missed. */
static int describe_running(struct lane *lane, struct error *err)
{
	const struct collect_config *config = lane->config;
	struct id_list all = { 0 };
	int ret = config->pids.count ? 0 : proc_list_processes(&all, err);

	if (!config->start_on_exec)
		take_snapshots(lane, config->pids.count ? &lane->family : &all);
	vec_free(&all);
	return ret;
}

static void start_following(struct lane *lane)
{
	/* With only the heap's events there is no CPU time to account for. */
	if (!lane->config->events.count)
		return;
	follower_start(&lane->follower, lane->pipeline_config.account.event);
	follower_note_barred(&lane->follower, &lane->barred);
}

static int set_up(struct lane *lane, struct keeper *keeper, struct error *err)
{
	int ret = drain_open(&lane->drain, lane->config, err);

	if (!ret)
		ret = family_list_processes(lane->config, &lane->family, &lane->barred, err);
	if (!ret)
		ret = open_pipeline(lane, keeper, err);
	if (ret)
		return ret;
	if (lane->paused_at)
		pipeline_note_stopped(lane->pipeline, 0);
	lane->follower = (struct follower){ .config = lane->config,
					    .drain = lane->drain,
					    .pipeline = lane->pipeline,
					    .emit = hold,
					    .ctx = lane };
	lane->label_reader =
		(struct label_reader){ .config = lane->config,
				       .drain = lane->drain,
				       .tasks = pipeline_tasks(lane->pipeline),
				       .only_selected = samples_others_too(lane->config) };
	if (lane->config->start_on_exec)
		start_following(lane);
	return describe_running(lane, err);
}

static void release(struct lane *lane)
{
	drain_close(lane->drain);
	pipeline_close(lane->pipeline);
	marker_rings_free(&lane->marker_rings);
	batch_free(&lane->batch);
	batch_free(&lane->held);
	vec_free(&lane->family);
	vec_free(&lane->barred);
	vec_for_each(note, &lane->event_notes)
		free(*note);
	vec_free(&lane->event_notes);
	free(lane);
}

int lane_open(struct lane **out, const struct collect_config *config, struct keeper *keeper,
	      struct error *err)
{
	struct lane *lane = malloc(sizeof(*lane));
	int ret;

	if (!lane)
		return error_nomem(err);
	*lane = (struct lane){ .config = config,
			       .log = log_of(config),
			       .paused_at = config->start_on_exec ? 0 : machine_clock(),
			       .horizon = machine_clock(),
			       .lock = PTHREAD_MUTEX_INITIALIZER };
	ret = set_up(lane, keeper, err);
	if (ret)
		release(lane);
	else
		*out = lane;
	return ret;
}

int lane_begin_part(struct lane *lane, struct db_writer *writer, struct lane_start start,
		    struct error *err)
{
	bool resumes = lane->writer && start.on_records_clock == lane->part_start;
	int ret;

	pthread_mutex_lock(&lane->lock);
	if (lane->writer)
		run_round(lane, true);
	describe_recording(lane, writer, start.since_1970);
	if (resumes)
		db_writer_meta(writer, DB_META_RESUMED, "%" PRIu64,
			       lane->horizon - lane->part_start);
	ret = pipeline_attach(lane->pipeline, writer, start.on_records_clock, err);
	if (!ret && !lane->writer)
		ret = thread_start(&lane->worker, "attribute", work, lane, err);
	if (ret) {
		db_writer_discard(writer);
	} else {
		if (resumes)
			db_writer_meta(lane->writer, DB_META_CONTINUED, "1");
		end_part(lane);
		lane->writer = writer;
		lane->part_start = start.on_records_clock;
		pipeline_end_round(lane->pipeline);
	}
	pthread_mutex_unlock(&lane->lock);
	return ret;
}

/* Only the caller's thread changes which file is written, so this needs no lock. */
bool lane_has_lost_part(const struct lane *lane)
{
	return db_writer_is_lost(lane->writer);
}

int lane_restore_part(struct lane *lane, int session, struct error *err)
{
	int ret;

	pthread_mutex_lock(&lane->lock);
	ret = db_writer_restore(lane->writer, session, err);
	pthread_mutex_unlock(&lane->lock);
	return ret;
}

int lane_enable(struct lane *lane, bool on, struct error *err)
{
	return drain_enable(lane->drain, on, err);
}

void lane_note_started(struct lane *lane)
{
	pthread_mutex_lock(&lane->lock);
	store_pause(lane, machine_clock());
	lane->paused_at = 0;
	pipeline_note_started(lane->pipeline, machine_clock());
	if (!lane->follower.is_sampling)
		start_following(lane);
	pthread_mutex_unlock(&lane->lock);
}

void lane_note_stopped(struct lane *lane)
{
	pthread_mutex_lock(&lane->lock);
	follower_stop(&lane->follower);
	lane->paused_at = lane->paused_at ?: machine_clock();
	pipeline_note_stopped(lane->pipeline, lane->paused_at);
	pthread_mutex_unlock(&lane->lock);
}

int lane_flush(struct lane *lane, struct error *err)
{
	int ret;

	pthread_mutex_lock(&lane->lock);
	run_round(lane, true);
	ret = db_writer_sync(lane->writer, err);
	pthread_mutex_unlock(&lane->lock);
	return ret;
}

void lane_add_stats(struct lane *lane, struct collect_stats *sum)
{
	const struct collect_stats *own = pipeline_stats(lane->pipeline);

	pthread_mutex_lock(&lane->lock);
	sum->samples += own->samples;
	sum->unattributed += own->unattributed;
	sum->filtered += own->filtered;
	sum->part_bytes += own->part_bytes;
	sum->names_awaited += own->names_awaited;
	for (enum db_loss cause = 0; cause < DB_LOSS_END; cause++)
		sum->lost[cause] += own->lost[cause];
	db_coverage_add(&sum->coverage, &own->coverage);
	pthread_mutex_unlock(&lane->lock);
}

void lane_add_note(struct lane *lane, const char *note)
{
	pthread_mutex_lock(&lane->lock);
	pipeline_add_note(lane->pipeline, note);
	pthread_mutex_unlock(&lane->lock);
}

void lane_note_status(struct lane *lane, int status)
{
	pthread_mutex_lock(&lane->lock);
	db_writer_meta(lane->writer, DB_META_STATUS, "%d", status);
	lane->has_command_ended = true;
	pthread_mutex_unlock(&lane->lock);
}

void lane_close(struct lane *lane, struct collect_stats *sum)
{
	drain_stop(lane->drain);
	if (lane->writer)
		pthread_join(lane->worker, NULL);
	if (sum) {
		run_round(lane, true);
		if (lane->has_command_ended && !lane->config->is_later_lane)
			pipeline_note_survivors(lane->pipeline);
		end_part(lane);
		lane_add_stats(lane, sum);
	} else {
		db_writer_discard(lane->writer);
	}
	release(lane);
}
