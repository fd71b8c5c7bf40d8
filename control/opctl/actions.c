/* Every action of opctl but the two that start. With no daemon, it changes the sessions itself. */
#include "control/opctl/opctl.h"

#include "daemon/describe.h"
#include "daemon/driver.h"
#include "libdb/recording.h"
#include "libutil/cli.h"
#include "libutil/file.h"
#include "libutil/text.h"

int action_setup(struct control *control, struct error *err)
{
	int ret = state_save(control, err);

	if (!ret && control->live_dir)
		cli_note(
			"the daemon keeps its settings until sampling is stopped and started again");
	return ret;
}

static int need_root(struct error *err)
{
	return geteuid() ? error_set(err, EPERM, "only root may load or unload the module") : 0;
}

int action_init(struct control *control, struct error *err)
{
	enum wanted_source source = control->settings.source;
	int ret = need_root(err);

	if (ret)
		return ret;
	if (source != SOURCE_PERF)
		ret = driver_load(!control->delegate, err);
	if (ret && source == SOURCE_MODULE)
		return ret;
	if (ret) {
		error_prefix(err, "the perf source will be used");
		cli_fail(err);
	}
	return devfs_create(err);
}

int action_deinit(struct control *control, struct error *err)
{
	int ret = need_root(err);

	if (ret)
		return ret;
	ret = ask_order(control->dir, "shutdown", "", err);
	if (!ret)
		puts("Stopping profiling.\nKilling daemon.");
	if (ret && ret != -ESRCH)
		return ret;
	ret = driver_unload(err);
	if (ret)
		return ret;
	return devfs_remove(err);
}

int action_dump(struct control *control, struct error *err)
{
	int ret = ask_order(control->dir, "dump", "", err);

	if (ret == -ESRCH)
		error_remedy(err, "What earlier runs recorded can be read as it is.");
	return ret;
}

/* Stopping what is not running is no failure. */
static int end(struct control *control, const char *verb, const char *done, struct error *err)
{
	int ret = ask_order(control->dir, verb, "", err);

	if (!ret)
		puts(done);
	if (ret != -ESRCH)
		return ret;
	cli_note("%s", err->text);
	ask_note_other_daemons(control);
	return 0;
}

int action_stop(struct control *control, struct error *err)
{
	return end(control, "stop", "Stopping profiling.", err);
}

int action_shutdown(struct control *control, struct error *err)
{
	return end(control, "shutdown", "Stopping profiling.\nKilling daemon.", err);
}

static int save_idle(struct folder *folder, const char *name, struct error *err)
{
	int ret;

	/* This removes the folder only if it is empty. */
	unlinkat(folder->samples, DB_CURRENT, AT_REMOVEDIR);
	ret = folder_set_aside(folder, name, false, err);
	if (ret != -ENOENT)
		return ret;
	cli_note("there are no samples to save in %s", folder->path);
	return 0;
}

static int put_away_claimed(struct folder *folder, const char *name, struct error *err)
{
	AUTO_CLOSE int lock = db_sessions_lock(folder->samples);

	if (name)
		return save_idle(folder, name, err);
	return db_session_remove(folder->samples, DB_CURRENT, err);
}

/* Deletes the current session, or with @name saves it. */
static int put_away_idle(const struct control *control, const char *name, struct error *err)
{
	struct folder folder;
	long stale;
	int ret;

	if (access(control->dir, F_OK) && errno == ENOENT) {
		if (name)
			cli_note("there are no samples to save in %s", control->dir);
		return 0;
	}
	ret = folder_open(&folder, control->dir, control->delegate, err);
	if (!ret)
		ret = folder_claim(&folder, &stale, err);
	if (!ret && stale)
		cli_note("removed the stale lock %s/lock", control->dir);
	if (!ret)
		ret = put_away_claimed(&folder, name, err);
	folder_close(&folder);
	return ret;
}

static int put_away(const struct control *control, const char *name, struct error *err)
{
	int ret = ask_order(control->dir, name ? "save" : "reset", name ?: "", err);

	if (!ret)
		puts("Signalling daemon... done");
	if (ret == -ESRCH)
		return put_away_idle(control, name, err);
	return ret;
}

/* A daemon that has stopped will leave its folder at the next start, if the settings name another. */
static void prefer_next_folder(struct control *control)
{
	const char *next = settings_session_dir(&control->settings);
	struct error ignored;
	struct reply reply;

	if (control->dir != control->live_dir || file_is_same(next, control->dir) ||
	    ask_question(control->dir, "state", &reply, &ignored) ||
	    !strcmp(reply.answer, "running"))
		return;
	cli_note("resetting %s, which the settings now name; %s keeps its samples", next,
		 control->dir);
	control->dir = next;
}

int action_reset(struct control *control, struct error *err)
{
	prefer_next_folder(control);
	return put_away(control, NULL, err);
}

int action_save(struct control *control, struct error *err)
{
	int ret = folder_check_name(control->save_name, err);

	if (ret)
		return ret;
	return put_away(control, control->save_name, err);
}

int action_status(struct control *control, struct error *err)
{
	struct reply reply;
	int ret = ask_question(control->dir, "status", &reply, err);

	if (!ret)
		fputs(reply.answer, stdout);
	if (ret != -ESRCH)
		return ret;
	/* It would show the saved settings. */
	if (*control->rc_fault.text) {
		error_format(err, 0, "no daemon is running in %s, and none can start",
			     control->dir);
		error_remedy(err, "%s", control->rc_fault.remedy);
		return -EINVAL;
	}
	ask_note_other_daemons(control);
	puts("Daemon not running");
	describe_settings(&control->settings, stdout);
	return 0;
}

int action_list_events(struct control *control, struct error *err)
{
	char program[PATH_MAX];
	int ret = path_beside_program("ophelp", program, err);

	if (ret)
		return ret;
	execl(program, "ophelp", NULL);
	return error_sys(err, "cannot run %s", program);
}
