/* replay CPUS flat|stacks COMMAND...: the samples a second that the collector takes on one core.
 *
 * It records the command at 1 kHz, and then replays those samples as if CPUS processors took them,
 * through what follows a ring: copying, ordering, address spaces, unwinding and the sample file.
 * As in a parallel build, each CPU runs one short process after another. Each of those has the
 * command's exec() and mappings. The file goes to ./replayed.
 */
#include <inttypes.h>

#include "control/launch.h"
#include "libcollect/source/drain.h"
#include "libcollect/pipeline.h"
#include "libdb/session.h"
#include "libdb/recording.h"
#include "libdb/writer.h"
#include "libutil/cli.h"
#include "libutil/must.h"

#define RUN_NS NS_PER_SEC
/* As in drain.c: a round is 20 ms. */
#define SAMPLES_PER_CPU_AND_ROUND 20
#define ROUNDS_OF_A_PROCESS 10
/* Above any real process's. */
#define FIRST_PID (1 << 23)

struct replay {
	struct batch start; /* the command's exec() and mappings */
	struct batch samples;
	struct pipeline *pipeline;
	struct batch batch;
	struct batch held;
	uint64_t now;
	uint32_t *pids; /* by CPU */
	uint32_t processes;
	uint64_t emitted; /* samples */
};

static void keep_quiet(void *ctx, enum collect_log_level level, const char *message)
{
}

static void keep(void *ctx, const struct record *record)
{
	struct replay *replay = ctx;
	struct record alone = *record;

	/* No two make a streak, so each has an entry. */
	alone.tid = replay->samples.entries.count;
	if (record->type == RECORD_SAMPLE)
		must(batch_add(&replay->samples, &alone));
	else if (record->type == RECORD_EXEC || record->type == RECORD_MAP)
		must(batch_add(&replay->start, record));
}

static int record_command(struct replay *replay, struct collect_config *config,
			  const char *const *command, struct error *err)
{
	struct launch launch;
	struct drain *drain;
	int ret = launch_prepare(&launch, command, NULL, err);

	if (!ret && vec_push(&config->pids, launch.pid))
		ret = error_nomem(err);
	if (!ret)
		ret = event_list_parse(&config->events, "cpu-clock:1000000", EVENT_SAMPLING, err);
	if (!ret)
		ret = drain_open(&drain, config, err);
	if (!ret)
		ret = launch_release(&launch, err);
	if (ret)
		return ret;
	launch_wait(&launch, NULL, LAUNCH_NO_DEADLINE);
	drain_stop(drain);
	replay->now = drain_take(drain, &replay->batch, true);
	drain_close(drain);
	must(batch_release(&replay->batch, &replay->held, UINT64_MAX, keep, replay));
	if (!replay->samples.entries.count)
		return error_set(err, ENODATA, "the command gave no samples");
	return 0;
}

static void emit(struct replay *replay, struct record record, uint32_t cpu, uint64_t time)
{
	record.pid = record.tid = replay->pids[cpu];
	record.time = time;
	if (record.type == RECORD_SAMPLE)
		record.sample.cpu = cpu;
	must(batch_add(&replay->batch, &record));
}

static void replace_process(struct replay *replay, uint32_t cpu, uint64_t time)
{
	if (replay->pids[cpu])
		emit(replay, (struct record){ .type = RECORD_EXIT }, cpu, time);
	replay->pids[cpu] = FIRST_PID + replay->processes++;
	vec_for_each(entry, &replay->start.entries)
		emit(replay, *entry->record, cpu, time);
}

static void run_round(struct replay *replay, uint32_t cpus, uint64_t round)
{
	for (uint32_t cpu = 0; cpu < cpus; cpu++) {
		uint64_t time = replay->now + cpu * 7919ULL % NS_PER_MS;

		if (!round || (round + cpu) % ROUNDS_OF_A_PROCESS == 0)
			replace_process(replay, cpu, time);
		for (int i = 0; i < SAMPLES_PER_CPU_AND_ROUND; i++) {
			size_t next = replay->emitted++ % replay->samples.entries.count;

			emit(replay, *replay->samples.entries.items[next].record, cpu,
			     time + i * NS_PER_MS);
		}
	}
	replay->now += SAMPLES_PER_CPU_AND_ROUND * NS_PER_MS;
	must(batch_release(&replay->batch, &replay->held, replay->now, pipeline_feed,
			   replay->pipeline));
	pipeline_end_round(replay->pipeline);
}

static int measure(struct replay *replay, uint32_t cpus, struct error *err)
{
	const struct collect_stats *stats = pipeline_stats(replay->pipeline);
	uint64_t start, before, spent = 0;

	replay->pids = must_allocate(uint32_t, cpus);
	/* The first round reads the binaries. */
	run_round(replay, cpus, 0);
	before = replay->emitted;
	start = clock_ns(CLOCK_THREAD_CPUTIME_ID);
	for (uint64_t round = 1; spent < RUN_NS; round++) {
		run_round(replay, cpus, round);
		spent = clock_ns(CLOCK_THREAD_CPUTIME_ID) - start;
	}
	if (stats->samples != replay->emitted || stats->unattributed > replay->emitted / 100)
		return error_set(err, EIO, "not every sample was stored with its image");
	printf("%.0f\n", (double)(replay->emitted - before) * NS_PER_SEC / spent);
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
	int ret;

	if (session < 0)
		return session;
	if (!strcmp(args[1], "stacks"))
		config.stack_depth = settings.stack_depth = COLLECT_MAX_DEPTH;
	ret = parse_u64(args[0], 10, 1, MAX_CPU_ID, "CPUS", &cpus, err);
	if (!ret)
		ret = record_command(&replay, &config, args + 2, err);
	if (!ret)
		ret = pipeline_open(&replay.pipeline, &settings, err);
	if (!ret)
		ret = db_writer_create(&writer, session, err);
	if (!ret)
		ret = pipeline_attach(replay.pipeline, writer, replay.now, err);
	if (!ret)
		ret = measure(&replay, cpus, err);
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
