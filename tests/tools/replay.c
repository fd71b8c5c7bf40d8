/* replay CPUS flat|stacks COMMAND...: the samples a second that the collector takes on one core.
 *
 * It records the command at 1 kHz, and then replays those samples as if CPUS processors took them,
 * through what follows a ring: copying, ordering, address spaces, unwinding and the sample file.
 * The file goes to ./replayed.
 */
#include <inttypes.h>

#include "control/launch.h"
#include "libcollect/source/drain.h"
#include "libcollect/pipeline.h"
#include "libdb/session.h"
#include "libdb/recording.h"
#include "libdb/writer.h"
#include "libutil/cli.h"

#define RUN_NS NS_PER_SEC
/* As in drain.c: a round is 20 ms. */
#define SAMPLES_PER_CPU_AND_ROUND 20

struct replay {
	struct batch recorded;
	VEC(struct record *) samples;
	struct pipeline *pipeline;
	struct batch batch;
	struct batch held;
	uint64_t now;
	size_t next;
};

static void keep_quiet(void *ctx, enum collect_log_level level, const char *message)
{
}

/* The process must outlive its recording. */
static void keep(void *ctx, const struct record *record)
{
	struct replay *replay = ctx;

	if (record->type != RECORD_EXIT && batch_add(&replay->recorded, record))
		abort();
}

static int record_command(struct replay *replay, struct collect_config *config,
			  const char *const *command, struct error *err)
{
	struct launch launch;
	struct drain *drain;
	int ret = launch_prepare(&launch, command, NULL, err);

	if (!ret && vec_push(&config->pids, launch.pid))
		ret = error_nomem(err);
	ret = ret ?: event_list_parse(&config->events, "cpu-clock:1000000", EVENT_SAMPLING, err);
	ret = ret ?: drain_open(&drain, config, err);
	ret = ret ?: launch_release(&launch, err);
	if (ret)
		return ret;
	launch_wait(&launch, NULL, LAUNCH_NO_DEADLINE);
	drain_stop(drain);
	replay->now = drain_take(drain, &replay->batch, true);
	drain_close(drain);
	return batch_release(&replay->batch, &replay->held, UINT64_MAX, keep, replay) ?
		       error_nomem(err) :
		       0;
}

static int run_round(struct replay *replay, uint32_t cpus)
{
	for (uint32_t cpu = 0; cpu < cpus; cpu++) {
		for (int i = 0; i < SAMPLES_PER_CPU_AND_ROUND; i++) {
			struct record *record =
				replay->samples.items[replay->next++ % replay->samples.count];

			record->time = replay->now + i * NS_PER_MS + cpu * 7919ULL % NS_PER_MS;
			record->sample.cpu = cpu;
			if (batch_add(&replay->batch, record))
				return -ENOMEM;
		}
	}
	replay->now += SAMPLES_PER_CPU_AND_ROUND * NS_PER_MS;
	return batch_release(&replay->batch, &replay->held, replay->now, pipeline_feed,
			     replay->pipeline);
}

static int measure(struct replay *replay, uint32_t cpus, struct error *err)
{
	uint64_t start, spent, before;

	vec_for_each(entry, &replay->recorded.entries) {
		pipeline_feed(replay->pipeline, entry->record);
		if (entry->record->type == RECORD_SAMPLE &&
		    vec_push(&replay->samples, entry->record))
			return error_nomem(err);
	}
	if (!replay->samples.count)
		return error_set(err, ENODATA, "the command gave no samples");
	before = pipeline_stats(replay->pipeline)->samples;
	start = clock_ns(CLOCK_THREAD_CPUTIME_ID);
	do {
		if (run_round(replay, cpus))
			return error_nomem(err);
		pipeline_end_round(replay->pipeline);
		spent = clock_ns(CLOCK_THREAD_CPUTIME_ID) - start;
	} while (spent < RUN_NS);
	if (pipeline_stats(replay->pipeline)->samples - before != replay->next)
		return error_set(err, EIO, "not every sample was stored");
	printf("%.0f\n", (double)replay->next * NS_PER_SEC / spent);
	return 0;
}

static int run(const char *const *args, struct error *err)
{
	static const struct pipeline_event event = { .name = "cpu-clock" };
	static struct replay replay;
	static struct collect_config config = { .start_on_exec = true, .log = keep_quiet };
	static struct pipeline_config settings = {
		.events = &event, .event_count = 1, .live = true, .log = keep_quiet
	};
	AUTO_CLOSE int session = db_session_begin("replayed", false, err);
	struct db_writer *writer = NULL;
	uint64_t cpus;
	int ret = MIN(session, 0) ?: parse_u64(args[0], 10, 1, MAX_CPU_ID, "CPUS", &cpus, err);

	if (!strcmp(args[1], "stacks"))
		config.stack_depth = settings.stack_depth = COLLECT_MAX_DEPTH;
	ret = ret ?: record_command(&replay, &config, args + 2, err);
	ret = ret ?: pipeline_open(&replay.pipeline, &settings, err);
	ret = ret ?: db_writer_create(&writer, session, err);
	ret = ret ?: pipeline_attach(replay.pipeline, writer, replay.now, err);
	ret = ret ?: measure(&replay, cpus, err);
	db_writer_discard(writer);
	return ret;
}

int main(int argc, const char **argv)
{
	struct error err;

	return cli_exit_status(
		argc > 3 ? run(argv + 1, &err) :
			   error_set(&err, EINVAL, "usage: replay CPUS flat|stacks COMMAND..."),
		&err);
}
