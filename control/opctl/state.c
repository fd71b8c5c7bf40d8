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
#define SECONDS_BEFORE_NOTE 5
#define LOCK_SECONDS 150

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
	if (ret)
		return ret;
	ret = folder_lock_file(AT_FDCWD, path, SECONDS_BEFORE_NOTE, err);
	if (ret != -EBUSY)
		return ret;
	cli_note("waiting up to %d seconds for another opctl, which holds %s", LOCK_SECONDS, path);
	return folder_lock_file(AT_FDCWD, path, LOCK_SECONDS, err);
}

/* Returns whether there is such a file. */
static bool read_saved(struct control *control, const char *path)
{
	struct error fault;
	int ret = rc_read(path, &control->settings, &fault);

	if (ret && ret != -ENOENT && !*control->rc_fault.text)
		control->rc_fault = fault;
	return ret != -ENOENT;
}

/* False unless both exist. */
static bool is_newer(const char *path, const char *other_path)
{
	struct stat file, other;

	return !stat(path, &file) && !stat(other_path, &other) &&
	       timespec_ns(file.st_mtim) > timespec_ns(other.st_mtim);
}

static int load_saved(struct control *control, struct error *err)
{
	AUTO_FREE char *pending = text_format("%s" PENDING_SUFFIX, control->rc_path);
	bool is_saved = read_saved(control, control->rc_path);
	const char *dir =
		control->delegate ? DB_SYSTEM_DIR : settings_session_dir(&control->settings);

	if (!pending)
		return error_nomem(err);
	if (is_saved && ask_is_listening(dir)) {
		control->live_dir = strdup(dir);
		if (!control->live_dir)
			return error_nomem(err);
	}
	if (is_newer(control->rc_path, pending))
		cli_note("ignoring the settings in %s, as %s was edited since", pending,
			 control->rc_path);
	else
		read_saved(control, pending);
	return 0;
}

/* The faulty line may be the one that names the folder. */
static int judge_fault(const struct control *control, bool forgiving, struct error *err)
{
	bool knows_folder = control->delegate || control->live_dir || control->given.session_dir ||
			    control->settings.session_dir;

	if (!*control->rc_fault.text)
		return 0;
	if (forgiving && knows_folder) {
		cli_note("%s; going on without that setting", control->rc_fault.text);
		return 0;
	}
	*err = control->rc_fault;
	if (forgiving)
		error_remedy(err,
			     "Correct the file, or name the daemon's folder with --session-dir.");
	return -EINVAL;
}

static int confine(struct settings *settings, uid_t delegate, struct error *err)
{
	char reader[16];
	int ret;

	snprintf(reader, sizeof(reader), "%u", delegate);
	ret = settings_set(settings, "reader", reader, err);
	if (ret)
		return ret;
	return settings_set(settings, "session-dir", DB_SYSTEM_DIR, err);
}

int state_load(struct control *control, bool forgiving, struct error *err)
{
	struct settings *settings = &control->settings;
	int ret = load_saved(control, err);

	if (!ret)
		ret = judge_fault(control, forgiving, err);
	/* A frequency saved long ago would override the counts that were just chosen. */
	if (!ret && settings_was_given(&control->given, setting_named("event")))
		ret = settings_set(settings, "frequency", "0", err);
	if (!ret)
		ret = settings_merge(settings, &control->given, err);
	if (!ret && control->delegate)
		ret = confine(settings, control->delegate, err);
	if (control->live_dir && !control->given.session_dir)
		control->dir = control->live_dir;
	else
		control->dir = settings_session_dir(settings);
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
