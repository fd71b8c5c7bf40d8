/* The saved settings, and the daemon that they lead to.
 *
 * daemonrc describes the daemon while it lives, so that a later call finds it. Settings made
 * meanwhile wait in daemonrc_new.
 */
#include "control/opctl/opctl.h"

#include <libgen.h>

#include "libdb/session.h"
#include "libutil/cli.h"
#include "libutil/file.h"
#include "libutil/text.h"

#define PENDING_SUFFIX "_new"
#define LOCK_SECONDS 150

int state_ask(const char *dir, const char *verb, const char *argument, struct reply *reply,
	      struct error *err)
{
	int ret = channel_ask(dir, verb, argument, reply, err);

	if (!ret && reply->warning[0])
		cli_note("%s", reply->warning);
	return ret;
}

int state_lock(const struct control *control, struct error *err)
{
	char *parent = dirname(strdupa(control->rc_path));
	AUTO_FREE char *path = text_format("%s/opctl_lock", parent);
	struct folder folder;
	int ret;

	if (!path)
		return error_nomem(err);
	if (control->delegate) {
		/* Only to check that nobody but root can have written what is there. */
		ret = folder_open(&folder, parent, control->delegate, err);
		folder_close(&folder);
	} else {
		ret = file_make_dirs(parent, 0755, err);
	}
	return ret ?: folder_lock_file(AT_FDCWD, path, LOCK_SECONDS, err);
}

static int load_saved(struct control *control, struct error *err)
{
	AUTO_FREE char *pending = text_format("%s" PENDING_SUFFIX, control->rc_path);
	int ret = pending ? rc_read(control->rc_path, &control->settings, err) : error_nomem(err);
	const char *dir =
		control->delegate ? DB_SYSTEM_DIR : settings_session_dir(&control->settings);
	struct reply reply;

	if (ret && ret != -ENOENT)
		return ret;
	if (!ret && !channel_ask(dir, "state", "", &reply, err)) {
		control->live_dir = strdup(dir);
		if (!control->live_dir)
			return error_nomem(err);
	}
	ret = rc_read(pending, &control->settings, err);
	control->pending = !ret;
	return ret == -ENOENT ? 0 : ret;
}

int state_load(struct control *control, struct error *err)
{
	struct settings *settings = &control->settings;
	char reader[16];
	int ret = load_saved(control, err);

	/* A frequency saved long ago would override the counts that were just chosen. */
	if (!ret && control->given.given[SET_EVENTS])
		ret = settings_set(settings, SET_FREQUENCY, "0", err);
	if (!ret)
		ret = settings_merge(settings, &control->given, err);
	if (!ret && control->delegate) {
		snprintf(reader, sizeof(reader), "%u", control->delegate);
		ret = settings_set(settings, SET_READER, reader, err) ?:
			      settings_set(settings, SET_SESSION_DIR, DB_SYSTEM_DIR, err);
	}
	control->dir = control->given.text[SET_SESSION_DIR] ?:
			       control->live_dir	    ?:
							      settings_session_dir(settings);
	return ret;
}

int state_save(struct control *control, struct error *err)
{
	AUTO_FREE char *pending = text_format("%s" PENDING_SUFFIX, control->rc_path);
	int ret;

	if (!pending)
		return error_nomem(err);
	ret = rc_write(control->live_dir ? pending : control->rc_path, &control->settings, err);
	if (!ret && !control->live_dir)
		unlink(pending);
	return ret;
}
