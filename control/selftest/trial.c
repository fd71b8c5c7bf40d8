/* Records one workload, and reads its profile back through opexport.
 *
 * The workload and the recorder are both children of opctl. Each stops itself when it is ready, and
 * opctl lets them go on in turn. So the recorder can also be left stopped, to make it lose samples.
 */
#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "control/selftest/selftest.h"
#include "daemon/driver.h"
#include "libdb/recording.h"
#include "libutil/spawn.h"
#include "libutil/text.h"

#define STARVED_RING_BYTES (16 << 10)

/* In memory that the three processes share. */
struct run {
	const struct trial *trial;
	struct event_list events;
	pid_t workload;
	int finish[2]; /* a pipe, whose end tells the recorder to finish */
	struct trial_result result;
	int failure;
	struct error why;
};

static void *work(void *arg)
{
	struct run *run = arg;
	struct trial_result *result = &run->result;
	struct own_count count = { 0 };
	bool is_counting = false;

	if (run->trial->counts_too) {
		result->count_failure =
			own_count_start(&count, run->events.items, &result->count_error);
		is_counting = !result->count_failure;
	}
	result->faults = run->trial->workload(run->trial->run_ns);
	if (is_counting)
		result->count_failure =
			own_count_finish(&count, &result->counted, &result->count_error);
	return NULL;
}

/* On a stack of its own. fork() marks the old one's pages as not accessed, and on an Arm core that
 * leaves that flag to software, an interrupt cannot then copy them.
 */
static void run_workload(struct run *run)
{
	pthread_t thread;

	raise(SIGSTOP);
	errno = pthread_create(&thread, NULL, work, run);
	if (errno)
		run->failure = error_sys(&run->why, "cannot start the workload's thread");
	else
		pthread_join(thread, NULL);
}

static int collect(struct run *run, const struct collect_config *config,
		   struct db_recording *recording, struct error *err)
{
	struct collector *collector;
	char nothing;
	int ret = collector_open(&collector, config, recording->session, err);

	if (ret)
		return ret;
	ret = db_recording_publish(recording, err);
	if (!ret)
		ret = collector_start(collector, err);
	if (!ret) {
		raise(SIGSTOP);
		if (read(run->finish[0], &nothing, 1) < 0)
			ret = error_sys(err, "cannot wait for the workload");
	}
	collector_close(collector, &run->result.stats);
	return ret;
}

static void run_recorder(struct run *run)
{
	const struct trial *trial = run->trial;
	AUTO_FREE char *cache_dir = text_format("%s/cache", trial->dir);
	uint32_t pid = run->workload;
	struct collect_config config = {
		.source = trial->source,
		.events = run->events,
		.pids = { .items = &pid, .count = 1 },
		.stack_depth = trial->with_stacks ? COLLECT_MAX_DEPTH : 0,
		.data_address = trial->with_addresses,
		.ring_bytes = trial->starves ? STARVED_RING_BYTES : 0,
		.cache_dir = cache_dir,
		.command = "opctl --self-test",
	};
	struct db_recording recording;
	struct error err;
	int ret;

	close(run->finish[1]);
	ret = db_recording_begin(&recording, trial->dir, false, NULL, &err);
	if (!ret) {
		config.binaries_dir = recording.binaries;
		ret = collect(run, &config, &recording, &err);
		db_recording_end(&recording);
	}
	if (ret) {
		run->failure = ret;
		run->why = err;
	}
}

/* Waits until *@child stops or ends. Once it has ended, *@child is 0. */
static int await(pid_t *child, int options, const char *role, struct error *err)
{
	int status;

	if (TEMP_FAILURE_RETRY(waitpid(*child, &status, options)) < 0)
		return error_sys(err, "cannot wait for the %s", role);
	if (WIFSTOPPED(status))
		return 0;
	*child = 0;
	if (WIFSIGNALED(status))
		return error_set(err, EIO, "the %s was ended by a signal: %s", role,
				 strsignal(WTERMSIG(status)));
	return 0;
}

/* Returns once the child is ready, or has ended. */
static int start(pid_t *child, void (*body)(struct run *run), struct run *run, const char *role,
		 struct error *err)
{
	pid_t pid = fork();

	if (pid < 0)
		return error_sys(err, "cannot start the %s", role);
	if (!pid) {
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		body(run);
		_exit(EXIT_SUCCESS);
	}
	*child = pid;
	return await(child, WUNTRACED, role, err);
}

static void end(pid_t child)
{
	if (!child)
		return;
	kill(child, SIGKILL);
	waitpid(child, NULL, 0);
}

static int let_run(struct run *run, pid_t *recorder, struct error *err)
{
	int ret;

	if (!run->trial->starves)
		kill(*recorder, SIGCONT);
	kill(run->workload, SIGCONT);
	ret = await(&run->workload, 0, "workload", err);
	kill(*recorder, SIGCONT);
	return ret;
}

static int direct(struct run *run, struct error *err)
{
	pid_t recorder = 0;
	int ret = start(&run->workload, run_workload, run, "workload", err);

	if (!ret && pipe(run->finish))
		ret = error_sys(err, "cannot make a pipe");
	if (ret) {
		end(run->workload);
		return ret;
	}
	ret = start(&recorder, run_recorder, run, "recorder", err);
	if (!ret && recorder)
		ret = let_run(run, &recorder, err);
	close(run->finish[0]);
	close(run->finish[1]);
	if (!ret && recorder)
		ret = await(&recorder, 0, "recorder", err);
	end(recorder);
	end(run->workload);
	if (!ret && run->failure) {
		*err = run->why;
		ret = run->failure;
	}
	return ret;
}

int trial_run(const struct trial *trial, struct trial_result *result, struct error *err)
{
	struct run *run =
		mmap(NULL, sizeof(*run), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	int ret;

	if (run == MAP_FAILED)
		return error_nomem(err);
	run->trial = trial;
	ret = event_list_parse(&run->events, trial->event, EVENT_SAMPLING, err);
	if (!ret) {
		run->result.period = run->events.items->count;
		ret = direct(run, err);
	}
	*result = run->result;
	event_list_free(&run->events);
	munmap(run, sizeof(*run));
	return ret;
}

static int export(const struct trial *trial, const char *by, char **folded, struct error *err)
{
	AUTO_CLOSE int output = memfd_create("folded", MFD_CLOEXEC);
	AUTO_CLOSE int messages = memfd_create("messages", MFD_CLOEXEC);
	const int streams[3] = { -1, output, messages };
	AUTO_FREE char *said = NULL;
	char program[PATH_MAX];
	const char *const argv[] = {
		program, "--to=folded", "--session-dir", trial->dir, by ? "--by" : NULL, by, NULL,
	};
	int status, ret = path_beside_program("opexport", program, err);

	if (!ret)
		ret = spawn_wait(argv, streams, &status, err);
	if (ret)
		return ret;
	if (!status)
		return spawn_read_back(output, folded, NULL, err);
	ret = spawn_read_back(messages, &said, NULL, err);
	if (ret)
		return ret;
	return error_set(err, EIO, "%.*s", (int)strcspn(said, "\n"), said);
}

int trial_read(const struct trial *trial, const char *by, trial_stack_fn visit, void *ctx,
	       struct error *err)
{
	AUTO_FREE char *folded = NULL;
	int ret = export(trial, by, &folded, err);

	for (char *rest = folded; !ret && rest;) {
		char *line = strsep(&rest, "\n"), *space = strrchr(line, ' ');

		if (!space)
			continue;
		*space = '\0';
		visit(line, strtod(space + 1, NULL), ctx);
	}
	return ret;
}
