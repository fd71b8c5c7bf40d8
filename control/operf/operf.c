/* operf: profiles a command, running processes, a cgroup or the system, with no daemon. */
#include <inttypes.h>

#include "control/job.h"
#include "control/launch.h"
#include "control/operf/options.h"
#include "control/operf/preload.h"
#include "control/operf/series.h"
#include "control/publish.h"
#include "libcollect/scope/enclosure.h"
#include "libutil/cli.h"
#include "libutil/file.h"
#include "libutil/text.h"
#include "opscope_markers.h"

/* Scripts wait for these words. */
#define STARTED "Profiler started"
#define LATENESS_WORTH_A_NOTE_NS (250 * NS_PER_MS)
/* The longer a file has kept its size, the less often that is looked at. */
#define FIRST_SIZE_LOOK_NS NS_PER_SEC
#define LAST_SIZE_LOOK_NS (8 * NS_PER_SEC)

static void print_message(void *ctx, enum collect_log_level level, const char *message)
{
	const struct operf_options *options = ctx;

	/* Every rank would say the same. */
	if ((level == COLLECT_NOTE && !options->settings.collect.job.rank) || options->verbose)
		cli_note("%s", message);
}

static char *cache_dir(void)
{
	const char *cache = getenv("XDG_CACHE_HOME"), *home = getenv("HOME");
	struct stat status;

	if (cache && *cache == '/')
		return text_format("%s/opscope", cache);
	/* Under sudo -E, root must not leave its files in someone's home. */
	if (!home || stat(home, &status) || status.st_uid != geteuid())
		return NULL;
	return text_format("%s/.cache/opscope", home);
}

static int complete_config(struct operf_options *options, const struct launch *launch,
			   const char *const *argv, struct error *err)
{
	struct collect_config *config = &options->settings.collect;

	config->log = print_message;
	config->log_ctx = options;
	config->cache_dir = cache_dir();
	if (options->command)
		argv = options->command;
	config->command = config->arguments == COLLECT_ARGUMENTS_NO ? *argv : text_join(argv, " ");
	for (const char *const *word = argv; *word; word++)
		if (!**word || strpbrk(*word, " \t\n"))
			config->command_splits = "1";
	config->launched = launch->pid;
	config->start_on_exec = launch->pid && !options->settings.delay_ns;
	return launch->pid && vec_push(&config->pids, launch->pid) ? error_nomem(err) : 0;
}

/* Returns false if the run is over before @deadline. */
static bool wait_until(const struct operf_options *options, struct launch *launch,
		       uint64_t deadline)
{
	const struct id_list *pids = &options->settings.collect.pids;

	return launch_wait(launch, pids->count && !launch->pid ? pids : NULL, deadline);
}

/* Returns false if the run is over before @deadline. After a failure it keeps to one file. */
static bool bound_files_until(const struct operf_options *options, struct launch *launch,
			      struct collector *collector, int session, uint64_t deadline)
{
	uint64_t rest = FIRST_SIZE_LOOK_NS, earlier_bytes = 0;
	struct collect_stats stats;
	struct error err;

	while (clock_ns(CLOCK_MONOTONIC) + rest < deadline) {
		bool is_due;

		if (!wait_until(options, launch, clock_ns(CLOCK_MONOTONIC) + rest))
			return false;
		collector_stats(collector, &stats);
		/* A file that has been deleted stays open, to be written out again at the end. */
		is_due = collector_is_full(collector, &stats) &&
			 !collector_has_lost_parts(collector);
		if (is_due && collector_continue(collector, session, &err)) {
			cli_note("%s, so the present one grows past --file-size", err.text);
			break;
		}
		rest = stats.part_bytes == earlier_bytes ? MIN(2 * rest, LAST_SIZE_LOOK_NS) :
							   FIRST_SIZE_LOOK_NS;
		earlier_bytes = stats.part_bytes;
	}
	return true;
}

/* The counters go on as they were while operf alone is stopped, or gets no CPU. */
static void note_if_late(struct collector *collector, const char *option, uint64_t deadline)
{
	uint64_t now = clock_ns(CLOCK_MONOTONIC);
	char note[128];

	if (now < deadline || now - deadline < LATENESS_WORTH_A_NOTE_NS)
		return;
	snprintf(note, sizeof(note), "%s ended %.1f s late, as operf was stopped or got no CPU",
		 option, (double)(now - deadline) / NS_PER_SEC);
	collector_add_note(collector, note);
}

/* Returns false if the run is over first. */
static bool wait_out_delay(const struct operf_options *options, struct launch *launch,
			   struct collector *collector)
{
	uint64_t end = clock_ns(CLOCK_MONOTONIC) + options->settings.delay_ns;
	bool goes_on = wait_until(options, launch, end);

	note_if_late(collector, "--delay", end);
	return goes_on;
}

static int sample(const struct operf_options *options, struct launch *launch,
		  struct collector *collector, int session, struct error *err)
{
	uint64_t end = LAUNCH_NO_DEADLINE;

	if (options->settings.delay_ns && !wait_out_delay(options, launch, collector)) {
		cli_note("the run ended within --delay, so sampling never began");
		return 0;
	}
	if (!options->settings.collect.start_on_exec) {
		int ret = collector_start(collector, err);

		if (ret)
			return ret;
		cli_note(launch->pid ? STARTED : STARTED "; Ctrl-C or SIGINT stops it");
	}
	if (options->settings.duration_ns)
		end = clock_ns(CLOCK_MONOTONIC) + options->settings.duration_ns;
	if (!options->settings.collect.file_bytes ||
	    bound_files_until(options, launch, collector, session, end))
		wait_until(options, launch, end);
	note_if_late(collector, "--duration", end);
	return 0;
}

static void print_summary(const struct operf_options *options, const struct collect_stats *stats,
			  const char *where)
{
	const struct db_job *job = &options->settings.collect.job;
	AUTO_FREE char *causes = NULL;
	char whose[128] = "";
	struct error flaw;
	uint64_t lost = 0;
	size_t size;
	FILE *out = open_memstream(&causes, &size);

	for (enum db_loss cause = 0; cause < DB_LOSS_END; cause++) {
		if (db_loss_name(cause)->counts_samples)
			lost += stats->lost[cause];
		if (out && stats->lost[cause])
			fprintf(out, "; %" PRIu64 " %s", stats->lost[cause],
				db_loss_name(cause)->text);
	}
	cleanup_fclose(&out);
	if (*job->name)
		snprintf(whose, sizeof(whose), " by rank %u of job %s", job->rank, job->name);
	if (options->repeat > 1)
		snprintf(whose, sizeof(whose), " of run %" PRIu64 " of %" PRIu64, options->run,
			 options->repeat);
	if (!job->rank || lost)
		cli_note("Profiling done. %" PRIu64 " samples%s, %" PRIu64 " lost, in %s%s",
			 stats->samples, whose, lost, where, causes ?: "");
	for (enum db_loss cause = 0; cause < DB_LOSS_END; cause++)
		if (stats->lost[cause] && (!job->rank || lost))
			cli_note("%s: %s", db_loss_name(cause)->text, db_loss_name(cause)->remedy);
	if (!job->rank && db_coverage_explain(&stats->coverage, &flaw))
		cli_note("%s. %s", flaw.text, flaw.remedy);
	if (!job->rank && db_coverage_explain_kernel(&stats->coverage, &flaw))
		cli_note("%s. %s", flaw.text, flaw.remedy);
}

static int begin_recording(const struct operf_options *options, struct db_recording *recording,
			   struct error *err)
{
	if (options->save)
		return db_recording_begin(recording, options->session_dir, false, NULL, err);
	return db_recording_begin(recording, options->session_dir, options->append,
				  &options->settings.collect.job, err);
}

/* The command may have deleted the folder, as `make clean` and `git clean` do. */
static int restore(const struct operf_options *options, struct collector *collector,
		   struct db_recording *recording, struct error *err)
{
	struct db_recording fresh;
	int ret = begin_recording(options, &fresh, err);

	if (!ret) {
		/* The keeper's thread may still be using the descriptor, so it keeps its number. */
		dup3(fresh.binaries, recording->binaries, O_CLOEXEC);
		close(fresh.binaries);
		fresh.binaries = recording->binaries;
		recording->binaries = -1;
		db_recording_end(recording);
		*recording = fresh;
		ret = collector_restore(collector, recording->session, err);
	}
	if (!ret && !options->save)
		ret = publish_recording(recording, err);
	if (ret)
		error_prefix(err, "the profile in %s was deleted during the run, and is lost",
			     options->session_dir);
	else
		cli_note(
			"the profile in %s was deleted during the run, and has been written again; "
			"copies of binaries that went with it have not",
			options->session_dir);
	return ret;
}

/* The last profile makes way only once this one has really begun. */
static int record(struct operf_options *options, struct launch *launch,
		  struct db_recording *recording, struct error *err)
{
	struct collector *collector;
	struct collect_stats stats;
	AUTO_FREE char *where = NULL;
	int ret;

	options->settings.collect.binaries_dir = recording->binaries;
	ret = collector_open(&collector, &options->settings.collect, recording->session, err);
	if (ret)
		return ret;
	if (options->settings.collect.start_on_exec && !options->settings.collect.job.rank)
		cli_note(STARTED);
	ret = launch_release(launch, err);
	if (!ret && !options->save) {
		ret = publish_recording(recording, err);
		/* The command has deleted the folder already. It is restored at the end. */
		if (collector_has_lost_parts(collector))
			ret = 0;
	} else if (!ret && !options->repeat) {
		struct error ignored;

		/* So that it can be found if we are killed. */
		db_recording_take_own_name(recording, &ignored);
	}
	if (ret) {
		collector_discard(collector);
		return ret;
	}
	ret = sample(options, launch, collector, recording->session, err);
	if (launch->ended)
		collector_note_status(collector, launch_shell_status(launch));
	if (!ret && collector_has_lost_parts(collector))
		ret = restore(options, collector, recording, err);
	collector_close(collector, &stats);
	if (!ret && options->save)
		ret = series_save_run(options, launch, recording, err);
	if (!ret)
		ret = db_recording_locate(recording, &where, err);
	if (!ret)
		print_summary(options, &stats, where);
	return ret;
}

/* As root, the processes get a cgroup of their own, so that their briefest threads are sampled. */
static int prepare(struct operf_options *options, struct launch *launch,
		   struct enclosure *enclosure, struct error *err)
{
	const struct id_list *pinned = options->pinned.count ? &options->pinned : NULL;
	struct collect_config *config = &options->settings.collect;
	int ret;

	if (options->command)
		enclosure_make(enclosure);
	else if (config->pids.count)
		enclosure_make_around(enclosure, config);
	ret = launch_prepare_in(launch, options->command, pinned, enclosure->dir, err);
	if (ret || (options->command && !launch->is_in_cgroup))
		enclosure_remove(enclosure);
	config->enclosure = enclosure->name;
	return ret;
}

static int run(struct operf_options *options, struct launch *launch, const char *const *argv,
	       struct error *err)
{
	struct db_job *job = &options->settings.collect.job;
	struct enclosure enclosure = ENCLOSURE_NONE;
	struct db_recording recording;
	int ret;

	setenv(OPSCOPE_MARKER_ENV, "1", false);
	ret = job_find(job, err);
	if (!ret)
		ret = series_name_run(options, err);
	if (!ret && options->settings.collect.heap)
		ret = preload_prepare(&options->settings.collect, *options->command, err);
	if (!ret)
		ret = prepare(options, launch, &enclosure, err);
	if (ret)
		return ret;
	/* A reader of our messages that goes away must not cost the profile. */
	signal(SIGPIPE, SIG_IGN);
	ret = complete_config(options, launch, argv, err);
	if (!ret)
		ret = begin_recording(options, &recording, err);
	if (!ret) {
		ret = record(options, launch, &recording, err);
		db_recording_end(&recording);
	}
	launch_abandon(launch);
	enclosure_remove(&enclosure);
	/* After --duration the command runs on, unsampled. */
	if (launch->pid)
		launch_wait(launch, NULL, LAUNCH_NO_DEADLINE);
	return ret;
}

int main(int argc, const char **argv)
{
	static struct operf_options options;
	struct launch launch = { 0 };
	struct error err;
	int ret = operf_options_parse(&options, argc, argv, &err);

	if (!ret && options.repeat)
		ret = series_fork_runs(&options, &err);
	if (!ret)
		ret = run(&options, &launch, argv, &err);
	if (ret == -ECANCELED && launch_shell_status(&launch))
		cli_fail(&err);
	else if (ret)
		return cli_fail(&err);
	if (launch.pid)
		launch_exit_likewise(&launch);
	return EXIT_SUCCESS;
}
