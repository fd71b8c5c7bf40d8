/* Joins the drain to the pipeline. A worker thread moves records from one to the other; a caller
 * that needs them moved now takes the worker's lock and does it itself.
 */
#include "libcollect/collector.h"

#include <inttypes.h>
#include <sys/resource.h>

#include "libcollect/drain.h"
#include "libcollect/keeper.h"
#include "libcollect/log.h"
#include "libcollect/machine.h"
#include "libcollect/pipeline.h"
#include "libcollect/snapshot.h"
#include "libcollect/thread.h"
#include "libdb/writer.h"

#define USER_ONLY \
	"only user code was profiled: kernel.perf_event_paranoid is 2, and the kernel needs 1 or root"

struct collector {
	const struct collect_config *config;
	struct log log;
	struct drain *drain;
	struct pipeline_event events[EVENT_MAX_SAMPLED + 1];
	struct pipeline_config pipeline_config;
	pthread_t worker;

	pthread_mutex_t lock; /* for all that follows */
	struct pipeline *pipeline;
	struct db_writer *writer;
	uint64_t part_start;
	uint64_t horizon;
	struct batch batch;
	struct batch held;
};

static void hold(void *ctx, const struct record *record)
{
	struct collector *collector = ctx;

	/* Without memory the process stays unknown, and so do its samples. */
	batch_add(&collector->held, record);
}

static void take_snapshots(struct collector *collector, const struct id_list *pids)
{
	vec_for_each(pid, pids)
		snapshot_process(*pid, collect_needs_data_maps(collector->config), hold, collector);
}

/* The caller holds the lock. */
static void run_round(struct collector *collector, bool flush)
{
	struct peek_requests waiting;
	struct id_list unknown;

	collector->horizon = drain_take(collector->drain, &collector->batch, flush);
	if (batch_release(&collector->batch, &collector->held, collector->horizon, pipeline_feed,
			  collector->pipeline)) {
		log_say(&collector->log, COLLECT_NOTE,
			"out of memory: some records were dropped uncounted");
		pipeline_feed(collector->pipeline,
			      &(struct record){ .type = RECORD_GAP, .time = collector->horizon });
	}
	if (collector->config->off_cpu)
		pipeline_feed(collector->pipeline,
			      &(struct record){ .type = RECORD_CLOCK, .time = collector->horizon });
	(flush ? pipeline_flush : pipeline_end_round)(collector->pipeline);
	pipeline_take_unknown(collector->pipeline, &unknown);
	take_snapshots(collector, &unknown);
	vec_free(&unknown);
	pipeline_take_waiting(collector->pipeline, &waiting);
	vec_for_each(request, &waiting)
		peek_thread(request, hold, collector);
	vec_free(&waiting);
}

static void *work(void *arg)
{
	struct collector *collector = arg;

	while (drain_wait(collector->drain)) {
		pthread_mutex_lock(&collector->lock);
		run_round(collector, false);
		pthread_mutex_unlock(&collector->lock);
	}
	return NULL;
}

static void describe_recording(const struct collector *collector, struct db_writer *writer,
			       uint64_t start)
{
	const struct collect_config *config = collector->config;
	const char *const facts[][2] = {
		{ DB_META_VERSION, OPSCOPE_VERSION },
		{ DB_META_SOURCE, config->source == COLLECT_MODULE ? "module" : "perf" },
		{ DB_META_COMMAND, config->command },
		{ DB_META_SEPARATE, config->separate },
		{ DB_META_VMLINUX, config->vmlinux },
		{ DB_META_NOTE,
		  drain_sample_source(collector->drain)->user_only ? USER_ONLY : NULL },
		{ DB_META_NOTE, drain_lacks(collector->drain) },
	};

	machine_describe(writer, &config->job);
	for (size_t i = 0; i < ARRAY_SIZE(facts); i++)
		if (facts[i][1])
			db_writer_meta(writer, facts[i][0], "%s", facts[i][1]);
	db_writer_meta(writer, DB_META_START, "%" PRIu64,
		       clock_ns(CLOCK_REALTIME) - (machine_clock() - start));
	if (config->launched)
		db_writer_meta(writer, DB_META_LAUNCHED_PID, "%u", *config->pids.items);
}

static void end_part(struct db_writer *writer, uint64_t duration)
{
	if (writer)
		db_writer_meta(writer, DB_META_DURATION, "%" PRIu64, duration);
	db_writer_close(writer);
}

/* The caller holds the lock, and has stored the records up to the horizon. */
static int begin_part(struct collector *collector, int session, struct error *err)
{
	struct db_writer *writer;
	int ret = db_writer_create(&writer, session, err);

	if (ret)
		return ret;
	describe_recording(collector, writer, collector->horizon);
	ret = pipeline_attach(collector->pipeline, writer, collector->horizon, err);
	if (ret) {
		db_writer_discard(writer);
		return ret;
	}
	end_part(collector->writer, collector->horizon - collector->part_start);
	collector->writer = writer;
	collector->part_start = collector->horizon;
	pipeline_end_round(collector->pipeline);
	return 0;
}

static void describe_events(struct collector *collector)
{
	const struct source *source = drain_sample_source(collector->drain);
	const struct collect_config *config = collector->config;

	for (size_t i = 0; i < config->events.count; i++) {
		const struct event *event = &config->events.items[i];

		collector->events[i] = (struct pipeline_event){
			event->name,
			event->description,
			event->mask_description,
			{ .count = config->frequency ?: event->count,
			  .unit_mask = event->unit_mask,
			  .config = event->encodings.items->config,
			  .pmu_type = event->encodings.items->type,
			  .flags = (event->kernel && !source->user_only ? DB_EVENT_KERNEL : 0) |
				   (event->user ? DB_EVENT_USER : 0) |
				   (config->frequency ? DB_EVENT_FREQUENCY : 0) |
				   (event->is_clock ? DB_EVENT_NANOSECONDS : 0) |
				   (event->is_hardware && !source->precise[i] ? DB_EVENT_SKID : 0) }
		};
	}
	collector->events[config->events.count] = (struct pipeline_event){
		"off-cpu",
		"Time spent off the CPU",
		NULL,
		{ .count = 1,
		  .flags = DB_EVENT_KERNEL | DB_EVENT_USER | DB_EVENT_NANOSECONDS | DB_EVENT_WAITS }
	};
	if (drain_lacks(collector->drain))
		log_say(&collector->log, COLLECT_NOTE, "%s", drain_lacks(collector->drain));
	if (source->user_only)
		log_say(&collector->log, COLLECT_NOTE, USER_ONLY);
}

static int open_pipeline(struct collector *collector, struct error *err)
{
	const struct collect_config *config = collector->config;
	struct pipeline_config *settings = &collector->pipeline_config;
	int ret = 0;

	describe_events(collector);
	*settings = (struct pipeline_config){
		.events = collector->events,
		.event_count = config->events.count + config->off_cpu,
		.has_waits = config->off_cpu,
		.in_cgroup = config->cgroup,
		.live = true,
		/* perf's events follow the processes themselves. */
		.only_pids = config->source == COLLECT_MODULE && config->pids.count ?
				     &config->pids :
				     NULL,
		.image_filter = config->image_filter,
		.start_paused = config->start_paused,
		.stack_depth = config->stack_depth,
		.slice_ms = config->slice_ms,
		.cache_dir = config->cache_dir,
		.log = config->log,
		.log_ctx = config->log_ctx,
	};
	if (config->keep_bytes)
		ret = keeper_open(&settings->keeper, config->binaries_dir, config->keep_bytes,
				  config->log, config->log_ctx, err);
	return ret ?: pipeline_open(&collector->pipeline, settings, err);
}

/* The record of tasks is running already, so nothing that changes after a snapshot is missed. */
static int describe_running(struct collector *collector, struct error *err)
{
	const struct collect_config *config = collector->config;
	struct id_list all = { 0 };
	int ret = config->pids.count ? 0 : snapshot_list_processes(&all, err);

	if (!config->start_on_exec)
		take_snapshots(collector, config->pids.count ? &config->pids : &all);
	vec_free(&all);
	return ret;
}

/* Each mapped binary holds a descriptor. */
static void lift_limits(void)
{
	struct rlimit files;

	if (!getrlimit(RLIMIT_NOFILE, &files)) {
		files.rlim_cur = files.rlim_max;
		setrlimit(RLIMIT_NOFILE, &files);
	}
	signal(SIGXFSZ, SIG_IGN);
}

static void release(struct collector *collector)
{
	drain_close(collector->drain);
	pipeline_close(collector->pipeline);
	keeper_close(collector->pipeline_config.keeper);
	batch_free(&collector->batch);
	batch_free(&collector->held);
	free(collector);
}

int collector_open(struct collector **out, const struct collect_config *config, int session,
		   struct error *err)
{
	struct collector *collector = malloc(sizeof(*collector));
	int ret;

	if (!collector)
		return error_nomem(err);
	*collector = (struct collector){ .config = config,
					 .log = { config->log, config->log_ctx },
					 .lock = PTHREAD_MUTEX_INITIALIZER };
	lift_limits();
	ret = collect_config_check(config, err);
	ret = ret ?: drain_open(&collector->drain, config, err);
	ret = ret ?: open_pipeline(collector, err);
	ret = ret ?: describe_running(collector, err);
	collector->horizon = machine_clock();
	ret = ret ?: begin_part(collector, session, err);
	ret = ret ?: thread_start(&collector->worker, "attribute", work, collector, err);
	if (ret) {
		db_writer_discard(collector->writer);
		release(collector);
		return ret;
	}
	*out = collector;
	return 0;
}

int collector_start(struct collector *collector, struct error *err)
{
	return drain_enable(collector->drain, true, err);
}

int collector_pause(struct collector *collector, struct error *err)
{
	return drain_enable(collector->drain, false, err) ?: collector_flush(collector, err);
}

int collector_flush(struct collector *collector, struct error *err)
{
	int ret;

	pthread_mutex_lock(&collector->lock);
	run_round(collector, true);
	ret = db_writer_sync(collector->writer, err);
	pthread_mutex_unlock(&collector->lock);
	if (collector->pipeline_config.keeper)
		keeper_sync(collector->pipeline_config.keeper);
	return ret;
}

int collector_switch(struct collector *collector, int session, struct error *err)
{
	int ret;

	pthread_mutex_lock(&collector->lock);
	run_round(collector, true);
	ret = begin_part(collector, session, err);
	pthread_mutex_unlock(&collector->lock);
	return ret;
}

void collector_stats(struct collector *collector, struct collect_stats *stats)
{
	pthread_mutex_lock(&collector->lock);
	*stats = *pipeline_stats(collector->pipeline);
	pthread_mutex_unlock(&collector->lock);
}

void collector_note_status(struct collector *collector, int status)
{
	pthread_mutex_lock(&collector->lock);
	db_writer_meta(collector->writer, DB_META_STATUS, "%d", status);
	pthread_mutex_unlock(&collector->lock);
}

void collector_close(struct collector *collector, struct collect_stats *stats)
{
	struct error err;

	if (!collector)
		return;
	if (drain_enable(collector->drain, false, &err))
		log_error(&collector->log, &err);
	drain_stop(collector->drain);
	pthread_join(collector->worker, NULL);
	run_round(collector, true);
	end_part(collector->writer, collector->horizon - collector->part_start);
	if (stats)
		*stats = *pipeline_stats(collector->pipeline);
	release(collector);
}

void collector_discard(struct collector *collector)
{
	drain_stop(collector->drain);
	pthread_join(collector->worker, NULL);
	db_writer_discard(collector->writer);
	release(collector);
}
