/* Puts a recording's records in order of time, and feeds them to the pipeline.
 *
 * perf copies one CPU's ring after another and then marks the end of a round. No later record is
 * older than the newest of the round before, so two rounds are all that need be held.
 */
#include <inttypes.h>
#include <sys/utsname.h>

#include "libcollect/source/batch.h"
#include "libcollect/log.h"
#include "libcollect/source/perf_decode.h"
#include "libcollect/perfdata/format.h"
#include "libdb/writer.h"
#include "libutil/text.h"

/* Ends a round in a file that marks none. perf's default rings on 256 CPUs hold as much. */
#define MAX_ROUND_BYTES (128 << 20)
#define MISC_LOST_TO_FILTER (1 << 15)
#define NO_TIMES "its samples have no times, as after `perf record --per-thread`"

struct import {
	const struct perf_file_config *config;
	struct db_writer *writer;
	struct perf_file_header header;
	struct perf_file_maps maps;
	struct pipeline_config pipeline_config;
	struct pipeline *pipeline; /* once the events and the first sample's time are known */
	bool is_own_arch;
	const char *why_not_unwound; /* if copies of stacks are not */

	struct batch round;
	struct batch held;
	struct perf_file_deferred deferred;
	uint64_t newest;
	uint64_t horizon;
	uint64_t first_sample; /* its time; UINT64_MAX before any */

	/* Since Linux 6.0 perf ends with each event's total of losses, which repeats the rings'. */
	uint64_t lost_in_rings;
	uint64_t lost_in_totals;
};

static void emit(void *ctx, const struct record *record)
{
	struct import *import = ctx;
	struct record map;

	if (record->type != RECORD_MAP) {
		pipeline_feed(import->pipeline, record);
		return;
	}
	/* As late as can be, since in a pipe a build ID follows its mapping. */
	map = *record;
	if (perf_file_map_complete(&import->maps, &map))
		pipeline_feed(import->pipeline, &map);
}

static void emit_in_order(void *deferred, const struct record *record)
{
	perf_file_deferred_feed(deferred, record);
}

/* The events are settled by the first sample. */
static int settle_events(struct import *import, struct error *err)
{
	struct utsname system;

	if (import->pipeline_config.events)
		return 0;
	import->is_own_arch = import->header.arch && !uname(&system) &&
			      !strcmp(import->header.arch, system.machine);
	if (perf_file_describe_events(&import->header, &import->pipeline_config))
		return error_nomem(err);
	return 0;
}

static int open_pipeline(struct import *import, struct error *err)
{
	int ret = settle_events(import, err);

	if (!ret)
		ret = pipeline_open(&import->pipeline, &import->pipeline_config, err);
	if (!ret)
		ret = pipeline_attach(import->pipeline, import->writer, import->first_sample, err);
	return ret;
}

static int release(struct import *import, uint64_t horizon, struct error *err)
{
	int ret = import->pipeline ? 0 : open_pipeline(import, err);

	if (ret)
		return ret;
	if (batch_release(&import->round, &import->held, horizon, emit_in_order, &import->deferred))
		return error_nomem(err);
	pipeline_end_round(import->pipeline);
	return db_writer_error(import->writer, err);
}

static int end_round(struct import *import, struct error *err)
{
	uint64_t horizon = import->horizon;

	import->horizon = import->newest;
	/* Time is counted from the first sample, and a later round may still bring an earlier one. */
	if (import->first_sample > horizon && import->round.bytes < MAX_ROUND_BYTES)
		return 0;
	return release(import, horizon, err);
}

/* As after `perf record --no-period`. The kernel gives a clock one period all the same. */
static bool lacks_periods(const struct perf_event_attr *attr)
{
	return attr->freq && !(attr->sample_type & PERF_SAMPLE_PERIOD);
}

static bool lacks_times(const struct perf_event_attr *attr)
{
	return attr->sample_period && !(attr->sample_type & PERF_SAMPLE_TIME);
}

/* The next three return 1 to keep the record, 0 to drop it, or an error. */
static int adjust_sample(struct import *import, const struct perf_file_event *event,
			 struct record *record, struct error *err)
{
	struct record_sample *sample = &record->sample;
	int ret = settle_events(import, err);

	if (ret)
		return ret;
	if (event->index == PERF_FILE_UNDESCRIBED)
		return perf_file_damaged(err, "a sample's event is not among those at its start");
	if (lacks_times(&event->attr) && import->config->trace) {
		error_format(err, 0, NO_TIMES);
		error_remedy(err, "Leave out --trace, or use `perf record -T`.");
		return -ENOTSUP;
	}
	sample->event = event->index;
	if (lacks_periods(&event->attr) && perf_file_is_clock(&event->attr))
		sample->period = NS_PER_SEC / MAX(event->attr.sample_freq, 1);
	if (perf_file_is_clock(&event->attr))
		sample->period = MAX(sample->period, PERF_FILE_LEAST_CLOCK_NS);
	if (sample->stack_size && !import->header.arch)
		import->why_not_unwound =
			"only if the recording names its architecture, at its end";
	else if (sample->stack_size && !import->is_own_arch)
		import->why_not_unwound = "only on the architecture that recorded them";
	else if (sample->stack_size && !sample->registers)
		import->why_not_unwound = "only with all registers; record without --user-regs";
	if (!import->is_own_arch || !(event->attr.sample_type & PERF_SAMPLE_STACK_USER))
		sample->registers = NULL;
	if (!sample->registers)
		sample->stack_size = 0;
	import->first_sample = MIN(import->first_sample, record->time);
	return 1;
}

static int adjust_loss(struct import *import, const struct perf_file_event *event,
		       const struct perf_event_header *raw, struct record *record)
{
	struct record_count *loss = &record->count;

	if (raw->type == PERF_RECORD_LOST) {
		import->lost_in_rings += loss->count;
		return 1;
	}
	loss->event = event->index;
	if (raw->type == PERF_RECORD_THROTTLE)
		return 1;
	if (raw->misc & MISC_LOST_TO_FILTER) {
		record->type = RECORD_TOTAL;
		loss->what = DB_TOTAL_FILTERED;
	} else if (!record->time && event->attr.read_format & PERF_FORMAT_LOST) {
		import->lost_in_totals += loss->count;
		return 0;
	}
	return 1;
}

/* The totals of losses are known by their time of 0. */
static bool is_untimed(const struct perf_event_attr *attr, const struct record *record)
{
	if (record->type != RECORD_SAMPLE && !attr->sample_id_all)
		return true;
	return !(attr->sample_type & PERF_SAMPLE_TIME) && record->type != RECORD_LOSS;
}

static int adjust(struct import *import, const struct perf_file_event *event,
		  const struct perf_event_header *raw, struct record *record, struct error *err)
{
	if (is_untimed(&event->attr, record))
		record->time = import->newest;
	switch (record->type) {
	case RECORD_SAMPLE:
		return adjust_sample(import, event, record, err);
	case RECORD_LOSS:
		return adjust_loss(import, event, raw, record);
	case RECORD_MAP:
		return perf_file_map_prepare(record, raw);
	case RECORD_FORK:
		/* perf makes one up for a running process, whose mappings are not its parent's. */
		if (record->pid == record->tid &&
		    (raw->misc & PERF_RECORD_MISC_FORK_EXEC ||
		     (!record->time && event->attr.sample_type & PERF_SAMPLE_TIME)))
			record->parent.pid = record->parent.tid = record->pid;
		return 1;
	default:
		return 1;
	}
}

static int take_kernel_record(struct import *import, const struct perf_event_header *raw,
			      struct error *err)
{
	const struct perf_file_event *event = perf_file_event_of(&import->header, raw);
	bool is_chain = raw->type == PERF_FILE_CALLCHAIN_DEFERRED;
	struct perf_decoded decoded;
	uint64_t cookie_room[2];
	int ret;

	if (!event)
		return perf_file_damaged(err, "a record belongs to none of its events");
	if (is_chain)
		ret = perf_file_decode_chain(&event->attr, raw, &decoded.record);
	else
		ret = perf_decode(&event->attr, raw, &decoded);
	if (ret < 0)
		return perf_file_damaged(err, "a record is shorter than its contents");
	if (ret && !is_chain)
		ret = adjust(import, event, raw, &decoded.record, err);
	if (ret <= 0)
		return ret;
	if (raw->type == PERF_RECORD_SAMPLE && decoded.deferred_cookie &&
	    !decoded.record.sample.registers)
		perf_file_defer_sample(&decoded.record.sample, decoded.deferred_cookie,
				       cookie_room);
	import->newest = MAX(import->newest, decoded.record.time);
	if (batch_add(&import->round, &decoded.record))
		return error_nomem(err);
	return import->round.bytes < MAX_ROUND_BYTES ? 0 : end_round(import, err);
}

static int read_records(struct import *import, FILE *in, struct error *err)
{
	struct perf_file_stream *stream = perf_file_stream_new(in, import->header.data_size);
	const struct perf_event_header *raw;
	int ret = stream ? 0 : error_nomem(err);

	while (!ret) {
		ret = perf_file_stream_next(stream, &raw, err);
		if (ret <= 0)
			break;
		if (raw->type < PERF_FILE_ATTR)
			ret = take_kernel_record(import, raw, err);
		else if (raw->type == PERF_FILE_FINISHED_ROUND)
			ret = end_round(import, err);
		else
			ret = perf_file_header_update(&import->header, raw, err);
	}
	perf_file_stream_free(stream);
	return ret;
}

static void write_facts(const struct import *import)
{
	const struct perf_file_header *header = &import->header;
	const struct db_fact facts[] = {
		{ .key = DB_META_SOURCE, .value = "perf.data" },
		{ .key = DB_META_VERSION, .value = OPSCOPE_VERSION },
		{ .key = DB_META_HOST, .value = header->host },
		{ .key = DB_META_KERNEL, .value = header->release },
		{ .key = DB_META_ARCH, .value = header->arch },
		{ .key = DB_META_CPU_MODEL, .value = header->cpu_model },
		{ .key = DB_META_COMMAND, .value = header->command },
	};
	uint64_t duration = 0;

	db_writer_facts(import->writer, facts, ARRAY_SIZE(facts));
	if (header->cpu_count)
		db_writer_meta(import->writer, DB_META_CPU_COUNT, "%" PRIu32, header->cpu_count);
	if (import->first_sample > import->newest)
		return;
	/* A program that ends with a wait exits long after its last sample. 0 means no times. */
	if (import->first_sample)
		duration = MAX(import->newest - import->first_sample, 1);
	db_writer_meta(import->writer, DB_META_DURATION, "%" PRIu64, duration);
	if (header->has_wall_clock)
		db_writer_meta(import->writer, DB_META_START, "%" PRIu64,
			       import->first_sample + header->wall_clock_offset);
}

static void add_note(const struct import *import, const char *note)
{
	const struct log log = { .write = import->config->log, .ctx = import->config->log_ctx };

	db_writer_meta(import->writer, DB_META_NOTE, "%s", note);
	log_say(&log, COLLECT_NOTE, "%s", note);
}

static void note_event(const struct import *import, const struct perf_file_event *event)
{
	const char *name = import->pipeline_config.events[event->index].name;
	AUTO_FREE char *note = NULL;

	if (!event->attr.sample_period)
		note = text_format(
			"%s was only counted, as in a group with :S, so it has no samples", name);
	else if (lacks_periods(&event->attr) && !perf_file_is_clock(&event->attr))
		note = text_format("%s was recorded without periods, so each sample counts as one "
				   "event; record with -c, or without --no-period",
				   name);
	if (note)
		add_note(import, note);
}

static void note_events(const struct import *import)
{
	bool any_lacks_times = false;

	vec_for_each(event, &import->header.events) {
		if ((*event)->index == PERF_FILE_UNDESCRIBED)
			continue;
		note_event(import, *event);
		any_lacks_times |= lacks_times(&(*event)->attr);
	}
	if (any_lacks_times)
		add_note(import,
			 NO_TIMES ", so time ranges and rates do not apply; record with -T");
}

static void note_overwritten(const struct import *import)
{
	AUTO_FREE char *note = text_format(
		"%s seems to have been written over after it began to run, so its names may be "
		"another build's; with `perf record -k mono` such a file is not used",
		import->maps.least_safe);

	if (note)
		add_note(import, note);
}

static void note_not_unwound(const struct import *import)
{
	AUTO_FREE char *note = text_format("user stacks are cut: their copies can be unwound %s",
					   import->why_not_unwound);

	if (note)
		add_note(import, note);
}

static int check_sampled(const struct perf_file_header *header, struct error *err)
{
	if (!header->events.count)
		return perf_file_damaged(err, "it describes no events");
	vec_for_each(event, &header->events)
		if ((*event)->attr.sample_period)
			return 0;
	error_format(err, 0, "it holds counts and no samples, as `perf stat record` writes");
	error_remedy(err, "Give the output of `perf record`, without -n.");
	return -EPROTO;
}

static int finish(struct import *import, struct error *err)
{
	uint64_t repeated = MIN(import->lost_in_totals, import->lost_in_rings);
	const struct record unreported = {
		.type = RECORD_LOSS,
		.count = { .event = RECORD_ANY_EVENT,
			   .what = DB_LOSS_RING_FULL,
			   .count = import->lost_in_totals - repeated },
	};
	int ret = check_sampled(&import->header, err);

	if (!ret)
		ret = release(import, UINT64_MAX, err);
	if (ret)
		return ret;
	perf_file_deferred_flush(&import->deferred);
	pipeline_feed(import->pipeline, &unreported);
	write_facts(import);
	note_events(import);
	if (import->maps.safe_until && import->newest > import->maps.safe_until)
		note_overwritten(import);
	if (import->why_not_unwound)
		note_not_unwound(import);
	pipeline_flush(import->pipeline);
	return db_writer_error(import->writer, err);
}

static int read_all(struct import *import, FILE *in, struct error *err)
{
	bool salvage = import->config->salvage;
	int ret = perf_file_header_read(&import->header, in, err);

	if (ret)
		return ret;
	if (!import->header.damage || salvage)
		ret = read_records(import, in, err);
	if (!ret && import->header.damage)
		ret = perf_file_damaged(err, import->header.damage);
	if (ret == -EBADMSG && salvage) {
		error_prefix(err, "only a part of the recording was imported");
		add_note(import, err->text);
	} else if (ret) {
		if (ret == -EBADMSG)
			error_remedy(err, "--force imports what comes before the damage.");
		return ret;
	}
	return finish(import, err);
}

int perf_file_import(FILE *in, const struct perf_file_config *config, struct db_writer *writer,
		     struct collect_stats *stats, struct error *err)
{
	struct import import = {
		.config = config,
		.writer = writer,
		.maps = { .header = &import.header, .trust_paths = config->trust_paths },
		.pipeline_config = { .slice_ms = config->slice_ms,
				     .has_trace = config->trace,
				     .keeper = config->keeper,
				     .log = config->log,
				     .log_ctx = config->log_ctx },
		.deferred = { .emit = emit, .ctx = &import },
		.first_sample = UINT64_MAX,
	};
	int ret = read_all(&import, in, err);

	if (!ret)
		*stats = *pipeline_stats(import.pipeline);
	/* Only after a failure is anything still waiting. */
	perf_file_deferred_flush(&import.deferred);
	pipeline_close(import.pipeline);
	free((void *)import.pipeline_config.events);
	batch_free(&import.round);
	batch_free(&import.held);
	perf_file_maps_free(&import.maps);
	perf_file_header_free(&import.header);
	return ret;
}
