/* Deals the CPUs out among lanes, and passes each request on to all of them. */
#include "libcollect/collector.h"

#include <signal.h>

#include "libcollect/lane.h"
#include "libcollect/log.h"
#include "libcollect/machine.h"
#include "libcollect/scope/enclosure.h"
#include "libcollect/scope/family.h"
#include "libcollect/store/keeper.h"
#include "libdb/writer.h"
#include "libutil/file.h"

/* Samples a second that a lane is given: well under what docs/performance.md measures. */
#define LANE_FLAT_RATE 400000
#define LANE_STACK_RATE 64000
/* Lanes are added unasked only while they leave most of the machine to its work. */
#define CPUS_PER_LANE 16
/* While generated code waits for its names, parts may grow to this many times their limit. */
#define PATIENCE_FOR_NAMES 16
/* The two clocks keep their distance, unless the date is set. Less than this is noise in reading. */
#define LEAST_CLOCK_STEP_NS NS_PER_MS

#define NAMES_LEFT_BEHIND \
	"a sample file was full before a runtime had named its generated code, which may stay unnamed there; raise --file-size"
#define FULL_PARTS_DELETED \
	"the session was deleted during its recording, and lacks the samples of the files that were full by then"

struct collector {
	struct keeper *keeper; /* or NULL */
	char *found_enclosure; /* or NULL */
	struct lane_start start; /* of the session, which all its parts share */
	uint64_t samples_in_ended_parts;
	bool has_full_parts;
	bool is_sampling;
	bool has_sampled; /* into the present session */
	size_t count;
	struct lane *lanes[COLLECT_MAX_LANES];
	struct collect_config configs[COLLECT_MAX_LANES]; /* with several, each owns its cpus */
};

static bool is_chosen(const struct collect_config *config, uint32_t cpu)
{
	return !config->cpus.count || id_list_has(&config->cpus, cpu);
}

size_t collect_lane_count(const struct collect_config *config, size_t cpus)
{
	uint64_t most = config->stack_depth ? LANE_STACK_RATE : LANE_FLAT_RATE;
	uint64_t needed = howmany(cpus * collect_rate(config), most);

	if (config->lanes)
		return MAX(1, MIN(config->lanes, cpus));
	/* A few processes may use few of the CPUs, and a wait may end on any. */
	if (config->pids.count || config->off_cpu)
		return 1;
	return MAX(1, MIN(MIN(needed, cpus / CPUS_PER_LANE), COLLECT_MAX_LANES));
}

/* Adds the chosen CPUs that are in @state, but for those in @except. */
static int add_cpus(const struct collect_config *config, const char *state,
		    const struct id_list *except, struct id_list *cpus, struct error *err)
{
	struct id_list all = { 0 };
	int ret = machine_cpus(state, &all, err);

	vec_for_each(cpu, &all)
		if (!ret && is_chosen(config, *cpu) && !id_list_has(except, *cpu) &&
		    vec_push(cpus, *cpu))
			ret = error_nomem(err);
	vec_free(&all);
	return ret;
}

/* Those that are online come first, so that every lane has one. */
static int list_cpus(const struct collect_config *config, struct id_list *cpus, size_t *live,
		     struct error *err)
{
	struct id_list offline = { 0 };
	int ret = add_cpus(config, "online", &offline, cpus, err);

	*live = cpus->count;
	if (!ret)
		ret = add_cpus(config, "possible", cpus, &offline, err);
	vec_for_each(cpu, &offline)
		if (!ret && vec_push(cpus, *cpu))
			ret = error_nomem(err);
	vec_free(&offline);
	return ret;
}

static int deal_cpus(struct collector *collector, const struct collect_config *config,
		     struct error *err)
{
	struct id_list cpus = { 0 };
	size_t live;
	int ret = list_cpus(config, &cpus, &live, err);

	collector->count = collect_lane_count(config, live);
	for (size_t i = 0; i < collector->count; i++) {
		struct collect_config *own = &collector->configs[i];

		*own = *config;
		own->enclosure = config->enclosure ?: collector->found_enclosure;
		own->is_later_lane = i > 0;
		if (collector->count == 1)
			break;
		own->cpus = (struct id_list){ 0 };
		for (size_t at = i; !ret && at < cpus.count; at += collector->count)
			if (vec_push(&own->cpus, cpus.items[at]))
				ret = error_nomem(err);
		id_list_tidy(&own->cpus);
	}
	vec_free(&cpus);
	return ret;
}

static void release(struct collector *collector, struct collect_stats *sum)
{
	for (size_t i = 0; i < collector->count; i++) {
		if (collector->lanes[i])
			lane_close(collector->lanes[i], sum);
		if (collector->count > 1)
			vec_free(&collector->configs[i].cpus);
	}
	keeper_close(collector->keeper);
	free(collector->found_enclosure);
	free(collector);
}

static char *find_enclosure(const struct collect_config *config)
{
	struct id_list family = { 0 };
	struct error ignored;
	char *name = NULL;

	if (config->source != COLLECT_PERF || !config->pids.count || config->launched ||
	    config->enclosure)
		return NULL;
	if (!family_list_processes(config, &family, NULL, &ignored))
		name = enclosure_find(&family);
	vec_free(&family);
	return name;
}

int collector_open(struct collector **out, const struct collect_config *config, int session,
		   struct error *err)
{
	struct collector *collector = calloc(1, sizeof(*collector));
	int ret;

	if (!collector)
		return error_nomem(err);
	/* Each mapped binary holds a descriptor. */
	file_lift_limit();
	signal(SIGXFSZ, SIG_IGN);
	ret = collect_config_check(config, err);
	if (!ret) {
		collector->found_enclosure = find_enclosure(config);
		ret = deal_cpus(collector, config, err);
	}
	if (!ret && config->keep_bytes)
		ret = keeper_open(&collector->keeper,
				  &(struct keeper_config){ .dir = config->binaries_dir,
							   .limit = config->keep_bytes,
							   .log = config->log,
							   .log_ctx = config->log_ctx },
				  err);
	for (size_t i = 0; !ret && i < collector->count; i++)
		ret = lane_open(&collector->lanes[i], &collector->configs[i], collector->keeper,
				err);
	if (!ret)
		ret = collector_switch(collector, session, err);
	if (ret)
		release(collector, NULL);
	else
		*out = collector;
	return ret;
}

static int enable(struct collector *collector, bool on, struct error *err)
{
	int ret = 0;

	collector->is_sampling = on;
	collector->has_sampled |= on;
	/* CPU time is counted only while every counter runs, or it would seem to be missing. */
	for (size_t i = 0; !on && i < collector->count; i++)
		lane_note_stopped(collector->lanes[i]);
	for (size_t i = 0; !ret && i < collector->count; i++)
		ret = lane_enable(collector->lanes[i], on, err);
	for (size_t i = 0; !ret && on && i < collector->count; i++)
		lane_note_started(collector->lanes[i]);
	return ret;
}

int collector_start(struct collector *collector, struct error *err)
{
	return enable(collector, true, err);
}

int collector_pause(struct collector *collector, struct error *err)
{
	int ret = enable(collector, false, err);

	if (ret)
		return ret;
	return collector_flush(collector, err);
}

int collector_flush(struct collector *collector, struct error *err)
{
	int ret = 0;

	/* One lane's failure must not cost the others their flush. */
	for (size_t i = 0; i < collector->count; i++) {
		int failure = lane_flush(collector->lanes[i], err);

		if (failure)
			ret = failure;
	}
	if (collector->keeper)
		keeper_sync(collector->keeper);
	return ret;
}

/* Command lines that were asked for may be those of other users. */
static int create_part(const struct collector *collector, struct db_writer **out, int session,
		       struct error *err)
{
	if (collector->configs[0].arguments == COLLECT_ARGUMENTS_YES)
		return db_writer_create_private(out, session, err);
	return db_writer_create(out, session, err);
}

static int begin_parts(struct collector *collector, int session, struct lane_start start,
		       struct error *err)
{
	struct db_writer *writers[COLLECT_MAX_LANES] = { 0 };
	struct collect_stats stats;
	int ret = 0;

	/* All the files are made first, so that a full disk leaves every lane where it was. */
	for (size_t i = 0; !ret && i < collector->count; i++)
		ret = create_part(collector, &writers[i], session, err);
	for (size_t i = 0; i < collector->count; i++) {
		if (ret)
			db_writer_discard(writers[i]);
		else
			ret = lane_begin_part(collector->lanes[i], writers[i], start, err);
	}
	if (ret)
		return ret;
	collector_stats(collector, &stats);
	collector->samples_in_ended_parts = stats.samples;
	collector->start = start;
	return 0;
}

/* Readers know the pieces of a wait or a region by their start, to the nanosecond. */
static struct lane_start start_now(struct lane_start last)
{
	struct lane_start now = { .on_records_clock = machine_clock(),
				  .since_1970 = clock_ns(CLOCK_REALTIME) };
	uint64_t expected = last.since_1970 + (now.on_records_clock - last.on_records_clock);

	if (MAX(expected, now.since_1970) - MIN(expected, now.since_1970) < LEAST_CLOCK_STEP_NS)
		now.since_1970 = expected;
	return now;
}

int collector_switch(struct collector *collector, int session, struct error *err)
{
	int ret = begin_parts(collector, session, start_now(collector->start), err);

	if (ret)
		return ret;
	collector->has_full_parts = false;
	collector->has_sampled = collector->is_sampling;
	return 0;
}

bool collector_has_sampled(const struct collector *collector)
{
	return collector->has_sampled;
}

int collector_continue(struct collector *collector, int session, struct error *err)
{
	struct collect_stats stats;
	int ret;

	collector_stats(collector, &stats);
	if (stats.names_awaited)
		lane_add_note(collector->lanes[0], NAMES_LEFT_BEHIND);
	ret = begin_parts(collector, session, collector->start, err);
	if (!ret)
		collector->has_full_parts = true;
	return ret;
}

bool collector_is_full(const struct collector *collector, const struct collect_stats *stats)
{
	uint64_t limit = collector->configs[0].file_bytes;

	return limit && stats->samples > collector->samples_in_ended_parts &&
	       stats->part_bytes / (stats->names_awaited ? PATIENCE_FOR_NAMES : 1) >= limit;
}

bool collector_has_lost_parts(struct collector *collector)
{
	for (size_t i = 0; i < collector->count; i++)
		if (lane_has_lost_part(collector->lanes[i]))
			return true;
	return false;
}

int collector_restore(struct collector *collector, int session, struct error *err)
{
	int ret = 0;

	for (size_t i = 0; !ret && i < collector->count; i++)
		if (lane_has_lost_part(collector->lanes[i]))
			ret = lane_restore_part(collector->lanes[i], session, err);
	if (!ret && collector->has_full_parts)
		lane_add_note(collector->lanes[0], FULL_PARTS_DELETED);
	return ret;
}

void collector_stats(struct collector *collector, struct collect_stats *stats)
{
	*stats = (struct collect_stats){ 0 };
	for (size_t i = 0; i < collector->count; i++)
		lane_add_stats(collector->lanes[i], stats);
}

void collector_note_status(struct collector *collector, int status)
{
	for (size_t i = 0; i < collector->count; i++)
		lane_note_status(collector->lanes[i], status);
}

void collector_add_note(struct collector *collector, const char *note)
{
	lane_add_note(collector->lanes[0], note);
}

void collector_close(struct collector *collector, struct collect_stats *stats)
{
	const struct log log = log_of(collector->configs);
	struct error err;

	if (enable(collector, false, &err))
		log_error(&log, &err);
	*stats = (struct collect_stats){ 0 };
	release(collector, stats);
}

void collector_discard(struct collector *collector)
{
	release(collector, NULL);
}
