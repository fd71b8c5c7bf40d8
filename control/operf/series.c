/* Records a series of runs. Each joins the session only once it is complete. */
#include "control/operf/series.h"

#include <inttypes.h>

#include "libutil/cli.h"
#include "libutil/file.h"
#include "libutil/text.h"

static bool session_exists(const struct operf_options *options)
{
	AUTO_FREE char *path =
		text_format("%s/" DB_SAMPLES "/%s", options->session_dir, options->save);

	return path && !access(path, F_OK);
}

static int check_name_is_free(const struct operf_options *options, struct error *err)
{
	if (options->append || !session_exists(options))
		return 0;
	error_format(err, 0, "the session %s already exists in %s", options->save,
		     options->session_dir);
	error_remedy(err, "Choose another name, or add runs to it with --append.");
	return -EEXIST;
}

/* Like fork(). The child gets back the signals that launch_prepare() took. */
static pid_t fork_run(struct launch *waiter, const sigset_t *mask, sighandler_t on_child)
{
	pid_t pid = fork();

	if (pid) {
		waiter->pid = pid;
		waiter->ended = false;
		return pid;
	}
	close(waiter->signals);
	signal(SIGCHLD, on_child);
	sigprocmask(SIG_SETMASK, mask, NULL);
	return 0;
}

int series_fork_runs(struct operf_options *options, struct error *err)
{
	off_t input_start = launch_mark_input(options->repeat);
	sighandler_t on_child = signal(SIGCHLD, SIG_DFL);
	struct launch waiter;
	sigset_t mask;
	int ret;

	sigprocmask(SIG_BLOCK, NULL, &mask);
	ret = launch_prepare(&waiter, NULL, NULL, err);
	if (ret)
		return ret;
	for (options->run = 1;; options->run++) {
		pid_t pid;

		launch_rewind_input(input_start);
		pid = fork_run(&waiter, &mask, on_child);
		if (pid < 0)
			return error_sys(err, "cannot start run %" PRIu64, options->run);
		if (!pid)
			return 0;
		launch_wait(&waiter, NULL, LAUNCH_NO_DEADLINE);
		if (launch_shell_status(&waiter) || options->run == options->repeat)
			launch_exit_likewise(&waiter);
		if (waiter.was_interrupted)
			return error_set(err, EINTR,
					 "interrupted after run %" PRIu64 " of %" PRIu64,
					 options->run, options->repeat);
	}
}

/* The ranks of a job make one run together, and cannot tell which of them is the first. */
static int check_job(const struct operf_options *options, struct error *err)
{
	if (options->append && !options->repeat)
		return 0;
	if (options->repeat) {
		error_format(err, 0,
			     "--repeat cannot start a parallel job again from within its ranks");
		error_remedy(err,
			     "Start the job once for each run, with `operf --append --save=NAME`.");
	} else {
		error_format(
			err, 0,
			"in a parallel job --save needs --append, as each rank adds to the session");
		error_remedy(
			err,
			"Use `operf --append --save=%s`. If that session exists, the job joins it.",
			options->save);
	}
	return -EINVAL;
}

int series_name_run(struct operf_options *options, struct error *err)
{
	struct collect_config *config = &options->settings.collect;

	if (!options->save)
		return 0;
	if (*config->job.name && config->job.count != 1) {
		config->run = config->job.name;
		return check_job(options, err);
	}
	config->run = text_format("%08x%08x", arc4random(), arc4random());
	if (!config->run)
		return error_nomem(err);
	if (options->run <= 1)
		return check_name_is_free(options, err);
	return 0;
}

static int check_run(const struct operf_options *options, const struct launch *launch,
		     struct error *err)
{
	int status = launch_shell_status(launch);

	if (status)
		error_format(err, 0, "the command ended with status %d", status);
	else if (launch->was_interrupted)
		error_format(err, 0, "the command was interrupted");
	else if (options->run > 1 && !session_exists(options))
		error_format(err, 0, "the session with the earlier runs has been deleted");
	else
		return 0;
	error_prefix(err, "run %" PRIu64 " of %" PRIu64 " is not saved", options->run,
		     options->repeat);
	if (options->run == 1)
		error_remedy(err, "Each run must end by itself, with status 0.");
	else if (session_exists(options))
		error_remedy(err, "The earlier runs are kept; --append adds more to them.");
	else
		error_remedy(err, "Choose a --session-dir that the command leaves alone.");
	return -ECANCELED;
}

int series_save_run(const struct operf_options *options, struct launch *launch,
		    struct db_recording *recording, struct error *err)
{
	if (options->repeat) {
		struct error ignored;
		int ret;

		/* It may outlast --duration. */
		launch_wait(launch, NULL, LAUNCH_NO_DEADLINE);
		ret = check_run(options, launch, err);
		if (ret) {
			file_remove_tree(recording->samples, recording->staged, &ignored);
			return ret;
		}
	}
	return db_recording_save(recording, options->save, options->append || options->run > 1,
				 err);
}
