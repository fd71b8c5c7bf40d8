/* Starts and stops operf, or the daemon. */
#include "pp/optop/recorder.h"

#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "libdb/session.h"
#include "libpp/profile/words.h"
#include "libutil/cli.h"
#include "libutil/file.h"
#include "libutil/spawn.h"
#include "libutil/text.h"

#define POLL_US 10000
/* How long a command has to end after SIGTERM. */
#define COMMAND_PATIENCE_NS (5 * NS_PER_SEC)
/* And operf alone, which may have to move processes back to their cgroups. */
#define PATIENCE_NS (60 * NS_PER_SEC)
#define LOG_KEPT 8192
#define SIGNAL_STATUS_BASE 128
/* Both programs keep the sample file that is being written in memory. */
#define FILE_SIZE "--file-size=4M"
#define DELEGATED_DEPTH "--callgraph=512"

/* The one beside optop, so that installations do not mix; or else PATH's. */
static void add_program(struct pp_words *argv, const char *name)
{
	AUTO_FREE char *self = realpath("/proc/self/exe", NULL);
	AUTO_FREE char *path = NULL;

	if (self)
		path = must(text_format("%.*s%s", (int)(basename(self) - self), self, name));
	pp_words_add(argv, path && !access(path, X_OK) ? path : name);
}

static void add_settings(struct pp_words *argv, const struct recorder_options *options,
			 bool for_opctl)
{
	const struct {
		const char *option;
		const char *value;
	} settings[] = {
		{ .option = for_opctl ? "--event=" : "--events=", .value = options->events },
		{ .option = "--frequency=", .value = options->frequency },
		{ .option = "--pid=", .value = options->pids },
		{ .option = "--cgroup=", .value = options->cgroup },
		{ .option = for_opctl ? DELEGATED_DEPTH : "--callgraph",
		  .value = options->callgraph ? "" : NULL },
		{ .option = "--off-cpu", .value = options->off_cpu ? "" : NULL },
	};

	for (size_t i = 0; i < ARRAY_SIZE(settings); i++) {
		AUTO_FREE char *word = NULL;

		if (!settings[i].value)
			continue;
		word = must(text_format("%s%s", settings[i].option, settings[i].value));
		pp_words_add(argv, word);
	}
}

/* In a session of its own, the terminal's signals reach only optop. If that dies, operf is told. */
static _Noreturn void run_operf(char *const *argv, int log)
{
	int nothing = open("/dev/null", O_RDONLY | O_CLOEXEC);

	setsid();
	prctl(PR_SET_PDEATHSIG, SIGTERM);
	if (log >= 0) {
		dup2(nothing, STDIN_FILENO);
		dup2(log, STDERR_FILENO);
	}
	dup2(STDERR_FILENO, STDOUT_FILENO);
	execvp(argv[0], argv);
	dprintf(STDERR_FILENO, "cannot run %s: %s\n", argv[0], strerror(errno));
	_exit(SPAWN_NOT_FOUND);
}

static int start_operf(struct recorder *recorder, const struct recorder_options *options,
		       struct error *err)
{
	struct pp_words argv = { 0 };
	pid_t pid;

	add_program(&argv, "operf");
	pp_words_add(&argv, "--session-dir");
	pp_words_add(&argv, recorder->session_dir);
	pp_words_add(&argv, FILE_SIZE);
	add_settings(&argv, options, false);
	if (options->system_wide)
		pp_words_add(&argv, "--system-wide");
	if (options->command)
		pp_words_add(&argv, "--");
	for (const char *const *word = options->command; word && *word; word++)
		pp_words_add(&argv, *word);
	pid = fork();
	if (!pid)
		run_operf(argv.items, recorder->log);
	pp_words_free(&argv);
	if (pid < 0)
		return error_sys(err, "cannot start operf");
	recorder->pid = pid;
	return 0;
}

/* Frees the memory of all but the log's end, as a command may write without limit. */
static void trim_log(const struct recorder *recorder)
{
	struct stat status;

	if (!fstat(recorder->log, &status) && status.st_size > LOG_KEPT)
		fallocate(recorder->log, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 0,
			  status.st_size - LOG_KEPT);
}

bool recorder_is_running(struct recorder *recorder)
{
	int status;

	trim_log(recorder);
	if (recorder->pid && waitpid(recorder->pid, &status, WNOHANG) == recorder->pid) {
		recorder->pid = 0;
		recorder->status = WIFEXITED(status) ? WEXITSTATUS(status) :
						       SIGNAL_STATUS_BASE + WTERMSIG(status);
	}
	return recorder->pid;
}

char *recorder_read_log(const struct recorder *recorder)
{
	char *text = must_allocate(char, LOG_KEPT + 1);
	struct stat status;
	ssize_t size = 0;

	if (!fstat(recorder->log, &status))
		size = pread(recorder->log, text, LOG_KEPT, MAX(status.st_size - LOG_KEPT, 0));
	for (ssize_t i = 0; i < size; i++)
		if (!text[i] || text[i] == '\t')
			text[i] = ' ';
	return text;
}

/* Whether opctl-delegate succeeds. It writes to @out and @errors; -1 is nowhere. */
static bool delegate(const char *action, const struct recorder_options *options, int out,
		     int errors)
{
	struct pp_words argv = { 0 };
	struct error ignored;
	int ret, status = 0;

	add_program(&argv, "opctl-delegate");
	pp_words_add(&argv, action);
	if (options)
		add_settings(&argv, options, true);
	ret = spawn_wait((const char *const *)argv.items, (int[]){ -1, out, errors }, &status,
			 &ignored);
	pp_words_free(&argv);
	return !ret && !status;
}

/* What opctl says of the daemon, which the caller frees; NULL if there is no delegation. */
static char *ask_for_status(void)
{
	AUTO_CLOSE int answer = memfd_create("status", MFD_CLOEXEC);
	struct error ignored;
	char *text;

	if (!delegate("--status", NULL, answer, -1) ||
	    spawn_read_back(answer, &text, NULL, &ignored))
		return NULL;
	return text;
}

static void remove_session_dir(struct recorder *recorder)
{
	struct error problem;

	if (recorder->session_dir && !recorder->is_delegated &&
	    file_remove_tree(AT_FDCWD, recorder->session_dir, &problem))
		cli_note("%s", problem.text);
	free(recorder->session_dir);
	recorder->session_dir = NULL;
}

/* A daemon that someone else started keeps its settings, and is left as it was found. */
static int use_daemon(struct recorder *recorder, const struct recorder_options *options,
		      const char *status, struct error *err)
{
	bool is_absent = strstr(status, "Daemon not running");

	remove_session_dir(recorder);
	cleanup_close(&recorder->log);
	*recorder = (struct recorder){ .session_dir = must(strdup(DB_SYSTEM_DIR)),
				       .is_delegated = true,
				       .log = -1 };
	if (!is_absent &&
	    (options->callgraph || options->off_cpu || options->events || options->frequency)) {
		error_format(err, 0, "the daemon is running already, with settings of its own");
		error_remedy(
			err,
			"Run `optop -s` alone to follow it, or `opctl-delegate --shutdown` first.");
		return -EBUSY;
	}
	if (strstr(status, "Daemon running"))
		return 0;
	if (!delegate("--start", options, -1, STDERR_FILENO))
		return error_set(err, EIO,
				 "opctl-delegate could not start the daemon, for the reason above");
	recorder->undo = is_absent ? "--shutdown" : "--stop";
	return 0;
}

static bool wait_for_session(struct recorder *recorder)
{
	AUTO_FREE char *path =
		must(text_format("%s/" DB_SAMPLES "/" DB_CURRENT, recorder->session_dir));

	while (recorder_is_running(recorder) && !file_is_folder(path))
		usleep(POLL_US);
	return file_is_folder(path);
}

int recorder_start(struct recorder *recorder, const struct recorder_options *options,
		   bool hides_output, struct error *err)
{
	const char *temporary = file_temporary_dir("/var/tmp");
	AUTO_FREE char *dir = must(text_format("%s/optop-XXXXXX", temporary));
	AUTO_FREE char *status = NULL;
	int ret;

	*recorder = (struct recorder){ .has_command = options->command, .log = -1 };
	if (!mkdtemp(dir)) {
		ret = error_sys(err, "cannot make a folder for the recording in %s", temporary);
		error_remedy(err, "Set TMPDIR to a folder that you can write to.");
		return ret;
	}
	recorder->session_dir = must(strdup(dir));
	if (hides_output || !options->command) {
		recorder->log = memfd_create("log", MFD_CLOEXEC);
		if (recorder->log < 0 || fcntl(recorder->log, F_SETFL, O_APPEND))
			return error_sys(err, "cannot keep the recorder's messages");
	}
	ret = start_operf(recorder, options, err);
	if (ret || wait_for_session(recorder))
		return ret;
	if (options->system_wide && geteuid())
		status = ask_for_status();
	if (status)
		return use_daemon(recorder, options, status, err);
	return error_set(err, EIO, "operf could not record, for the reason above");
}

/* The command and its children are in operf's process group, and may outlive it. */
static bool has_members(struct recorder *recorder, pid_t group)
{
	if (recorder_is_running(recorder))
		return true;
	while (waitpid(-group, NULL, WNOHANG) > 0)
		continue;
	return !kill(-group, 0);
}

static void stop_operf(struct recorder *recorder)
{
	pid_t group = recorder->pid;
	uint64_t deadline = clock_ns(CLOCK_MONOTONIC) +
			    (recorder->has_command ? COMMAND_PATIENCE_NS : PATIENCE_NS);

	/* An orphan that nobody reaps, as in a container, would stay a member. */
	prctl(PR_SET_CHILD_SUBREAPER, 1);
	kill(-group, SIGTERM);
	while (has_members(recorder, group) && clock_ns(CLOCK_MONOTONIC) < deadline)
		usleep(POLL_US);
	if (has_members(recorder, group))
		kill(-group, SIGKILL);
	if (recorder->pid)
		TEMP_FAILURE_RETRY(waitpid(recorder->pid, NULL, 0));
	recorder->pid = 0;
	recorder->status = 0;
}

static void show_log(const struct recorder *recorder)
{
	AUTO_FREE char *log = recorder_read_log(recorder);

	for (char *rest = log; rest && *rest;) {
		const char *line = strsep(&rest, "\n");

		/* These speak of a folder that is gone, and of keys that are not optop's. */
		if (text_matches(TEXT_GLOBS("operf: Profiler started*", "operf: Profiling done*"),
				 line))
			continue;
		text_put(stderr, line);
		fputc('\n', stderr);
	}
}

void recorder_stop(struct recorder *recorder)
{
	if (recorder_is_running(recorder))
		stop_operf(recorder);
	if (recorder->undo && !delegate(recorder->undo, NULL, -1, -1))
		cli_note("the daemon is still sampling; run `opctl-delegate %s`", recorder->undo);
	show_log(recorder);
	cleanup_close(&recorder->log);
	remove_session_dir(recorder);
}
