/* --start and --start-daemon: decides whether the daemon that is there will do, or launches one. */
#include "control/opctl/opctl.h"

#include <spawn.h>
#include <sys/wait.h>

#include "daemon/driver.h"
#include "libutil/cli.h"
#include "libutil/file.h"
#include "libutil/text.h"

/* A daemon, measured against what this call wants. */
struct found {
	bool alive;
	bool running;
	bool same_settings;
	bool same_scope;
	bool one_run;
};

static int compare(const struct control *control, const char *verb, unsigned int flag, bool *same,
		   struct reply *reply, struct error *err)
{
	AUTO_FREE char *wanted = settings_describe(&control->settings, flag);
	int ret = wanted ? ask_question(control->dir, verb, reply, err) : error_nomem(err);

	*same = !ret && !strcmp(wanted, reply->answer);
	return ret;
}

static int find_daemon(const struct control *control, struct found *found, struct error *err)
{
	struct reply reply;
	int ret = ask_question(control->dir, "state", &reply, err);

	found->running = !ret && !strcmp(reply.answer, "running");
	if (!ret)
		ret = compare(control, "settings", SETTING_SHAPES, &found->same_settings, &reply,
			      err);
	if (!ret)
		ret = compare(control, "scope", SETTING_ONE_RUN, &found->same_scope, &reply, err);
	found->one_run = !ret && reply.answer[0];
	found->alive = !ret;
	return ret == -ESRCH ? 0 : ret;
}

static int refuse_second(const char *dir, const char *remedy, struct error *err)
{
	error_format(err, 0, "a daemon is already running in %s", dir);
	error_remedy(err, "See it with `opctl --status`, and end %s first.", remedy);
	return -EBUSY;
}

/* daemonrc can lead to one daemon only, so one in another folder has to go. */
static int leave_old_folder(const struct control *control, struct error *err)
{
	struct reply reply;
	int ret;

	if (!control->live_dir || file_is_same(control->live_dir, control->dir))
		return 0;
	ret = ask_question(control->live_dir, "state", &reply, err);
	if (!ret && !strcmp(reply.answer, "running"))
		return refuse_second(control->live_dir, "its run with `opctl --stop`", err);
	if (!ret)
		ret = ask_order(control->live_dir, "shutdown", "", err);
	return ret == -ESRCH ? 0 : ret;
}

static int spawn_daemon(char *const *argv, struct error *err)
{
	pid_t child;
	int status;

	fflush(stdout);
	signal(SIGCHLD, SIG_DFL);
	errno = posix_spawn(&child, argv[0], NULL, NULL, argv, environ ?: (char *[]){ NULL });
	if (errno || waitpid(child, &status, 0) < 0)
		return error_sys(err, "cannot run %s", argv[0]);
	/* It has said why. */
	return status ? error_set(err, EIO, "the daemon did not start") : 0;
}

static int run_oprofiled(const struct settings *settings, struct error *err)
{
	char program[PATH_MAX];
	char *argv[SETTINGS_MAX + 1] = { program };
	int ret = path_beside_program("oprofiled", program, err);
	size_t count = 1;

	setting_for_each(setting) {
		const char *text = settings_text(settings, setting);

		if (ret || !text)
			continue;
		argv[count] = text_format("--%s=%s", setting->option, text);
		if (!argv[count])
			ret = error_nomem(err);
		count++;
	}
	if (!ret)
		ret = spawn_daemon(argv, err);
	for (size_t i = 1; i < count; i++)
		free(argv[i]);
	return ret;
}

static int announce(const struct settings *settings, struct error *err)
{
	const char *cpus = settings_text(settings, setting_named("cpu-list"));
	struct event_list events = { 0 };
	AUTO_FREE char *spec = NULL;
	int ret = settings_events(settings, &events, err);

	if (!ret && !settings->events) {
		spec = event_spec(events.items);
		printf("Using default event: %s\n", spec ?: events.items->name);
	}
	event_list_free(&events);
	/* These are saved, so they may be long forgotten. */
	if (cpus)
		printf("Sampling only CPUs: %s\n", cpus);
	if (settings->collect.image_filter)
		printf("Keeping only the samples of: %s\n", settings->collect.image_filter);
	return ret;
}

static int launch(struct control *control, struct error *err)
{
	const struct settings *settings = &control->settings;
	struct error ignored;
	int ret = announce(settings, err);

	if (!ret)
		ret = run_oprofiled(settings, err);
	if (ret)
		return ret;
	/* Saved only now, so that settings that cannot work do not spoil the next call. */
	free(control->live_dir);
	control->live_dir = NULL;
	ret = state_save(control, err);
	if (ret) {
		ask_order(control->dir, "shutdown", "", &ignored);
		return ret;
	}
	/* Only Eclipse needs these, and its --init reports a failure. */
	if (!geteuid() && !settings->collect.pids.count)
		devfs_create(&ignored);
	puts("Daemon started.");
	return 0;
}

static int prepare(struct control *control, struct found *found, struct error *err)
{
	int ret;

	control->dir = settings_session_dir(&control->settings);
	/* What became of the last daemon is news, but no obstacle to the next. */
	if (ask_follow_folder(control, err))
		cli_note("%s", err->text);
	control->dir = settings_session_dir(&control->settings);
	ret = leave_old_folder(control, err);
	if (ret)
		return ret;
	return find_daemon(control, found, err);
}

int action_start_daemon(struct control *control, struct error *err)
{
	struct found found = { 0 };
	int ret = prepare(control, &found, err);

	if (ret)
		return ret;
	if (found.alive)
		return refuse_second(control->dir, "it with `opctl --shutdown`", err);
	return launch(control, err);
}

static int join_run(const struct control *control, const struct found *found, struct error *err)
{
	bool changes = false;

	setting_for_each(setting)
		if (settings_was_given(&control->given, setting) && setting->flags & SETTING_SHAPES)
			changes = true;
	if (found->one_run || !found->same_scope || (changes && !found->same_settings))
		return refuse_second(control->dir, "its run with `opctl --stop`", err);
	if (!found->same_settings)
		cli_note(
			"the daemon was already sampling, with other settings or for another user; "
			"yours apply after `opctl --stop`");
	return 0;
}

/* A daemon launched with a scope is waiting for its one run, which a bare --start begins. */
static bool will_do(const struct control *control, const struct found *found)
{
	return found->same_settings && (found->same_scope || !settings_one_run(&control->settings));
}

static int relaunch(struct control *control, struct error *err)
{
	int ret = ask_order(control->dir, "shutdown", "", err);

	if (ret)
		return ret;
	return launch(control, err);
}

int action_start(struct control *control, struct error *err)
{
	struct found found = { 0 };
	int ret = prepare(control, &found, err);

	if (ret)
		return ret;
	if (!found.alive)
		ret = launch(control, err);
	else if (found.running)
		ret = join_run(control, &found, err);
	else if (!will_do(control, &found))
		ret = relaunch(control, err);
	if (!ret)
		ret = ask_order(control->dir, "start", "", err);
	if (!ret)
		puts("Profiler running.");
	return ret;
}
